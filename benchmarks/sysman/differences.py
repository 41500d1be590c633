"""Lists where two drivers answer differently on the same machine."""

import math
import os
import re
from collections import defaultdict
from pathlib import Path

from drivers import Drivers, Values, print_table

CONTROL = Path("/run/nadir-emulate/control")
ABSENT = "-"
# Rates are taken over one second of a clock that runs, at different times.
RATE_TOLERANCE = 0.05


def script(command: str) -> str:
    """One of the emulator's commands, which docs/emulator.md describes."""
    with CONTROL.open("r+b", buffering=0) as control:
        control.write(f"{command}\n".encode())
        return control.read().decode()


def add_work() -> None:
    """Makes this process a client of the first card that keeps its copy engine partly busy."""
    client = os.open(script("path 0 render"), os.O_RDWR)
    script(f"load 0 bcs0 0.25 0 {client} 0")


def enable_virtual_functions() -> None:
    count = Path(script("path 0 pci")) / "sriov_numvfs"
    if count.exists():
        count.write_text("2")


def agree(key: str, ours: str, theirs: str) -> bool:
    if ABSENT in (ours, theirs):
        return False
    if key.endswith("/rate"):
        return math.isclose(float(ours), float(theirs), rel_tol=RATE_TOLERANCE, abs_tol=0.005)
    # Each driver chooses where its timestamps start. The rates check their unit.
    return ours == theirs or key.endswith(("/timestamp", "/samplingCounterValue"))


def shorten(value: str) -> str:
    words = value.split()
    return f"{' '.join(words[:3])} … {words[-1]} ({len(words)} values)" if len(words) > 10 else value


def compare(ours: Values, theirs: Values) -> None:
    """A call or component that one side lacks takes one row, and so do components that differ alike."""
    rows: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    reported: list[str] = []
    same = 0
    for key in sorted(ours.keys() | theirs.keys()):
        values = ours.get(key, ABSENT), theirs.get(key, ABSENT)
        if agree(key, *values):
            same += 1
        elif not any(key.startswith(f"{parent}/") for parent in reported):
            reported.append(key)
            if not (key.endswith("/rate") and ABSENT in values):
                rows[re.sub(r"\[.*?\]|(?<=gpu)\d+", "", key), shorten(values[0]), shorten(values[1])].append(key)
    print(f"{same} answers agree, and {sum(map(len, rows.values()))} differ.\n")
    table = []
    for (kind, our_value, their_value), keys in rows.items():
        labels = dict.fromkeys("".join(re.findall(r"\[.*?\]", key)) for key in keys)
        table.append([f"`{kind}`", " ".join(labels), our_value, their_value])
    print_table(["Value", "Of", "Nadir", "Intel"], table)


def report(drivers: Drivers, privileged: bool) -> None:
    add_work()
    if privileged:
        enable_virtual_functions()
    both = drivers.nadir, drivers.intel
    rates = [driver.probe("rates") for driver in both]
    # From here on, both read the same counters.
    script("freeze")
    compare(*(rate | driver.probe("getters") | driver.probe("core") for driver, rate in zip(both, rates, strict=True)))
