"""`nadir compile`, as its users type it."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

NADIR, KERNELS = sys.argv[1], Path(sys.argv[2])


def compile_(*arguments):
    return subprocess.run([NADIR, "compile", *arguments], capture_output=True, text=True)


class Compile(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="two words; ")))
        self.module = Path(shutil.copy(KERNELS / "basic.spv", self.folder))
        self.output = self.folder / "out.ptx"

    def assert_refused(self, result, status, words):
        self.assertEqual(result.returncode, status)
        self.assertIn(words, result.stderr)
        self.assertFalse(self.output.exists())

    def test_a_target_is_read_as_it_is_typed(self):
        for typed, target in {"sm_90": "sm_90", " SM-86 ": "sm_80", "sm7.5": "sm_70", "sm_120": "sm_90"}.items():
            self.assertIn(f".target {target}\n", compile_("--target", typed, self.module, "-o", "-").stdout)

    def test_a_wrong_target_is_named(self):
        for typed in ("sm_60", "gfx90a", "sm_" + "9" * 30):
            self.assert_refused(compile_("--target", typed, self.module, "-o", self.output), 2, typed)

    def test_an_input_is_never_overwritten(self):
        result = compile_("-t", "sm_90", self.module, "-o", self.folder / "." / self.module.name)
        self.assert_refused(result, 2, "is also an input")
        self.assertEqual(self.module.read_bytes(), (KERNELS / "basic.spv").read_bytes())

    def test_a_bad_input_writes_nothing(self):
        self.module.write_text("kernel void f() {}\n")
        inputs = {self.module: "SPIR-V", self.folder / "absent": "absent", KERNELS / "importer.spv": "no input exports"}
        for path, words in inputs.items():
            self.assert_refused(compile_("-t", "sm_90", path, "-o", self.output), 1, words)

    def test_a_full_disk_is_a_failure(self):
        self.assert_refused(compile_("-t", "sm_90", self.module, "-o", "/dev/full"), 1, "No space left")


unittest.main(argv=sys.argv[:1])
