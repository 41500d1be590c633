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
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

MACHINES = ("a380-i915", "a380-xe", "mtl-i915", "mtl-xe", "arl-i915", "max1550x2", "b580", "lnl", "ptl")
SUITE = ("nadir_suite", "--small")
SUITE_KERNELS = 10
# The drivers compile its kernel differently, and it expects Nadir's lanes. So only its scratch memory is compared.
SPILLER = ("intel_program_tests", "--gtest_filter=Threads.Spill*")
Fields = dict[str, object]
# By the hash of the kernel's code, and the tile's share of the launch.
Launches = dict[tuple[str, int], Fields]


@dataclass(frozen=True)
class Explanation:
    fields: str
    reason: str
    machines: tuple[str, ...] = MACHINES
    # A pattern of Nadir's value.
    ours: str = ".*"

    def covers(self, machine: str, field: str, our: object) -> bool:
        return machine in self.machines and bool(re.fullmatch(self.fields, field) and re.fullmatch(self.ours, str(our)))


EXPLANATIONS = (
    Explanation(
        r"pipeline\.\w+Base|walker\.indirectStart|descriptor\.kernelStart",
        "Each driver places its heaps and its code where it likes.",
    ),
    Explanation(
        r"placement\.argument\..*",
        "Intel's driver compresses device memory, with PAT 9. Nadir does not.",
        ("b580", "ptl"),
        r"VRAM WC, PAT 1|system WC, PAT 0",
    ),
    Explanation(
        r"placement\.(commands|payload|code|argument\..*)",
        "Nadir keeps commands, code and a module's variables coherent both ways, as xe keeps its own.",
        ("lnl", "ptl"),
        "system WB, PAT 2",
    ),
    Explanation(
        r"placement\.commands",
        "Nadir's ring is in system memory, and Intel's driver's commands are in VRAM.",
        ("a380-i915", "a380-xe", "max1550x2"),
        "system.*",
    ),
    Explanation(
        r"placement\.surface0",
        "The CPU never maps scratch memory, so Nadir does not have it snooped. Intel's driver does so from Xe2 on.",
        ("mtl-i915", "mtl-xe", "arl-i915"),
        ".*PAT 0",
    ),
    Explanation(
        r"surface0\.elements",
        "Both allocate twice the scratch memory that the threads need. Only Nadir's surface covers it all.",
        ("b580",),
    ),
    Explanation(
        r"pipeline\.frontEndControls",
        "Intel's driver sets Dynamic Stack ID Control, which is for ray tracing.",
        ("ptl",),
        "0x8800",
    ),
    Explanation(
        r"descriptor\.preferredLocalMemory",
        "Intel's driver 26.27 keeps local memory for all groups that fit. Nadir follows its later source.",
        ("ptl",),
    ),
)


