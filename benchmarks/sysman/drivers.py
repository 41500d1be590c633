"""Runs sysman_probe on one driver or another, with everything else alike."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

Values = dict[str, str]


@dataclass(frozen=True)
class Driver:
    name: str
    command: Sequence[str | Path]
    environment: dict[str, str] = field(default_factory=dict)

    def probe(self, *arguments: str, under: Sequence[str | Path] = ()) -> Values:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NADIR_", "ZE"))}
        result = subprocess.run(
            [*under, *self.command, *arguments],
            env=inherited | {"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"} | self.environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if result.returncode != 0:
            sys.exit(f"error: `{arguments[0]}` ended with {result.returncode} on {self.name}\n{result.stderr}")
        pairs = (line.partition(" = ") for line in result.stdout.splitlines())
        return {key: value.strip() for key, equals, value in pairs if equals}


@dataclass(frozen=True)
class Drivers:
    nadir: Driver
    nadir_gpus_only: Driver
    intel: Driver


def find_drivers(build: Path, peer: Path) -> Drivers:
    """Intel's driver needs a newer C library than Debian 12's, so both get the peer's, and its loader."""
    libraries = peer / "usr/lib/x86_64-linux-gnu"

    def command(*folders: Path) -> list[str | Path]:
        path = os.pathsep.join(map(str, folders))
        return [libraries / "ld-linux-x86-64.so.2", "--library-path", path, build / "bin/sysman_probe"]

    ours = command(build / "lib", libraries)
    return Drivers(
        Driver("Nadir", ours),
        Driver("Nadir, GPUs only", ours, {"NADIR_BACKENDS": "intel"}),
        Driver("Intel", command(libraries)),
    )


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)
