"""Compares the state and payload that Nadir and Intel's driver give an emulated GPU for the same work."""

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

XE_LP = ("tgl-i915", "tgl-xe", "dg1-i915")
MACHINES = (*XE_LP, "a380-i915", "a380-xe", "mtl-i915", "mtl-xe", "arl-i915", "max1550x2", "b580", "lnl", "ptl")
SUITE = ("nadir_suite", "--small")
SUITE_KERNELS = 10
# The drivers compile its kernel differently, and it expects Nadir's lanes. So only its scratch memory is compared.
SPILLER = ("intel_program_tests", "--gtest_filter=Threads.Spill*")
COPIER = ("zello_copy",)
BLITS = ("of the blitter", 0)
# The word and the lowest bit of the fields for the destination and for any source.
BLIT_MOCS = {
    "XY_BLOCK_COPY_BLT": ((1, 21), (8, 21)),
    "XY_FAST_COLOR_BLT": ((1, 21),),
    "MEM_COPY": ((9, 0), (9, 25)),
    "MEM_SET": ((6, 0),),
}
# A line of the trace: the engine, the command and its words.
COMMAND = re.compile(r"\S+ tile0 (\w+) 0x\w+ (\S+) (.*)")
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
        ("a380-i915", "a380-xe"),
        "system.*",
    ),
    Explanation(
        r"placement\.commands",
        "Both have commands in VRAM, but Intel's driver has some in system memory too.",
        ("b580",),
        "VRAM.*",
    ),
    Explanation(
        r"placement\.surface0",
        "The CPU never maps scratch memory, so Nadir gives it PAT 0, as Intel's driver does only from Xe2 on.",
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
    Explanation(
        r"context\.(general|surface)Mocs|blit\..*\.mocs",
        "Intel's driver leaves MOCS 0, which the kernel reserves on Xe-LP. Nadir names an entry that it defines.",
        XE_LP,
    ),
    Explanation(
        r"placement\.(scratch|argument\..*)",
        "The CPU never maps device or scratch memory, so Nadir asks xe for write-combined pages, as on later GPUs.",
        ("tgl-xe",),
        "system WC, PAT 0",
    ),
    Explanation(
        r"blit\..*\.mocs",
        "Nadir blits past L3, with MOCS 1, as both do on Xe-HPG. Intel's driver writes back from it, with MOCS 2.",
        ("max1550x2",),
        r"\[2(, 2)?\]",
    ),
    Explanation(
        r"blit\..*\.header",
        "Intel's driver gives a format for the memory that it compresses.",
        ("b580", "ptl"),
        "0x56[8c]2000[58]",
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


def name_of(launch: dict[str, Any]) -> str:
    """What tells a walker from others: its inline data or, where it has none, its payload's place and its groups."""
    walker = launch["walker"]
    return launch.get("inlineData") or str([int(walker["indirectStart"], 16), *walker["endGroup"]])


def payload_parts(launch: dict[str, Any]) -> list[str]:
    return [part for part in ("inlineData", "indirectData") if part in launch]


def find_walkers(commands: str) -> dict[str, Walker]:
    """By their names. Each has what was bound when it started."""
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
            elif words[2] == "GPGPU_WALKER":
                name = str([int(words[3 + index], 16) for index in (3, 7, 10, 12)])
                walkers[name] = Walker(int(words[1], 16), bindings.copy())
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
    heap = "generalStateBase" if "inlineData" in launch else "indirectObjectBase"
    addresses = {
        "commands": walker.address,
        "payload": int(pipeline[heap], 16) + int(launch["walker"]["indirectStart"], 16),
        "code": int(pipeline["instructionBase"], 16) + int(launch["descriptor"]["kernelStart"], 16),
    }
    if pipeline.get("scratchBytes"):
        addresses["scratch"] = int(pipeline["generalStateBase"], 16) + int(pipeline["scratchStart"], 16)
    for part in payload_parts(launch):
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
    for part in payload_parts(launch):
        for index, (word,) in enumerate(struct.iter_unpack("<Q", bytes.fromhex(launch.pop(part)))):
            value = f"address {addresses.setdefault(word, len(addresses))}" if is_address(word) else hex(word)
            fields[f"{part}[{8 * index}]"] = value
    return fields


def context_fields(commands: str) -> Fields:
    """What no walker's record has: how memory is cached, and the pipeline's and the preemption's modes."""
    fields: Fields = {}
    for line in commands.splitlines():
        if not (found := COMMAND.match(line)):
            continue
        name, text = found[2], found[3].split()
        if name == "STATE_BASE_ADDRESS":
            words = [int(word, 16) for word in text]
            if words[1] & 1:
                fields["context.pipelineForBaseAddresses"] = fields.get("context.PIPELINE_SELECT")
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
        if not (found := COMMAND.match(line)) or found[1] not in ("ccs0", "rcs0"):
            continue
        name, words = found[2], [int(word, 16) for word in found[3].split()]
        after_walker |= name.endswith("_WALKER")
        if after_walker and name == "PIPE_CONTROL":
            for field, is_set in (("flush.dataPort", words[0] >> 11 & 1), ("flush.L3", words[1] >> 5 & 1)):
                fields[field] = fields[field] or bool(is_set)
            after_walker = words[1] >> 14 & 3 != 1
        elif name == "MI_MEM_FENCE" and words[0] & 3 == 0:
            fields["flush.releaseFence"] = True
    return fields


def blit_fields(commands: str) -> Fields:
    """Of each command's first blit of many rows, which is no workaround's, and of the first flush that stores."""
    fields: Fields = {}
    for found in filter(None, map(COMMAND.match, commands.splitlines())):
        name, words = found[2], [int(word, 16) for word in found[3].split()]
        if name == "MI_FLUSH_DW" and words[0] >> 14 & 3 == 1:
            # Only Intel's driver asks for its interrupt here.
            fields.setdefault("blit.flush", hex(words[0] & ~(1 << 8)))
        elif name in BLIT_MOCS and (words[3] >> 16 if name.startswith("XY") else words[2]) > 4:
            fields.setdefault(f"blit.{name}.header", hex(words[0]))
            fields.setdefault(f"blit.{name}.mocs", [words[word] >> bit & 0x7F for word, bit in BLIT_MOCS[name]])
    return fields


@dataclass(frozen=True)
class Trace:
    commands: str
    walkers: str


def run(program: Sequence[str], build: Path, libraries: Path, machine: str, driver: Path, settings: list[str]) -> Trace:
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
        walkers = folder / "walkers"
        return Trace((folder / "commands").read_text(), walkers.read_text() if walkers.exists() else "")


def launches_of(trace: Trace) -> Launches:
    context = context_fields(trace.commands) | flush_fields(trace.commands)
    walkers = find_walkers(trace.commands)
    launches = {}
    for line in trace.walkers.splitlines():
        launch = json.loads(line)
        # The count of steps depends on how the emulator interleaves threads.
        del launch["steps"]
        key = launch.pop("kernelHash"), launch["pipeline"]["partition"]
        fields = placement_fields(launch, walkers[name_of(launch)]) | surface_fields(launch) | payload_fields(launch)
        launches[key] = fields | dict(flatten(launch)) | context
    return launches


def scratch_of(launches: Launches) -> Launches:
    fields = next(each for each in launches.values() if "surface0.type" in each or "placement.scratch" in each)
    about_scratch = re.compile(r".*surface0.*|placement\.scratch|pipeline\.scratchStart")
    return {("that spills", 0): {name: value for name, value in fields.items() if about_scratch.fullmatch(name)}}


def compare(machine: str, ours: Launches, theirs: Launches) -> bool:
    # What is left out are each driver's own kernels for copies.
    common = ours.keys() & theirs.keys()
    walkers = common - {BLITS}
    kernels = len({code for code, _ in walkers})
    same = 0
    explained: Counter[Explanation] = Counter()
    faults = (
        [] if kernels == SUITE_KERNELS + 1 else [f"only {kernels - 1} of {SUITE_KERNELS} kernels have the same code"]
    )
    if sum(name.endswith(".header") for name in ours[BLITS]) != 2:
        faults.append("Nadir's blitter has not both copied and filled")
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
    print(f"{machine}: {len(walkers)} walkers of {kernels} kernels, a copy and a fill. {same} values agree.")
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
    peer_settings = ["NEOReadDebugKeys=1", "DisableStatelessToStatefulOptimization=1", "NEO_CACHE_PERSISTENT=0"]
    # On an integrated Xe-LP it would otherwise leave the blitter unused.
    peer_settings.append("EnableBlitterOperationsSupport=1")
    drivers = ((build / "lib" / library, ["NADIR_BACKENDS=intel"]), (libraries / library, peer_settings))
    agreed = []
    for machine in options.machines or MACHINES:
        ours, theirs = (
            launches_of(run(SUITE, build, libraries, machine, *driver))
            | scratch_of(launches_of(run(SPILLER, build, libraries, machine, *driver)))
            | {BLITS: blit_fields(run(COPIER, build, libraries, machine, *driver).commands)}
            for driver in drivers
        )
        agreed.append(compare(machine, ours, theirs))
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
