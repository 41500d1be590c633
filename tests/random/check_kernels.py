"""Runs seeded random kernels on a device, and holds their results to an oracle's."""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from generator import FEATURES, generate
from kernel import Kernel, Launch
from reduction import reduce
from tools import MODES, Failure, Tools
from verdicts import PRODUCER_FAULTS, judge

ROOT = Path(__file__).resolve().parents[2]
# Seeds share modules, because starting the compilers takes longer than a kernel does.
BATCH = 32
HOST_MODES = ["avx512", "avx2", "baseline", "one-lane", "tuned", "tuned-avx2"]
# Only Nadir's own compiler promises the first four, and some of these GPUs lack doubles.
NOT_FOR_INTEL = ["recursion", "function-pointers", "non-uniform", "implied-size", "doubles"]
# Intel's compiler builds some kernels with these wrongly (docs/intel-compiler.md).
FAILING_ON_INTEL = ["leaders", "gotos"]


def names_from(choices):
    def parse(text):
        if unknown := [name for name in text.split(",") if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(choices)}")
        return text.split(",")

    return parse


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_options():
    features = "\n".join(f"  {name:19}{meaning}" for name, meaning in FEATURES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"features:\n{features}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--first", type=int, default=0, metavar="SEED", help="the first seed (0)")
    add("--count", type=positive, default=1000, help="how many seeds (1000)")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="how many at a time (one for each core)")
    add("--seconds", type=positive, help="start no further batch after this time")
    add("--device", choices=["host", "intel", "nvidia"], help="the back end (as NADIR_BACKENDS says)")
    add("--modes", type=names_from(MODES), help=f"from {','.join(MODES)}; batches of {BATCH} seeds take them in turns")
    add("--without", type=names_from(FEATURES), default=[], metavar="FEATURES", help="features to leave out")
    add("--all-on-intel", action="store_true", help=f"give Intel GPUs {', '.join(FAILING_ON_INTEL)} too")
    add("--launch-seconds", type=positive, default=20, metavar="SECONDS", help="when a launch counts as hung (20)")
    add("--strict", action="store_true", help="check each kernel for undefined behaviour, not only those that fail")
    add("--keep", type=Path, metavar="FOLDER", help="write the kernels that fail there")
    one = parser.add_mutually_exclusive_group().add_argument
    one("--seed", type=int, help="run only this seed")
    one("--file", type=Path, help="run only this kernel, which --print, --reduce or --keep has written")
    add("--print", action="store_true", help="print that kernel instead")
    add("--reduce", action="store_true", help="print a smaller kernel that fails as that one does")
    add("--clang", default="clang-19")
    add("--translator", default=str(ROOT / ".deps/translator/bin/llvm-spirv-19"))
    add("--cxx", default="g++", help="the compiler for the oracle's copy of the kernels")
    add("--runner", default=str(ROOT / "build/bin/random_kernel_runner"))
    add("--oracle", default=str(ROOT / "build/bin/random_kernel_oracle"))
    options = parser.parse_args()
    if (options.print or options.reduce) and options.seed is None and options.file is None:
        parser.error("--print and --reduce need --seed or --file")
    if min(options.first, options.seed or 0) < 0:
        parser.error("a seed is not negative")
    return options


