"""Runs sysman_probe on one driver or another, with everything else alike."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

Values = dict[str, str]


@dataclass(frozen=True)
class Driver:
    name: str
    library: Path
    command: Sequence[str]
    environment: dict[str, str]

    def named_to_loader(self) -> "Driver":
        """Spares the loader its search for drivers, which takes the same time whatever it finds."""
        return replace(self, environment=self.environment | {"ZE_ENABLE_ALT_DRIVERS": str(self.library)})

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

    def driver(name: str, folder: Path, **environment: str) -> Driver:
        # Only for the probe: strace needs the system's libraries.
        path = ["env", f"LD_LIBRARY_PATH={folder}:{libraries}"]
        command = [*path, str(libraries / "ld-linux-x86-64.so.2"), str(build / "bin/sysman_probe")]
        return Driver(name, folder / "libze_intel_gpu.so.1", command, environment)

    return Drivers(
        driver("Nadir", build / "lib"),
        driver("Nadir, GPUs only", build / "lib", NADIR_BACKENDS="intel"),
        driver("Intel", libraries),
    )


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)
