"""Compares the state and payload that Nadir and Intel's driver give an emulated GPU for the same launches."""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MACHINES = ("a380-i915", "max1550x2", "b580")
Fields = dict[str, object]


@dataclass(frozen=True)
class Explanation:
    fields: str
    reason: str
    machines: tuple[str, ...] = MACHINES


EXPLANATIONS = (
    Explanation(
        r"pipeline\.\w+Base|walker\.indirectStart|descriptor\.kernelStart",
        "Each driver places its heaps and its code where it likes.",
    ),
    Explanation(
        r"descriptor\.preemptionBit",
        "Intel's driver preempts in the middle of threads, with a system routine. Nadir waits for a group's end.",
        ("b580",),
    ),
)


def flatten(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, member in value.items():
        if isinstance(member, dict):
            yield from flatten(member, f"{prefix}{name}.")
        else:
            yield prefix + name, member


def payload_fields(launch: dict[str, Any]) -> Fields:
    """Each 64-bit word. Addresses are numbered in order, so two pointers must be equal for both drivers or neither."""
    fields: Fields = {}
    addresses: dict[int, int] = {}
    for part in ("inlineData", "indirectData"):
        for index, (word,) in enumerate(struct.iter_unpack("<Q", bytes.fromhex(launch.pop(part)))):
            # The two drivers' allocations are high in a CPU's range, or in a GPU's own.
            is_address = word % 64 == 0 and (1 << 45 <= word < 1 << 47 or word >> 56 == 0xFF)
            value = f"address {addresses.setdefault(word, len(addresses))}" if is_address else hex(word)
            fields[f"{part}[{8 * index}]"] = value
    return fields


def context_fields(commands: str) -> Fields:
    """What no walker's record has: how memory is cached, and the pipeline's and the preemption's modes."""
    fields: Fields = {}
    for line in commands.splitlines():
        _, _, name, *text = line.split()
        if name == "STATE_BASE_ADDRESS":
            words = [int(word, 16) for word in text]
            fields["context.statelessCaching"] = hex(words[3])
            for heap, index in (("general", 1), ("surface", 4), ("instruction", 10), ("bindless", 16)):
                fields[f"context.{heap}Mocs"] = words[index] >> 5 & 0x3F
        elif name in ("PIPELINE_SELECT", "STATE_COMPUTE_MODE"):
            fields[f"context.{name}"] = " ".join(text)
        elif name == "MI_LOAD_REGISTER_IMM" and int(text[1], 16) == 0x2580:
            fields["context.preemption"] = " ".join(text)
    return fields


@dataclass(frozen=True)
class Run:
    kernels: int
    # By the hash of the kernel's code, and the tile's share of the launch.
    launches: dict[tuple[str, int], Fields]


def run_suite(build: Path, libraries: Path, machine: str, driver: Path, settings: list[str]) -> Run:
    """Intel's driver needs a newer C library than Debian 12's, so both get the peer's, and its loader."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The suite looks for its kernels beside the program that was started.
        loader = shutil.copy(libraries / "ld-linux-x86-64.so.2", folder)
        (folder / "kernels").symlink_to(build / "bin/kernels")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NADIR_", "ZE"))}
        result = subprocess.run(
            [
                *(build / "bin/nadir-emulate", "--machine", machine, "--trace", folder / "commands", "--", "env"),
                *(f"LD_LIBRARY_PATH={libraries}", f"ZE_ENABLE_ALT_DRIVERS={driver}", *settings),
                *("ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE", loader, build / "bin/nadir_suite", "--small"),
            ],
            env=inherited | {"NADIR_EMULATE_TRACE": str(folder / "walkers")},
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            sys.exit(f"error: the suite ended with {result.returncode} on {machine} with {driver}\n{result.stderr}")
        context = context_fields((folder / "commands").read_text())
        launches = {}
        for line in (folder / "walkers").read_text().splitlines():
            launch = json.loads(line)
            # The count of steps depends on how the emulator interleaves threads.
            del launch["steps"]
            key = launch.pop("kernelHash"), launch["pipeline"]["partition"]
            launches[key] = payload_fields(launch) | dict(flatten(launch)) | context
        return Run(len(result.stdout.splitlines()), launches)


def compare(machine: str, ours: Run, theirs: Run) -> bool:
    # What is left out are each driver's own kernels for copies.
    common = ours.launches.keys() & theirs.launches.keys()
    kernels = len({code for code, _ in common})
    same = 0
    explained: Counter[Explanation] = Counter()
    faults = [] if kernels == ours.kernels else [f"only {kernels} of {ours.kernels} kernels have the same code"]
    for key in sorted(common):
        our_fields, their_fields = ours.launches[key], theirs.launches[key]
        for field in sorted(our_fields.keys() | their_fields.keys()):
            our, their = our_fields.get(field), their_fields.get(field)
            known = [each for each in EXPLANATIONS if machine in each.machines and re.fullmatch(each.fields, field)]
            if our == their:
                same += 1
            elif known:
                explained[known[0]] += 1
            else:
                faults.append(f"{field} of kernel {key[0]} is {our} with Nadir, and {their} with Intel's driver")
    print(f"{machine}: {len(common)} walkers of {kernels} kernels. {same} values agree.")
    for explanation, count in explained.items():
        print(f"  {count} differ: {explanation.reason}")
    for fault in faults:
        print(f"  UNEXPLAINED: {fault}")
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--peer", type=Path, required=True, help="where Intel's driver is unpacked")
    parser.add_argument("machines", nargs="*", metavar="MACHINE", help=f"default: {', '.join(MACHINES)}")
    options = parser.parse_args()
    build = options.build.resolve()
    libraries = options.peer.resolve() / "usr/lib/x86_64-linux-gnu"
    library = "libze_intel_gpu.so.1"
    # On Xe-HPG it would otherwise compile other code, which reaches buffers through surfaces.
    by_address = ["NEOReadDebugKeys=1", "DisableStatelessToStatefulOptimization=1", "NEO_CACHE_PERSISTENT=0"]
    agreed = [
        compare(
            machine,
            run_suite(build, libraries, machine, build / "lib" / library, ["NADIR_BACKENDS=intel"]),
            run_suite(build, libraries, machine, libraries / library, by_address),
        )
        for machine in options.machines or MACHINES
    ]
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
