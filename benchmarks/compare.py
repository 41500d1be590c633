"""Measures Nadir and its peers in turn, and prints the medians as Markdown tables."""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import chart

Figures = dict[str, float]


@dataclass(frozen=True)
class Work:
    """The least that a kernel of the suite must do. A multiplication and addition is one operation."""

    read: float = 0
    written: float = 0
    operations: float = 0

    def least_seconds(self, machine: Figures) -> tuple[float, str]:
        # A copy reads and writes at once, so it tells what the two directions reach together.
        memory = max(self.read / machine["best read"], (self.read + self.written) / (2 * machine["best copy"]))
        return max((memory, "memory"), (self.operations / machine["operations"], "arithmetic"))


MIB = 2**20
WORK = {
    "triad": Work(read=128 * MIB, written=64 * MIB),
    "sgemm": Work(operations=512**3),
    "reduce": Work(read=64 * MIB),
    "mandelbrot": Work(operations=7 * 49.9e6),
    "black_scholes": Work(read=32 * MIB, written=16 * MIB),
    "nbody": Work(operations=13 * 4096**2),
    "stencil": Work(read=64 * MIB, written=64 * MIB),
    "histogram": Work(read=64 * MIB),
    "spmv": Work(read=42 * MIB, written=2 * MIB),
}
# Each runtime reads its own of these.
AVX2 = {
    "NADIR_HOST_ISA": "avx2",
    "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2",
    "POCL_LLVM_CPU_NAME": "haswell",
    "POCL_KERNELLIB_NAME": "avx2",
}
SIZES = {"small": ["--cached"], "large": []}
COMPUTE_BOUND = ["sgemm", "mandelbrot", "black_scholes", "nbody"]


@dataclass(frozen=True)
class Runtime:
    name: str
    suite: Path
    environment: dict[str, str]

    def run(self, command: list[str | Path], cache: Path | str) -> Figures:
        caches = {"NADIR_CACHE_DIR": f"{cache}/nadir-cache", "POCL_CACHE_DIR": f"{cache}/pocl-cache"}
        environment = os.environ | self.environment | caches
        result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"error: {command[0]} failed on {self.name}")
        return {name: float(value) for name, value in (line.split("\t") for line in result.stdout.splitlines())}

    def for_suite(self, name: str) -> "Runtime":
        return replace(self, suite=self.suite.with_name(self.suite.name.replace("_", f"_{name}_")))

    def run_cold(self, command: list[str | Path]) -> Figures:
        with tempfile.TemporaryDirectory() as cache:
            return self.run(command, cache)


def readable(seconds: float) -> str:
    return f"{seconds * 1e6:.2f} µs" if seconds < 1e-4 else f"{seconds * 1e3:.2f} ms"


