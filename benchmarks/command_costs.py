"""What `nadir profile` costs a SYCL program, and what `nadir top` takes of a core."""

import argparse
import os
import pty
import select
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]

# The plate's width, and the steps that make a run of a few seconds.
PLATES = ((1024, 10_000), (256, 100_000), (64, 300_000))


def seconds_for(command: Command, adapter: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"SYCL_UR_USE_LEVEL_ZERO_V2": adapter}, check=True, capture_output=True)
    return time.perf_counter() - start


def measure_profile(programs: Path, rounds: int) -> None:
    print("| Plate | Adapter | A step | Slower by | Quartiles |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for width, steps in PLATES:
            heat: Command = ["--", programs / "sycl_heat", str(width), str(steps)]
            plain: Command = [programs / "nadir", "run", *heat]
            profiled: Command = [programs / "nadir", "profile", "-o", Path(folder) / "timeline.json", *heat]
            for adapter in "01":
                seconds_for(plain, adapter)
                pairs = [(seconds_for(plain, adapter), seconds_for(profiled, adapter)) for _ in range(rounds)]
                low, middle, high = statistics.quantiles([100 * (after / before - 1) for before, after in pairs])
                step = 1e6 * statistics.median(before for before, _ in pairs) / steps
                print(
                    f"| {width}² | v{int(adapter) + 1} | {step:.0f} µs | {middle:.1f}% | {low:.1f}% to {high:.1f}% |",
                    flush=True,
                )


def cpu_seconds(process: int) -> float:
    tasks = Path(f"/proc/{process}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def drain(terminal: int, seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        if select.select([terminal], [], [], left)[0]:
            os.read(terminal, 65536)


def measure_top(programs: Path, machine: str, seconds: float) -> None:
    under: Command = [] if machine == "host" else [programs / "nadir-emulate", "--machine", machine, "--"]
    terminal, theirs = pty.openpty()
    screen = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8", "LINES": "24", "COLUMNS": "80"}
    with tempfile.NamedTemporaryFile("r") as number:
        command: Command = [*under, "sh", "-c", 'echo $$ > "$0"; exec "$1" top', number.name, programs / "nadir"]
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=screen):
            drain(terminal, 2)
            process = int(number.read())
            before = cpu_seconds(process)
            drain(terminal, seconds)
            print(f"top on {machine}: {100 * (cpu_seconds(process) - before) / seconds:.2f}% of a core")
            os.write(terminal, b"q")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the build's bin folder")
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()
    measure_profile(arguments.programs, arguments.rounds)
    for machine in ("host", "max1550x2"):
        measure_top(arguments.programs, machine, 30)


if __name__ == "__main__":
    main()
