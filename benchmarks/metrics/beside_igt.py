"""Gives the same OA reports to Nadir and to IGT's reader, compares all values, and times Nadir's decoding."""

import argparse
import math
import random
import re
import struct
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

# By row and metric.
Values = dict[tuple[int, str], float]

RAW_HEADER_BYTES = 48
RUN_ENTRY_BYTES = 24
RECORD_HEADER = struct.Struct("<IxxH")
SAMPLE_RECORD = 1
# Within a record of device information, after its header.
SET_NAME_OFFSET = 36
SET_NAME_BYTES = 256


@dataclass(frozen=True)
class Gpu:
    machine: Sequence[str]
    chipset: str
    driver: str
    word: str
    # Constants to which the reader gives other values than Mesa does (docs/metrics-intel.md).
    disputed: str = ""
    # The recorder notes the OA clock's rate, and the reader halves the timestamps as if it had the engines'.
    reader_halves_time: bool = False

    @property
    def device_record(self) -> int:
        return 5 if self.driver == "xe" else 65537


def records_in(recording: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(recording):
        kind, size = RECORD_HEADER.unpack_from(recording, position)
        yield kind, recording[position + RECORD_HEADER.size : position + size]
        position += size


def seeded_reports(gpu: Gpu, recorded: Sequence[bytes], generator: random.Random) -> list[bytes]:
    """The emulator counts few things, so every counter gets a value here. All wrap in the first interval."""
    count = len(recorded[0]) // struct.calcsize(gpu.word)
    layout = struct.Struct(f"<{count}{gpu.word}")
    modulus = 1 << 8 * struct.calcsize(gpu.word)
    clock = 3
    upper_bytes = range(40, 48) if gpu.word == "I" else range(0)
    words = [modulus - 1 - (0 if i in upper_bytes else generator.randrange(1000)) for i in range(count)]
    reports = []
    for number, report in enumerate(recorded):
        reports.append(layout.pack(*layout.unpack(report)[:clock], *words[clock:]))
        for i in range(clock, len(words)):
            if i not in upper_bytes:
                words[i] = (words[i] + generator.randrange(1000, 1 << 21)) % modulus
            elif number < 2:
                words[i] = number * generator.getrandbits(32) & 0x01010101
    return reports


def as_raw_data(model: bytes, reports: Sequence[bytes]) -> bytes:
    """One run of the group that `model` is of, in the format of docs/metrics.md."""
    body = b"".join(reports)
    start = RAW_HEADER_BYTES + RUN_ENTRY_BYTES
    return model[:32] + struct.pack("<IIQIIQQ", 1, 1, start + len(body), 0, 0, start, len(body)) + body


def as_recording(gpu: Gpu, model: bytes, name: str, reports: Sequence[bytes]) -> bytes:
    waiting = list(reports)
    parts = []
    for kind, original in records_in(model):
        body = bytearray(original)
        if kind == gpu.device_record:
            body[SET_NAME_OFFSET : SET_NAME_OFFSET + SET_NAME_BYTES] = name.encode().ljust(SET_NAME_BYTES, b"\0")
            if gpu.reader_halves_time:
                struct.pack_into("<Q", body, 0, struct.unpack_from("<Q", body)[0] // 2)
        elif kind == SAMPLE_RECORD:
            if not waiting:
                continue
            body = bytearray(waiting.pop(0))
        parts.append(RECORD_HEADER.pack(kind, RECORD_HEADER.size + len(body)) + body)
    return b"".join(parts)


class Comparison:
    def __init__(self, options: argparse.Namespace, gpu: Gpu, folder: Path) -> None:
        self.gpu = gpu
        self.folder = folder
        self.sets = options.sets
        self.programs = options.build / "bin"
        self.tools = options.igt / "usr/bin"
        libraries = options.igt / "usr/lib/x86_64-linux-gnu"
        self.loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
        self.settings = [
            f"LD_LIBRARY_PATH={options.build / 'lib'}",
            f"NADIR_METRICS_DIR={options.sets}",
            "NADIR_BACKENDS=intel",
        ]

    def emulate(self, *command: str | Path) -> str:
        emulator = [self.programs / "nadir-emulate", *self.gpu.machine, "--user", "root", "--"]
        return subprocess.run([*emulator, *command], stdout=subprocess.PIPE, text=True, check=True).stdout

    def probe(self, verb: str) -> list[list[str]]:
        output = self.emulate("env", *self.settings, self.programs / "metrics_probe", verb, self.folder)
        return [line.split() for line in output.splitlines()]

    def record(self) -> bytes:
        """With IGT's recorder, so that its reader does not get the GPU's topology from Nadir."""
        file = self.folder / "recording"
        recorder = [*self.loader, self.tools / f"{self.gpu.driver}-perf-recorder", "-m", "RenderBasic", "-o", file]
        self.emulate("timeout", "--preserve-status", "-s", "INT", "1", *recorder)
        return file.read_bytes()

    def read_with_igt(self, recording: bytes) -> Values:
        file = self.folder / "recording"
        file.write_bytes(recording)
        reader = [*self.loader, self.tools / f"{self.gpu.driver}-perf-reader", "-c", "all", "-r", file]
        # It fails on a set that it does not know.
        output = subprocess.run(reader, capture_output=True, text=True, check=False).stdout
        return {
            (row, metric): float(value)
            for row, lines in enumerate(re.split(r"^ report\d+ = .*", output, flags=re.MULTILINE)[1:])
            for metric, value in re.findall(r"^   (\w+): (\S+)", lines, re.MULTILINE)
        }

    def compare(self) -> bool:
        generator = random.Random(1)
        recording = self.record()
        recorded = [body for kind, body in records_in(recording) if kind == SAMPLE_RECORD][:5]
        self.probe("record")
        theirs = {}
        for file in sorted(self.folder.glob("*.raw")):
            reports = seeded_reports(self.gpu, recorded, generator)
            file.write_bytes(as_raw_data(file.read_bytes(), reports))
            theirs[file.stem] = self.read_with_igt(as_recording(self.gpu, recording, file.stem, reports))
        metrics: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        for name, row, metric, value in self.probe("decode"):
            if (other := theirs[name].get((int(row), metric))) is not None:
                metrics[name, metric].append((float(value), other))
        differing = {
            key: pairs
            for key, pairs in metrics.items()
            # The reader prints six decimals, and Nadir gives floats of 32 bits.
            if not all(math.isclose(*pair, rel_tol=2e-7, abs_tol=2e-6) for pair in pairs)
        }
        sets = {name for name, _ in metrics}
        unexplained = sorted(differing.keys() - self.disputed_metrics())
        print(f"  {len(metrics) - len(differing)} of {len(metrics)} metrics agree, in {len(sets)} sets")
        print(f"  {len(differing) - len(unexplained)} differ by a constant, and {len(unexplained)} otherwise")
        for key in unexplained:
            print("   ", *key, ", ".join(f"{ours:g} / {other:g}" for ours, other in differing[key]))
        self.time(seeded_reports(self.gpu, recorded * 200, generator))
        return bool(metrics) and not unexplained

    def disputed_metrics(self) -> set[tuple[str, str]]:
        return {
            (metric_set.attrib["symbol_name"], counter.attrib["symbol_name"])
            for metric_set in ET.parse(self.sets / f"oa-{self.gpu.chipset}.xml").iter("set")
            for counter in metric_set.iter("counter")
            if self.gpu.disputed and re.search(self.gpu.disputed, counter.attrib["equation"])
        }

    def time(self, reports: Sequence[bytes]) -> None:
        for file in self.folder.glob("*.raw"):
            if file.stem == "ComputeBasic":
                file.write_bytes(as_raw_data(file.read_bytes(), reports))
            else:
                file.unlink()
        for name, rate, early, late in self.probe("time"):
            print(f"  {name} decodes at {int(rate):,} reports a second; peak memory {early} KiB, then {late} KiB")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare-metrics", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="Nadir's build folder")
    parser.add_argument("--igt", type=Path, required=True, help="where Debian's packages of IGT are unpacked")
    parser.add_argument("--tiger-lake", type=Path, metavar="CAPTURE", help="compare on that capture of sysfs too")
    parser.add_argument("sets", type=Path, metavar="FOLDER", help="where Mesa's oa-*.xml are")
    options = parser.parse_args()
    gpus = [
        Gpu(
            ["--machine", "b580"],
            "bmg",
            "xe",
            "Q",
            r"(Compute|Copy)EngineTotalCount|VectorEngineThreadsCount|SliceTotalCount",
        ),
        Gpu(["--machine", "a380-i915"], "acmgt1", "i915", "I", r"GtSlice\dXeCore", reader_halves_time=True),
    ]
    if options.tiger_lake:
        gpus.append(Gpu(["--sysfs", str(options.tiger_lake)], "tglgt2", "xe", "I"))
    agreed = []
    for gpu in gpus:
        print(gpu.machine[1], flush=True)
        with tempfile.TemporaryDirectory() as folder:
            agreed.append(Comparison(options, gpu, Path(folder)).compare())
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