def table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] + ["---:"] * (len(header) - 1), *rows]:
        print("|", " | ".join(row), "|")
    print(flush=True)


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.build: Path = options.build
        own = {"LD_LIBRARY_PATH": str(self.build / "lib"), "NADIR_BACKENDS": "host"}
        self.nadir = Runtime("Nadir", self.build / "bin/nadir_suite", own)
        self.runtimes = [self.nadir, self.peer("Intel OpenCL CPU", options.intel), self.peer("PoCL", options.pocl)]
        vendors = {"OCL_ICD_VENDORS": str(self.build / "etc/OpenCL/vendors"), "NADIR_BACKENDS": "host"}
        self.own_opencl = Runtime("Nadir's OpenCL", self.build / "bin/opencl_suite", vendors)
        self.costs = self.build / "bin/nadir_costs"

    def peer(self, name: str, prefix: Path) -> Runtime:
        environment = {"OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors"), "LD_LIBRARY_PATH": str(prefix / "lib")}
        return Runtime(name, self.build / "bin/opencl_suite", environment)

    def medians(self, one_round: Callable[[], list[Figures]]) -> list[Figures]:
        """The turns of a round are close in time, so that what else the machine does hits them alike."""
        seen: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for number in range(1, self.options.rounds + 1):
            print(f"round {number} of {self.options.rounds}", file=sys.stderr)
            for turn, figures in enumerate(one_round()):
                for name, value in figures.items():
                    seen[turn][name].append(value)
        return [{name: statistics.median(values) for name, values in turn.items()} for turn in seen.values()]

    def time_suite(self, runtimes: list[Runtime]) -> list[Figures]:
        turns: list[Figures] = [{} for _ in runtimes]
        for kernel in self.options.kernels or ["empty", *WORK]:
            for figures, runtime in zip(turns, runtimes, strict=True):
                figures |= runtime.run([runtime.suite, kernel], self.build)
        return turns

    def kernels(self) -> None:
        machine, ours, *peers = self.medians(
            lambda: [self.nadir.run([self.costs, "memory"], self.build), *self.time_suite(self.runtimes)]
        )
        speeds = {kernel: min(peer[kernel] for peer in peers) / seconds for kernel, seconds in ours.items()}
        rows = []
        for kernel, speed in speeds.items():
            times = [readable(turn[kernel]) for turn in [ours, *peers]]
            least, bound = WORK.get(kernel, Work()).least_seconds(machine)
            share = f"{least / ours[kernel]:.0%} of {bound}" if least else ""
            rows.append([f"`{kernel}`", *times, f"{speed:.2f}×", share])
        table(["Kernel", *(runtime.name for runtime in self.runtimes), "Speed", "Against its limit"], rows)
        if timed := {kernel: speed for kernel, speed in speeds.items() if kernel in WORK}:
            mean = statistics.geometric_mean(timed.values())
            print(f"Geometric mean of {len(timed)} kernels: {mean:.2f}×\n")
            if self.options.chart:
                self.options.chart.write_text(chart.draw("Nadir's speed", timed | {"geometric mean": mean}), "utf-8")
        print(f"Limits: {machine['best read'] / 1e9:.1f} GB/s read, {machine['operations'] / 5e8:.0f} GFLOP/s\n")
        rates = [(kind, machine[kind], machine[f"best {kind}"]) for kind in ("copy", "fill")]
        table(
            ["512 MiB", "Nadir", "Best loop", "Share"],
            [
                [kind, f"{own / 1e9:.1f} GB/s", f"{best / 1e9:.1f} GB/s", f"{own / best:.0%}"]
                for kind, own, best in rates
            ],
        )

    def opencl(self) -> None:
        runtimes = [self.own_opencl, *self.runtimes]
        ours, direct, *peers = turns = self.medians(lambda: self.time_suite(runtimes))
        rows = []
        for kernel, seconds in ours.items():
            ratios = [seconds / direct[kernel], min(peer[kernel] for peer in peers) / seconds]
            rows.append([f"`{kernel}`", *(readable(turn[kernel]) for turn in turns), *(f"{r:.2f}×" for r in ratios)])
        table(["Kernel", *(runtime.name for runtime in runtimes), "Time against Level Zero", "Speed"], rows)

    def images(self) -> None:
        runtimes = [runtime.for_suite("image") for runtime in self.runtimes]
        ours, *peers = self.medians(lambda: [each.run([each.suite, "--least"], self.build) for each in runtimes])
        rows = []
        for kernel, seconds in ours.items():
            times = [readable(turn[kernel]) for turn in [ours, *peers]]
            rows.append([f"`{kernel}`", *times, f"{min(peer[kernel] for peer in peers) / seconds:.2f}×"])
        table(["Kernel", *(runtime.name for runtime in self.runtimes), "Speed"], rows)

    def wide(self) -> None:
        runtimes = [runtime.for_suite("wide") for runtime in [self.own_opencl, *self.runtimes]]
        names = subprocess.check_output([runtimes[0].suite, "--list"], text=True).split()

        def one_round() -> list[Figures]:
            turns: list[Figures] = [{} for _ in runtimes]
            for kernel, (size, flags) in itertools.product(self.options.kernels or names, SIZES.items()):
                for figures, runtime in zip(turns, runtimes, strict=True):
                    figures[f"{kernel} {size}"] = runtime.run([runtime.suite, *flags, kernel], self.build)[kernel]
            return turns

        *own, intel, pocl = self.medians(one_round)
        best = {case: min(intel[case], pocl[case]) for case in intel}
        speeds = [{case: best[case] / turn[case] for case in best} for turn in own]
        rows = []
        for kernel in self.options.kernels or names:
            row = [f"`{kernel}`"]
            for case in (f"{kernel} {size}" for size in SIZES):
                row += [readable(best[case]), *(f"{speed[case]:.2f}×" for speed in speeds)]
            rows.append(row)
        header = [title for size in SIZES for title in (f"Best peer, {size}", "OpenCL", "Level Zero")]
        table(["Kernel", *header], rows)
        for runtime, speed in zip(runtimes, speeds, strict=False):
            mean = statistics.geometric_mean(speed.values())
            print(f"{runtime.name}: geometric mean {mean:.2f}×, least {min(speed.values()):.2f}×\n")

    def features(self) -> None:
        def program(runtime: Runtime, name: str, **environment: str) -> Runtime:
            # SYCL needs its own libraries, which the caller names, and a newer loader than Debian's.
            folders = [each.get("LD_LIBRARY_PATH") for each in (runtime.environment, os.environ)]
            environment["LD_LIBRARY_PATH"] = ":".join([*filter(None, folders), str(self.build / "lib/nadir/loader")])
            return Runtime(runtime.name, self.build / "bin" / name, runtime.environment | environment)

        intel, pocl = self.runtimes[1:]
        runtimes = [
            program(self.nadir, "nadir_features"),
            program(self.own_opencl, "opencl_features"),
            program(self.nadir, "sycl_features", ONEAPI_DEVICE_SELECTOR="level_zero:*"),
            program(intel, "opencl_features"),
            program(pocl, "opencl_features"),
            program(intel, "sycl_features", ONEAPI_DEVICE_SELECTOR="opencl:cpu"),
        ]
        direct, opencl, sycl, *peers, sycl_peer = self.medians(
            lambda: [each.run([each.suite, *self.options.kernels], self.build) for each in runtimes]
        )

        def cell(case: str, own: Figures, rivals: list[Figures]) -> str:
            if case not in own:
                return ""
            # A peer without graphs has to submit the same launches one by one.
            best = min(rival.get(case) or rival[case.replace("graph", "batch")] for rival in rivals)
            return f"{readable(own[case])}, {best / own[case]:.1f}×"

        rows = [
            [case, cell(case, direct, peers), cell(case, opencl, peers), cell(case, sycl, [sycl_peer])]
            for case in sorted(direct, key=lambda case: list(direct).index(f"{case.split()[0]} small"))
        ]
        table(["Case", "Level Zero", "OpenCL", "SYCL"], rows)

    def start(self) -> None:
        runtimes = [self.nadir, self.own_opencl, *self.runtimes[1:]]

        def one_round() -> list[Figures]:
            turns = []
            for runtime in runtimes:
                with tempfile.TemporaryDirectory() as cache:
                    for arguments in (["--first"], ["--first"], ["--first", "triad"]):
                        turns.append(runtime.run([runtime.suite, *arguments], cache))
            return [self.nadir.run_cold([self.costs, "start"]), *turns]

        init, *turns = self.medians(one_round)
        times = [readable(turn["first"]) for turn in turns]
        names = [runtime.name for runtime in runtimes]
        labels = ["Of all ten kernels, cold", "Of all ten, again", "Of one, again"]
        table(["Build to first results", *names], [[label, *times[i::3]] for i, label in enumerate(labels)])
        print(f"zeInit: {readable(init['seconds'])}, {init['bytes'] / 1e6:.1f} MB\n")

    def growth(self) -> None:
        subjects = ["kernels", "commands", "allocations"]
        sizes: list[list[str]] = [[], ["tenfold"]]
        commands: list[list[str | Path]] = [[self.costs, subject, *size] for subject in subjects for size in sizes]
        turns = self.medians(lambda: [self.nadir.run_cold(command) for command in commands])
        rows = [
            [subject, readable(few["seconds"]), *(f"{many[cost] / few[cost]:.1f}×" for cost in ("seconds", "bytes"))]
            for subject, few, many in zip(subjects, turns[::2], turns[1::2], strict=True)
        ]
        table(["Ten times the", "Time at first", "Time", "Memory"], rows)

    def cores(self) -> None:
        cpus = sorted(os.sched_getaffinity(0))
        suite: list[str | Path] = [self.nadir.suite, *COMPUTE_BOUND]
        pins: list[list[str | Path]] = [["taskset", "--cpu-list", str(cpus[0])], []]

        def measure(pin: list[str | Path]) -> Figures:
            loop = 1e9 / self.nadir.run([*pin, self.costs, "memory"], self.build)["operations"]
            return self.nadir.run(pin + suite, self.build) | {"hand-written loop": loop}

        one, every = self.medians(lambda: [measure(pin) for pin in pins])
        rows = [[f"`{k}`", readable(one[k]), readable(every[k]), f"{one[k] / every[k] / len(cpus):.0%}"] for k in one]
        table(["Kernel", "1 CPU", f"{len(cpus)} CPUs", "Of linear"], rows)


def main() -> None:
    parts = ["kernels", "wide", "opencl", "images", "features", "start", "growth", "cores"]
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="Nadir's build folder")
    parser.add_argument("--intel", type=Path, required=True, help="the prefix of Intel's OpenCL CPU runtime")
    parser.add_argument("--pocl", type=Path, required=True, help="the prefix of PoCL")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("--only", action="append", choices=parts, help="the default is all parts")
    parser.add_argument("--avx2", action="store_true", help="keeps all runtimes from AVX-512")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draws the kernels' speeds, as SVG")
    parser.add_argument("kernels", nargs="*", help="times only these")
    options = parser.parse_args()
    if options.avx2:
        os.environ.update(AVX2)
    benchmark = Benchmark(options)
    for part in options.only or (["kernels"] if options.kernels else parts):
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
