"""Runs IGT's tests, and the samples and the kernel suite on Intel's driver, on each emulated machine."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

LIBRARIES = "usr/lib/x86_64-linux-gnu"
LOADER = "ld-linux-x86-64.so.2"
PATIENCE_S = 900

# These fill the card's memory, which the emulator neither evicts from nor could hold.
XE_VM = "*,!out-of-memory,!overcommit-*"
# These need a render engine's work, or to map the OA buffer or the card's registers.
XE_OA = (
    "*,!oa-exponents,!buffer-size,!non-zero-reason*,!unprivileged-single-ctx-counters,!stress-open-close,!mmio-*,"
    "!*map-oa-buffer,!*-vaddr,!closed-fd-*,!tail-address-wrap,!oa-regs-whitelisted"
)
ON_XE = {
    "xe_eu_stall": "*",
    "xe_vm": XE_VM,
    "xe_exec_basic": "*",
    "xe_exec_store": "*",
    "xe_copy_basic": "*",
    "xe_prime_self_import": "*",
}
# For each machine, its tests and their subtests.
IGT_TESTS = {
    "b580": ON_XE | {"syncobj_basic": "*", "xe_oa": XE_OA},
    "a380-i915": {"gem_create": "*", "gem_exec_basic": "*", "prime_self_import": "*"},
    "max1550x2": ON_XE,
    "max1550x2-i915": {},
    "flex170-i915": {},
    # On these only Intel's driver is run.
    **{name: {} for name in ("tgl-i915", "tgl-xe", "dg1-i915")},
    **{name: {} for name in ("a380-xe", "mtl-i915", "mtl-xe", "arl-i915", "lnl", "ptl")},
}
# docs/emulator.md gives the cause of each.
KNOWN_FAILURES = re.compile(
    r"xe_vm@(bind-array-enobufs|bind-array-conflict-error-inject)"
    r"|xe_exec_store@long-shader-bb-check"
    r"|(xe_)?prime_self_import@basic-with_one_bo_two_files"
    r"|prime_self_import@(export|reimport)-vs-gem_close-race"
)

PROGRAMS = [
    *([f"zello_{name}"] for name in ("world", "copy", "events", "immediate", "ipc", "subdevices", "timestamps")),
    ["nadir_suite", "--small"],
]


@dataclass(frozen=True)
class Outcome:
    what: str
    summary: str
    # Empty if all is as it should be.
    complaint: str


def emulate(emulator: Path, machine: str, command: Sequence[str | Path], user: str = "root") -> tuple[int, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NADIR_", "ZE"))}
    result = subprocess.run(
        ["timeout", "-s", "KILL", str(PATIENCE_S), emulator, "--machine", machine, "--user", user, "--", *command],
        env=inherited,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    return result.returncode, result.stdout


def run_igt(emulator: Path, machine: str, igt: Path) -> Iterator[Outcome]:
    passed, skipped, failed = 0, 77, 98
    loader = [igt / LIBRARIES / LOADER, "--library-path", igt / LIBRARIES]
    for test, subtests in IGT_TESTS[machine].items():
        program = igt / "usr/libexec/igt-gpu-tools" / test
        command: list[str | Path] = [*loader, program, "--run-subtest", subtests]
        if test == "xe_eu_stall":
            driver = f"LD_LIBRARY_PATH={emulator.parent.parent / 'lib'}"
            command = ["env", driver, *command, "-w", emulator.with_name("zello_world")]
        # These give up root's rights to see what they may do without.
        status, output = emulate(emulator, machine, command, "real" if test in ("xe_oa", "xe_eu_stall") else "root")
        results = dict(re.findall(r"^Subtest (\S+): ([A-Z]+)", output, re.MULTILINE))
        failures = [name for name, result in results.items() if result not in ("SUCCESS", "SKIP")]
        counts = Counter(results.values())
        complaints = [f"{name} failed" for name in failures if not KNOWN_FAILURES.fullmatch(f"{test}@{name}")]
        if status not in (passed, skipped, failed) or not counts["SUCCESS"]:
            complaints.append(f"it ended with {status} after\n{output[-2000:]}")
        summary = f"{counts['SUCCESS']} pass, {counts['SKIP']} skip, {len(failures)} fail"
        yield Outcome(f"IGT {test}", summary, "\n".join(complaints))


def run_intel(emulator: Path, machine: str, intel: Path, programs: Path) -> Iterator[Outcome]:
    libraries = intel / LIBRARIES
    with tempfile.TemporaryDirectory() as folder:
        # The programs look for their kernels beside /proc/self/exe, which is the loader.
        loader = shutil.copy(libraries / LOADER, folder)
        Path(folder, "kernels").symlink_to(programs / "kernels")
        settings = [
            f"LD_LIBRARY_PATH={libraries}",
            f"ZE_ENABLE_ALT_DRIVERS={libraries / 'libze_intel_gpu.so.1'}",
            f"NEO_CACHE_DIR={folder}",
            # Without these, its IPC handles before Xe2 are bare descriptor numbers that the program must pass.
            "NEOReadDebugKeys=1",
            "EnablePidFdOrSocketsForIpc=1",
        ]
        # A composite device splits each launch over its tiles.
        for hierarchy in ("FLAT", "COMPOSITE") if machine.startswith("max1550x2") else ("FLAT",):
            start = ["env", *settings, f"ZE_FLAT_DEVICE_HIERARCHY={hierarchy}", loader]
            complaints = []
            # There it makes a buffer of one object a tile, and a plain IPC handle carries only the first.
            chosen = [each for each in PROGRAMS if hierarchy == "FLAT" or each != ["zello_ipc"]]
            for name, *arguments in chosen:
                status, output = emulate(emulator, machine, [*start, programs / name, *arguments])
                if status != 0 or "nadir-emulate:" in output:
                    complaints.append(f"{name} ended with {status} after\n{output[-2000:]}")
            summary = f"{len(chosen) - len(complaints)} of {len(chosen)} programs pass"
            yield Outcome(f"Intel's driver, {hierarchy.lower()}", summary, "\n".join(complaints))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the build's bin folder")
    parser.add_argument("--igt", type=Path, required=True, help="where Debian's packages of IGT are unpacked")
    parser.add_argument("--intel", type=Path, required=True, help="where those of Intel's driver are")
    parser.add_argument("--only", choices=("igt", "intel"))
    parser.add_argument("machines", nargs="*", default=list(IGT_TESTS), metavar="MACHINE")
    options = parser.parse_args()
    if unknown := set(options.machines) - set(IGT_TESTS):
        parser.error(f"{', '.join(sorted(unknown))}: the machines are {', '.join(IGT_TESTS)}")

    programs = options.programs.resolve()
    emulator = programs / "nadir-emulate"
    sound = True
    for machine in options.machines:
        runs = {
            "intel": run_intel(emulator, machine, options.intel.resolve(), programs),
            "igt": run_igt(emulator, machine, options.igt.resolve()),
        }
        for judge in [options.only] if options.only else runs:
            for outcome in runs[judge]:
                print(f"{machine:<10} {outcome.what:<28} {outcome.summary}", flush=True)
                if outcome.complaint:
                    print(outcome.complaint, file=sys.stderr, flush=True)
                    sound = False
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
