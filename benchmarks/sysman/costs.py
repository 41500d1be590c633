"""Measures what monitoring costs: time, system calls and growth."""

import re
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from drivers import Driver, Drivers, print_table

POLLS = 15
# An hour at ten samples a second. The probe also reports after a tenth of them.
SOAK_POLLS = 36_000


def describe(sensors: Iterable[str]) -> str:
    kinds = Counter(re.sub(r"^gpu\d+/|\[.*?\]", "", sensor) for sensor in sensors)
    return ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items())) or "none"


def count_calls(driver: Driver, arguments: Sequence[str]) -> dict[str, int]:
    """By phase. The probe writes to its output just before and just after each."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace"
        driver.probe(*arguments, under=["strace", "-f", "-qq", "-o", trace])
        text = trace.read_text(errors="replace")
    phases = re.findall(r'write\(1, "(\w+) = ".*?\n(.*?)^\d+ +write\(1, ', text, re.S | re.M)
    calls = {phase: len(re.findall(r"^\d+ +\w+\(", lines, re.M)) for phase, lines in phases}
    return {phase: round(count / POLLS) if phase == "poll" else count for phase, count in calls.items()}


def measure(drivers: Sequence[Driver], arguments: Sequence[str], rounds: int) -> dict[str, list[str]]:
    """By phase: a cell for each driver, then the first one's time as a share of the last one's."""
    seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    # In turn, so that a busy moment of the machine costs all alike.
    for _ in range(rounds):
        for driver in drivers:
            for phase, value in driver.probe(*arguments).items():
                seconds[phase][driver.name].append(float(value))
    calls = {driver.name: count_calls(driver, arguments) for driver in drivers}
    first, last = drivers[0].name, drivers[-1].name
    rows = {}
    for phase, by_driver in seconds.items():
        medians = {name: statistics.median(times) for name, times in by_driver.items()}
        cells = {name: f"{time * 1e3:.3f} ms ({calls[name][phase]})" for name, time in medians.items()}
        share = f"{medians[first] / medians[last]:.3f}" if first in medians and last in medians else ""
        rows[phase] = [*(cells.get(driver.name, "no answer") for driver in drivers), share]
    return rows


def report_times(drivers: Drivers, rounds: int) -> None:
    ours, theirs = set(drivers.nadir.probe("sensors")), set(drivers.intel.probe("sensors"))
    print(f"- Sensors that both answer: {describe(ours & theirs)}")
    print(f"- Only Nadir: {describe(ours - theirs)}")
    print(f"- Only Intel: {describe(theirs - ours)}\n")
    columns = drivers.nadir, drivers.nadir_gpus_only, drivers.intel
    own = measure(columns, ["time", str(POLLS)], rounds)
    named = measure([driver.named_to_loader() for driver in columns], ["init"], rounds)
    rows = [
        ["`zesInit`, which loads the driver", *own["init"]],
        ["The same with `ZE_ENABLE_ALT_DRIVERS`: no search for drivers", *named["init"]],
        ["Finding all sensors, and the first poll", *own["first"]],
        [f"A poll of all sensors ({len(ours)} against {len(theirs)})", *own["poll"]],
    ]
    if shared := sorted(ours & theirs):
        alike = measure(columns, ["time", str(POLLS), *shared], rounds)
        rows.append([f"A poll of the {len(shared)} that both answer", *alike["poll"]])
    if "processes" in own:
        rows.append(["Listing processes", *own["processes"]])
    print_table([f"Median of {rounds} processes (system calls)", *(c.name for c in columns), "Nadir ÷ Intel"], rows)


def report_growth(drivers: Drivers) -> None:
    values = drivers.nadir.probe("soak", str(SOAK_POLLS))
    polls = dict.fromkeys(key.partition("/")[0] for key in values)
    rows = [[done, *(values[f"{done}/{what}"] for what in ("resident", "heap", "descriptors"))] for done in polls]
    print_table(["Nadir, after polls", "Resident bytes", "Heap bytes", "Descriptors"], rows)