def flatten(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, member in value.items():
        if isinstance(member, dict):
            yield from flatten(member, f"{prefix}{name}.")
        else:
            yield prefix + name, member


@dataclass(frozen=True)
class Binding:
    start: int
    size: int
    # The region, the CPU's caching and the PAT index, as far as the kernel driver is told them.
    placement: str


def placement_of(address: int, bindings: Sequence[Binding]) -> str | None:
    """The latest binding counts. Commands may give an address with its highest bit repeated."""
    found = (each for each in reversed(bindings) if (address - each.start) % (1 << 48) < each.size)
    return next((each.placement for each in found), None)


@dataclass(frozen=True)
class Walker:
    address: int
    bindings: list[Binding]


def find_walkers(commands: str) -> dict[str, Walker]:
    """By their inline data. Each has what was bound when it started."""
    objects: dict[str, Binding] = {}
    bindings: list[Binding] = []
    walkers = {}
    for line in commands.splitlines():
        _, source, *words = line.split()
        values = dict(re.findall(r"(\w+)=(\w+)", line))
        if source != "ioctl":
            if words[2] == "COMPUTE_WALKER":
                inline = struct.pack("<8I", *(int(word, 16) for word in words[-8:]))
                walkers[inline.hex()] = Walker(int(words[1], 16), bindings.copy())
        elif "handle" in values:
            where = "system" if values.get("region", "0") == "0" else "VRAM"
            caching = {"1": " WB", "2": " WC"}.get(values.get("cpu_caching", ""), "")
            # Only i915 takes an index here, and its default is 3.
            pat = f", PAT {index}" if (index := values.get("pat_index", "3")) != "3" else ""
            objects[values["handle"]] = Binding(0, int(values.get("size", "0"), 16), where + caching + pat)
        # xe maps objects and user pages. i915 lists each object with its address.
        for handle, start, size, index in re.findall(
            r"op=[02] obj=(\d+) \S+ addr=(\w+) range=(\w+) pat_index=(\d+)", line
        ):
            where = objects[handle].placement if handle != "0" else "system WB"
            bindings.append(Binding(int(start, 16), int(size, 16), f"{where}, PAT {index}"))
        for handle, start in re.findall(r"(\d+)@(\w+)", line):
            bindings.append(replace(objects[handle], start=int(start, 16)))
    return walkers


def placement_fields(launch: dict[str, Any], walker: Walker) -> Fields:
    pipeline = launch["pipeline"]
    addresses = {
        "commands": walker.address,
        "payload": int(pipeline["generalStateBase"], 16) + int(launch["walker"]["indirectStart"], 16),
        "code": int(pipeline["instructionBase"], 16) + int(launch["descriptor"]["kernelStart"], 16),
    }
    for part in ("inlineData", "indirectData"):
        for index, (word,) in enumerate(struct.iter_unpack("<Q", bytes.fromhex(launch[part]))):
            if is_address(word):
                addresses[f"argument.{part}[{8 * index}]"] = word
    for index, surface in enumerate(launch["surfaces"]):
        addresses[f"surface{index}"] = int(surface["base"], 16)
    return {f"placement.{name}": placement_of(address, walker.bindings) for name, address in addresses.items()}


def surface_fields(launch: dict[str, Any]) -> Fields:
    """Of the surfaces that the launch used, which are those of scratch memory."""
    return {
        f"surface{index}.{name}": surface[name]
        for index, surface in enumerate(launch.pop("surfaces"))
        for name in ("type", "elements", "mocs", "l1Policy")
    }


def is_address(word: int) -> bool:
    """The two drivers' allocations are high in a CPU's range, or in a GPU's own."""
    return word % 64 == 0 and (1 << 45 <= word < 1 << 47 or word >> 56 == 0xFF)


def payload_fields(launch: dict[str, Any]) -> Fields:
    """Each 64-bit word. Addresses are numbered in order, so two pointers must be equal for both drivers or neither."""
    fields: Fields = {}
    addresses: dict[int, int] = {}
    for part in ("inlineData", "indirectData"):
        for index, (word,) in enumerate(struct.iter_unpack("<Q", bytes.fromhex(launch.pop(part)))):
            value = f"address {addresses.setdefault(word, len(addresses))}" if is_address(word) else hex(word)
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


def flush_fields(commands: str) -> Fields:
    """What a compute engine does between a walker and the store that tells the host of its end, and its fences."""
    fields: Fields = dict.fromkeys(("flush.dataPort", "flush.L3", "flush.releaseFence"), False)
    after_walker = False
    for line in commands.splitlines():
        if not (found := re.match(r"\S+ tile0 ccs0 \S+ (\S+) (.*)", line)):
            continue
        name, words = found[1], [int(word, 16) for word in found[2].split()]
        after_walker |= name == "COMPUTE_WALKER"
        if after_walker and name == "PIPE_CONTROL":
            for field, is_set in (("flush.dataPort", words[0] >> 11 & 1), ("flush.L3", words[1] >> 5 & 1)):
                fields[field] = fields[field] or bool(is_set)
            after_walker = words[1] >> 14 & 3 != 1
        elif name == "MI_MEM_FENCE" and words[0] & 3 == 0:
            fields["flush.releaseFence"] = True
    return fields


def run(
    program: Sequence[str], build: Path, libraries: Path, machine: str, driver: Path, settings: list[str]
) -> Launches:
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
                *("ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE", loader, build / "bin" / program[0], *program[1:]),
            ],
            env=inherited | {"NADIR_EMULATE_TRACE": str(folder / "walkers")},
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0 and (program != SPILLER or "nadir-emulate:" in result.stderr):
            sys.exit(f"error: {program[0]} ended with {result.returncode} on {machine} with {driver}\n{result.stderr}")
        commands = (folder / "commands").read_text()
        context = context_fields(commands) | flush_fields(commands)
        walkers = find_walkers(commands)
        launches = {}
        for line in (folder / "walkers").read_text().splitlines():
            launch = json.loads(line)
            # The count of steps depends on how the emulator interleaves threads.
            del launch["steps"]
            key = launch.pop("kernelHash"), launch["pipeline"]["partition"]
            fields = (
                placement_fields(launch, walkers[launch["inlineData"]])
                | surface_fields(launch)
                | payload_fields(launch)
            )
            launches[key] = fields | dict(flatten(launch)) | context
        return launches


def scratch_of(launches: Launches) -> Launches:
    fields = next(each for each in launches.values() if "surface0.type" in each)
    return {("that spills", 0): {name: value for name, value in fields.items() if "surface0" in name}}


def compare(machine: str, ours: Launches, theirs: Launches) -> bool:
    # What is left out are each driver's own kernels for copies.
    common = ours.keys() & theirs.keys()
    kernels = len({code for code, _ in common})
    same = 0
    explained: Counter[Explanation] = Counter()
    faults = (
        [] if kernels == SUITE_KERNELS + 1 else [f"only {kernels - 1} of {SUITE_KERNELS} kernels have the same code"]
    )
    for key in sorted(common):
        our_fields, their_fields = ours[key], theirs[key]
        for field in sorted(our_fields.keys() | their_fields.keys()):
            our, their = our_fields.get(field), their_fields.get(field)
            known = [each for each in EXPLANATIONS if each.covers(machine, field, our)]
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
    drivers = ((build / "lib" / library, ["NADIR_BACKENDS=intel"]), (libraries / library, by_address))
    agreed = []
    for machine in options.machines or MACHINES:
        ours, theirs = (
            run(SUITE, build, libraries, machine, *driver)
            | scratch_of(run(SPILLER, build, libraries, machine, *driver))
            for driver in drivers
        )
        agreed.append(compare(machine, ours, theirs))
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