@dataclass(frozen=True)
class Campaign:
    """All that decides what a seed stands for, and how it runs."""

    tools: Tools
    modes: list[str]
    left_out: list[str]
    sub_group_sizes: tuple[int, ...]
    # The sub-group size that the one-lane flag gives to a kernel that requires none.
    one_lane_size: int | None
    is_strict: bool
    deadline: float

    def kernel(self, seed):
        implied_size = self.one_lane_size if self.mode(seed) == "one-lane" else 32
        return generate(seed, self.left_out, self.sub_group_sizes, implied_size)

    def mode(self, seed):
        return self.modes[seed // BATCH % len(self.modes)]

    def check(self, seeds):
        """Gives each seed with its Failure or None; or nothing, if the time is up."""
        if time.monotonic() > self.deadline:
            return []
        failures = judge(self.tools, [self.kernel(seed) for seed in seeds], self.mode(seeds[0]), self.is_strict)
        return list(zip(seeds, failures, strict=True))


def implied_sub_group_size(tools, mode):
    launch = Launch("k", size_x=64, starts_at_guard=1)
    parameters = "global uint *out, global uint *in, global uint *totals, global uint *parts, uint a, uint b"
    body = "out[get_local_id(0)] = sub_group_reduce_add(1u);"
    kernel = Kernel(launch, "-O2", (f"kernel void k({parameters}) {{ {body} }}",))
    with tempfile.TemporaryDirectory(prefix="random-kernels-") as folder:
        (buffers,) = tools.run_on_device(tools.make_module([kernel], Path(folder)), [kernel], mode)
    if isinstance(buffers, Failure):
        raise buffers
    return bytes.fromhex(buffers[0])[0]


def plan_campaign(options):
    paths = (options.clang, options.translator, options.cxx, options.runner, options.oracle)
    tools = Tools(*paths, options.device, options.launch_seconds)
    kind, sizes = tools.describe_device()
    modes = options.modes or (HOST_MODES if kind == "host" else ["default"])
    left_out = list(options.without)
    if kind == "intel":
        left_out += NOT_FOR_INTEL + ([] if options.all_on_intel else FAILING_ON_INTEL)
    one_lane_size = implied_sub_group_size(tools, "one-lane") if "one-lane" in modes else None
    deadline = time.monotonic() + (options.seconds or float("inf"))
    return Campaign(tools, modes, left_out, sizes, one_lane_size, options.strict, deadline)


def with_verdict(kernel, mode, failure):
    return f"// In the mode {mode}: {failure.kind}: {failure.detail}\n{kernel.text()}"


def check_one(campaign, options):
    kernel = Kernel.parse(options.file.read_text()) if options.file else campaign.kernel(options.seed)
    if options.print:
        print(kernel.text(), end="")
        return 0
    mode = campaign.mode(options.seed or 0)
    (failure,) = judge(campaign.tools, [kernel], mode, is_strict=True)
    if failure and options.reduce:
        kernel = reduce(campaign.tools, kernel, mode)
        (failure,) = judge(campaign.tools, [kernel], mode, is_strict=True)
        print(with_verdict(kernel, mode, failure or Failure("passes", "the failure comes and goes")), end="")
        return 0
    print(
        f"{kernel.launch.name} ({kernel.level}, {mode}): {f'{failure.kind}: {failure.detail}' if failure else 'right'}"
    )
    return int(failure is not None)


def check_many(campaign, options):
    start, end = time.monotonic(), options.first + options.count
    starts = range(options.first // BATCH * BATCH, end, BATCH)
    batches = [range(max(first, options.first), min(first + BATCH, end)) for first in starts]
    totals, failed = Counter(), {}
    with ProcessPoolExecutor(options.jobs) as pool:
        for seed, failure in (pair for batch in pool.map(campaign.check, batches) for pair in batch):
            totals[campaign.mode(seed)] += 1
            if failure is None:
                continue
            kernel, mode = campaign.kernel(seed), campaign.mode(seed)
            failed.setdefault(failure.kind, []).append(seed)
            print(f"seed {seed} ({kernel.level}, {mode}): {failure.kind}: {failure.detail}", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{seed}.cl").write_text(with_verdict(kernel, mode, failure))
    usage, count = resource.getrusage(resource.RUSAGE_CHILDREN), totals.total()
    by_mode = ", ".join(f"{number} {mode}" for mode, number in totals.items())
    print(f"Ran {count} of {options.count} kernels from seed {options.first} ({by_mode})", end=" ")
    print(f"in {time.monotonic() - start:.0f} s, with {usage.ru_utime + usage.ru_stime:.0f} s of CPU time.")
    right = count - sum(map(len, failed.values()))
    print(f"right: {right}")
    for kind, seeds in sorted(failed.items()):
        apart = " (not the driver's fault)" * (kind in PRODUCER_FAULTS)
        print(f"{kind}{apart}: {len(seeds)}: seeds {' '.join(map(str, seeds))}")
    # A broken clang or translator must not look like a run without faults.
    return int(right * 2 <= count or any(kind not in PRODUCER_FAULTS for kind in failed))


def main():
    options = parse_options()
    # Kernels that crash are expected.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        campaign = plan_campaign(options)
        return (check_many if options.seed is None and options.file is None else check_one)(campaign, options)
    except Failure as failure:
        return f"error: {failure.kind}: {failure.detail}"
    except (OSError, ValueError) as error:
        return f"error: {error}"


if __name__ == "__main__":
    sys.exit(main())
