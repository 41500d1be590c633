"""How the host's compile time grows with a kernel's barriers and guarded loads."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
FEW, MANY = 100, 400

# The nth statement of each kernel.
STATEMENTS: dict[str, Callable[[int], str]] = {
    "Barriers": lambda n: f"l[lid] = x; {BARRIER} x = x * 3 + l[(lid + {n}) & 63]; {BARRIER}",
    "Barriers, each after an `if`": lambda n: f"if (lid < {n % 60 + 1}) l[lid] += x + {n}; {BARRIER} x += l[63 - lid];",
    "Work-group reductions": lambda _: "x = x * 3 + work_group_reduce_add(x);",
    "Loads guarded by the id": lambda n: f"if (g + {n} < size) x = x * 3 + in[g + {n}];",
    "Loads guarded by data": lambda n: f"if (x & {1 << n % 13}) x = x * 3 + in[g * 5 + {n * 7}];",
    "Guarded loads from a row": lambda n: f"x = x * 31 + ({n} < length ? in[g * 100 + {n}] : 0);",
    "Loads, each guarded by all before it": lambda n: f"if (in[g * 3 + {n}] == 0) goto end; x += {n} * size;",
}


def make_module(build: Path, statement: Callable[[int], str], count: int) -> bytes:
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as source:
        source.write(
            "kernel void k(global uint *out, global const uchar *in, uint size) {\n"
            "local uint l[64]; uint lid = get_local_id(0), g = get_global_id(0), x = out[g], length = x;\n"
            + "\n".join(map(statement, range(count)))
            + "\nend: out[g] = x; }\n"
        )
        source.flush()
        command = [os.fspath(build / "bin/nadir"), "compile", "--target", "spirv", source.name, "-o", "-"]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def seconds_to_compile(build: Path, module: bytes, target: str) -> float:
    """Of both stages, from SPIR-V to machine code for groups of 64. `--times` keeps it from printing the IR."""
    command = [os.fspath(build / "lib/nadir/nadir-compiler"), target, "--print-ir", "64", "--times"]
    start = time.perf_counter()
    subprocess.run(command, input=module, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--target", default="avx512", choices=("baseline", "avx2", "avx512"))
    parser.add_argument("--rounds", type=int, default=5, help="the fastest counts")
    asked = parser.parse_args()
    print(f"| Kernel | {FEW} of them | {MANY} | Ratio |\n|---|---|---|---|")
    for name, statement in STATEMENTS.items():
        modules = [make_module(asked.build, statement, count) for count in (FEW, MANY)]
        few, many = (
            min(seconds_to_compile(asked.build, module, asked.target) for _ in range(asked.rounds))
            for module in modules
        )
        print(f"| {name} | {few:.2f} s | {many:.2f} s | {many / few:.1f} |")


if __name__ == "__main__":
    main()
