"""Times the suites of kernels on Nadir and on NVIDIA's OpenCL in turns, at sizes that fill the GPU."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SUITES = ("suite", "image_suite")


def measure(suite: Path, environment: dict[str, str]) -> dict[str, float]:
    result = subprocess.run([suite, "--large"], env=os.environ | environment, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        sys.exit(f"error: {suite.name} failed")
    times = (line.split("\t") for line in result.stdout.splitlines())
    return {name: float(seconds) for name, seconds in times if not name.startswith("empty")}


def compare(programs: Path, suite: str, peer: dict[str, str], count: int) -> None:
    runtimes = {f"nadir_{suite}": {"NADIR_BACKENDS": "nvidia"}, f"opencl_{suite}": peer}
    rounds = [[measure(programs / name, environment) for name, environment in runtimes.items()] for _ in range(count)]
    print("| Kernel | Nadir | NVIDIA's OpenCL | Speed |\n|---|---:|---:|---:|")
    speeds = []
    for kernel in rounds[0][0]:
        ours, theirs = (statistics.median(turns[side][kernel] for turns in rounds) for side in (0, 1))
        speeds.append(theirs / ours)
        print(f"| `{kernel}` | {ours * 1e3:.3f} ms | {theirs * 1e3:.3f} ms | {speeds[-1]:.2f}× |")
    print(f"| Geometric mean | | | {statistics.geometric_mean(speeds):.3f}× |\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-nvidia", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the folder of nadir_suite and the others")
    parser.add_argument("--only", choices=SUITES, help="one of the suites")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as vendors:
        # Containers often have the library, and lack the file that names it. Each loader has its own setting.
        library = "libnvidia-opencl.so.1"
        Path(vendors, "nvidia.icd").write_text(library, "utf-8")
        peer = {"OCL_ICD_VENDORS": vendors, "OCL_ICD_FILENAMES": library, "SUITE_PLATFORM": "NVIDIA"}
        for suite in [options.only] if options.only else SUITES:
            compare(options.programs, suite, peer, options.rounds)


if __name__ == "__main__":
    main()
