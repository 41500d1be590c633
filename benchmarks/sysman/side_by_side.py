"""Compares Nadir's Sysman with Intel's on emulated machines: their answers, their speed, and Nadir's growth."""

import argparse
import subprocess
import sys
from pathlib import Path

import costs
import differences
from drivers import find_drivers

MACHINES = ("b580", "a380-i915", "max1550x2")
PARTS = ("times", "growth", "differences")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare-sysman", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="Nadir's build folder")
    parser.add_argument("--peer", type=Path, required=True, help="where Intel's driver is unpacked")
    parser.add_argument("--captures", type=Path, help="a folder of captures to add to the default machines")
    parser.add_argument("--only", choices=PARTS, action="append", help="the default is all three")
    parser.add_argument("--user", choices=("root", "unprivileged"), default="root", help="the emulated rights")
    parser.add_argument("--rounds", type=int, default=11, choices=range(1, 1000), metavar="N")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("machines", nargs="*", help=f"{', '.join(MACHINES)}, or the folder of a capture")
    return parser.parse_args()


def compare_here(options: argparse.Namespace) -> None:
    drivers = find_drivers(options.build.resolve(), options.peer.resolve())
    parts = options.only or PARTS
    if "times" in parts:
        costs.report_times(drivers, options.rounds)
    if "growth" in parts:
        costs.report_growth(drivers)
    # Last, as it stops the machine's clock.
    if "differences" in parts:
        differences.report(drivers, options.user == "root")


def compare_on_each_machine(options: argparse.Namespace) -> bool:
    """Runs this program again under the emulator, so that both drivers see one machine in one state."""
    captures = sorted(str(path) for path in options.captures.glob("*") if path.is_dir()) if options.captures else []
    finished = True
    for machine in options.machines or [*MACHINES, *captures]:
        built_in = machine in MACHINES
        print(f"## {machine}\n" if built_in else f"## The capture {Path(machine).name}\n", flush=True)
        emulate = [options.build / "bin/nadir-emulate", "--machine" if built_in else "--sysfs", machine]
        again = [sys.executable, "-B", __file__, "--inside", *sys.argv[1:]]
        finished &= subprocess.run([*emulate, "--user", options.user, "--", *again], check=False).returncode == 0
    return finished


def main() -> None:
    options = parse_options()
    if options.inside:
        compare_here(options)
    elif not compare_on_each_machine(options):
        sys.exit(1)


if __name__ == "__main__":
    main()
