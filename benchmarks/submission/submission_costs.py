"""Compares what starting, allocating, appending and submitting cost in Nadir and in Intel's driver."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

MACHINES = ("b580", "a380-i915", "max1550x2")
LIBRARIES = "usr/lib/x86_64-linux-gnu"
LINKER = "ld-linux-x86-64.so.2"

Costs = dict[str, tuple[float, float]]


def probe(build: Path, peer: Path, machine: str, folder: Path, work: str) -> Costs:
    """Intel's driver needs a newer C library than Debian 12's, so both get the peer's, and its loader."""
    libraries = peer / LIBRARIES
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NADIR_", "ZE"))}
    settings = {"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE", "NADIR_CACHE_DIR": work, "NEO_CACHE_DIR": work}
    emulate = [str(build / "bin/nadir-emulate"), "--machine", machine, "--"]
    load = ["env", f"LD_LIBRARY_PATH={folder}:{libraries}", f"{work}/{LINKER}"]
    result = subprocess.run(
        [*emulate, *load, str(build / "bin/submission_probe")],
        env=inherited | settings,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        sys.exit(f"error: the probe ended with {result.returncode} on the driver in {folder}\n{result.stderr}")
    lines = (line.partition(" = ") for line in result.stdout.splitlines())
    return {name: (float(cost.split()[0]), float(cost.split()[1])) for name, equals, cost in lines if equals}


def describe(seconds: float, ioctls: float) -> str:
    time = f"{seconds * 1e3:.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.2f} µs"
    return f"{time} ({round(ioctls, 2):g})"


def compare(build: Path, peer: Path, machine: str, rounds: int, work: str) -> None:
    folders = (build / "lib", peer / LIBRARIES)
    samples: dict[str, dict[Path, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    # In turn, so that a busy moment of the machine costs both alike.
    for _ in range(rounds):
        for folder in folders:
            for name, cost in probe(build, peer, machine, folder, work).items():
                samples[name][folder].append(cost)
    print(f"| `{machine}`: median of {rounds} processes (ioctls) | Nadir | Intel | Nadir ÷ Intel |")
    print("| --- | ---: | ---: | ---: |")
    for name, costs in samples.items():
        ours, theirs = ([statistics.median(column) for column in zip(*costs[each], strict=True)] for each in folders)
        print(f"| {name} | {describe(*ours)} | {describe(*theirs)} | {ours[0] / theirs[0]:.2f} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/compare-submission", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="Nadir's build folder")
    parser.add_argument("--peer", type=Path, required=True, help="where Intel's driver is unpacked")
    parser.add_argument("--rounds", type=int, default=7, choices=range(1, 1000), metavar="N")
    parser.add_argument("machines", nargs="*", help=", ".join(MACHINES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        # The probe looks for its kernels beside the program that was started, which is the dynamic linker.
        shutil.copy(options.peer / LIBRARIES / LINKER, work)
        Path(work, "kernels").symlink_to(options.build.resolve() / "bin/kernels")
        for machine in options.machines or MACHINES:
            compare(options.build.resolve(), options.peer.resolve(), machine, options.rounds, work)


if __name__ == "__main__":
    main()
