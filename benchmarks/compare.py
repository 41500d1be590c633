"""Runs the kernel suite on Nadir and on its peers in turn, and prints the medians side by side."""

import argparse
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

# By runtime, then by kernel: the seconds of each round.
Times = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class Runtime:
    name: str
    program: Path
    environment: dict[str, str]


def opencl_peer(name: str, build: Path, prefix: Path) -> Runtime:
    environment = {
        "OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors"),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "POCL_CACHE_DIR": str(build / "pocl-cache"),
    }
    return Runtime(name, build / "bin/opencl_suite", environment)


def measure(runtimes: list[Runtime], kernels: list[str], rounds: int) -> Times:
    times: Times = defaultdict(lambda: defaultdict(list))
    for number in range(1, rounds + 1):
        for runtime in runtimes:
            print(f"round {number} of {rounds}: {runtime.name}", file=sys.stderr)
            result = subprocess.run(
                [runtime.program, *kernels],
                env=os.environ | runtime.environment,
                stdout=subprocess.PIPE,
                text=True,
                check=False,
            )
            if result.returncode != 0:
                sys.exit(f"error: the suite failed on {runtime.name}")
            for line in result.stdout.splitlines():
                kernel, seconds = line.split("\t")
                times[runtime.name][kernel].append(float(seconds))
    return times


def readable(seconds: float) -> str:
    return f"{seconds * 1e6:.2f} µs" if seconds < 1e-4 else f"{seconds * 1e3:.2f} ms"


def report(times: Times) -> None:
    """A Markdown table. The first runtime is ours."""
    print("| Kernel |", " | ".join(times), "| Speed against the best peer |")
    print("|---|" + "---:|" * (len(times) + 1))
    speeds = []
    for kernel in next(iter(times.values())):
        ours, *peers = (statistics.median(by_kernel[kernel]) for by_kernel in times.values())
        speed = min(peers) / ours
        print(f"| `{kernel}` |", " | ".join(map(readable, [ours, *peers])), f"| {speed:.2f}× |")
        if not kernel.startswith("empty"):
            speeds.append(speed)
    if speeds:
        print(f"\nGeometric mean of {len(speeds)} kernels: {statistics.geometric_mean(speeds):.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="Nadir's build folder")
    parser.add_argument("--intel", type=Path, required=True, help="the prefix of Intel's OpenCL CPU runtime")
    parser.add_argument("--pocl", type=Path, required=True, help="the prefix of PoCL")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("kernels", nargs="*", help="the default is all of them")
    options = parser.parse_args()
    nadir = {"LD_LIBRARY_PATH": str(options.build / "lib"), "NADIR_BACKENDS": "host"}
    runtimes = [
        Runtime("Nadir", options.build / "bin/nadir_suite", nadir),
        opencl_peer("Intel OpenCL CPU", options.build, options.intel),
        opencl_peer("PoCL", options.build, options.pocl),
    ]
    report(measure(runtimes, options.kernels, options.rounds))


if __name__ == "__main__":
    main()
