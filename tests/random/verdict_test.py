"""The checker gives the right verdict on kernels that go wrong in known ways."""

import resource
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from kernel import Kernel, Launch
from reduction import reduce
from tools import Tools
from verdicts import judge

TOOLS = Tools(*sys.argv[1:], device="host", launch_seconds=2)
# It lets a kernel go wrong on the device alone, as under a faulty driver.
ON_DEVICE = "#ifdef __OPENCL_C_VERSION__", "#define ON_DEVICE 1", "#else", "#define ON_DEVICE 0", "#endif"
# It changes the constant 0x41414141 in each module that it writes.
FUSSY_TRANSLATOR = f"""#!/bin/sh
"{TOOLS.translator}" "$@" || exit
for output; do :; done
! grep -q AAAA "$output"
"""
FAULTY_TRANSLATOR = f"""#!/bin/sh
"{TOOLS.translator}" "$@" || exit
for output; do :; done
case $output in *.spv) LC_ALL=C sed -i s/AAAA/BAAA/ "$output" ;; esac
"""


def kernel(number, *statements, level="-O0", definitions=ON_DEVICE):
    parameters = "global uint *out, global const uint *in, global uint *totals, global uint *parts, uint a, uint b"
    body = [f"    {line}" for line in ("const uint g = get_global_id(0);", *statements)]
    lines = (*definitions, f"kernel void k{number}({parameters}) {{", *body, "}")
    return Kernel(Launch(f"k{number}", size_x=64, groups_x=4, a=1), level, lines)


def verdicts(*kernels):
    return [failure.kind if failure else "right" for failure in judge(TOOLS, kernels, "default", is_strict=True)]


class Verdicts(unittest.TestCase):
    def test_each_fault_belongs_to_its_kernel_and_the_batch_goes_on(self):
        found = verdicts(
            kernel(1, "out[g] = in[g + ON_DEVICE];"),
            kernel(2, "out[g] = in[g];"),
            kernel(3, "while (ON_DEVICE && atomic_inc(totals + 1) * (a - 1) == 0) {}"),
            kernel(4, "out[g] = g;", definitions=["__attribute__((intel_reqd_sub_group_size(4)))"]),
            kernel(5, "out[g] = g;"),
        )
        self.assertEqual(found, ["crash", "right", "hang", "build fails", "right"])

    def test_a_difference_that_is_in_the_bitcode_is_clangs(self):
        self.assertEqual(verdicts(kernel(1, "if (g == 0) out[-ON_DEVICE] = 1;")), ["clang miscompiles"])

    def test_a_difference_that_only_the_device_shows_is_the_drivers(self):
        # The oracle is told of sub-groups of 32.
        attribute = "__attribute__((intel_reqd_sub_group_size(8)))"
        wrong = kernel(1, "out[g] = 3;", "out[g] += sub_group_reduce_add(g);", "parts[0];", definitions=[attribute])
        self.assertEqual(verdicts(wrong), ["wrong result"])
        smaller = reduce(TOOLS, wrong, "default")
        self.assertEqual(
            smaller.lines, tuple(line for line in wrong.lines if "= 3" not in line and "parts[" not in line)
        )

    def test_a_kernel_that_the_translator_cannot_take_is_counted_apart(self):
        with tempfile.TemporaryDirectory() as folder:
            fussy = Path(folder, "translator")
            fussy.write_text(FUSSY_TRANSLATOR)
            fussy.chmod(0o700)
            kernels = [kernel(1, "out[g] = 0x41414141;"), kernel(2, "out[g] = g;")]
            failures = judge(replace(TOOLS, translator=fussy), kernels, "default")
        self.assertEqual([failure and failure.kind for failure in failures], ["translator fails", None])

    def test_a_difference_that_is_only_in_the_spirv_is_the_translators(self):
        with tempfile.TemporaryDirectory() as folder:
            faulty = Path(folder, "translator")
            faulty.write_text(FAULTY_TRANSLATOR)
            faulty.chmod(0o700)
            (failure,) = judge(replace(TOOLS, translator=faulty), [kernel(1, "out[g] = 0x41414141;")], "default")
        self.assertEqual(failure.kind, "translator miscompiles")

    def test_the_oracle_rejects_ill_defined_kernels(self):
        found = verdicts(
            kernel(1, "out[0] = g;"),
            kernel(2, "local uint cells[64];", "out[g] = cells[3];"),
            kernel(3, "if (g != 5) barrier(CLK_LOCAL_MEM_FENCE);"),
            kernel(4, "out[g] = (int)in[g] * (int)in[g];"),
            kernel(5, "out[g] = in[g + 1];"),
        )
        self.assertEqual(found, ["invalid kernel"] * 5)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main(argv=sys.argv[:1])
