"""Fails if a ctest run skipped a test that tests/expected_skips.txt does not allow on this machine.

It reads the run's JUnit report, with each test's whole output, so it also sees the skips inside a program that ctest
counts as one test. What the machine has is found out here, and never asked of the driver.
"""

import argparse
import ctypes
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
BACKENDS = ("host", "intel", "nvidia")
EMULATED_MACHINES = ["b580", "a380-i915", "a380-xe", "max1550x2", "mtl-i915", "mtl-xe", "arl-i915", "lnl", "ptl"]
EMULATED_MACHINES += ["tgl-i915", "tgl-xe", "dg1-i915", "max1550x2-i915", "flex170-i915"]

# What GoogleTest, unittest and lit print for each test that they skip.
NAMED_SKIP = re.compile(
    r"^\[  SKIPPED \] (\S+) \(\d+ ms\)|^(test\w+) \(.*\) \.\.\. skipped|^UNSUPPORTED: .* :: (\S+)", re.MULTILINE
)
# Signs of tests that did not run, and that have no name in the output.
UNNAMED_SKIP = re.compile(r"^\[  SKIPPED \] \d+ tests?\.|^\[=+\] Running 0 tests|YOU HAVE \d+ DISABLED", re.MULTILINE)
UNITTEST_SKIPS = re.compile(r"^OK \(skipped=(\d+)", re.MULTILINE)
CUT_OUTPUT = "test output was removed since it exceeds"


@dataclass(frozen=True)
class Allowance:
    conditions: tuple[str, ...]
    pattern: str

    def covers(self, skip: str, test: str, facts: dict[str, bool]) -> bool:
        def holds(fact: str) -> bool:
            return fnmatchcase(test, fact.removeprefix("in:")) if fact.startswith("in:") else facts[fact]

        return fnmatchcase(skip, self.pattern) and all(
            holds(each.removeprefix("!")) != each.startswith("!") for each in self.conditions
        )


def read_allowances(path: Path, known_facts: set[str]) -> list[Allowance]:
    allowances = []
    conditions: tuple[str, ...] | None = None
    for number, whole in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        line = whole.partition("#")[0].strip()
        if line.startswith("[") and line.endswith("]"):
            conditions = tuple(line[1:-1].split())
            for fact in (each.removeprefix("!") for each in conditions):
                if fact not in known_facts and not fact.startswith("in:"):
                    sys.exit(f"{path}:{number}: there is no fact named {fact}")
        elif line and conditions is None:
            sys.exit(f"{path}:{number}: a test is named before the first section")
        elif line and conditions is not None:
            allowances.append(Allowance(conditions, line))
    return allowances


def read_if_there(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8").strip()
    except OSError:
        return ""


def allows_perf() -> bool:
    """Whether this process can count its own CPU time with perf_event_open."""
    call, software, size, task_clock, exclude_kernel_and_hypervisor = 298, 1, 64, 1, 0x60
    event = struct.pack("IIQ24xQ16x", software, size, task_clock, exclude_kernel_and_hypervisor)
    descriptor = int(ctypes.CDLL(None).syscall(call, event, 0, -1, -1, ctypes.c_ulong(0)))
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


def allows_set_gid() -> bool:
    """Whether this process can make a set-gid program of the group nogroup, and have the bit obeyed."""
    with tempfile.NamedTemporaryFile() as file:
        try:
            os.chown(file.name, -1, 65534)
        except OSError:
            return False
        is_mount_fit = not os.statvfs(file.name).f_flag & os.ST_NOSUID
    return is_mount_fit and not re.search(r"NoNewPrivs:\s+1", read_if_there(Path("/proc/self/status")))


def memory_bytes() -> int:
    """The machine's, or less if a control group says so."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")]
    for line in read_if_there(Path("/proc/self/cgroup")).splitlines():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            files = (f"/sys/fs/cgroup/{folder}/memory.max", f"/sys/fs/cgroup/memory/{folder}/memory.limit_in_bytes")
            limits += [int(limit) for file in files if (limit := read_if_there(Path(file))).isdigit()]
    return min(limits)


def last_cache_bytes() -> int:
    """Of all the CPUs together."""
    caches: dict[str, dict[str, int]] = {}
    for cache in Path("/sys/devices/system/cpu").glob("cpu[0-9]*/cache/index*"):
        if (kibibytes := read_if_there(cache / "size").removesuffix("K")).isdigit():
            level = caches.setdefault(read_if_there(cache / "level"), {})
            level[read_if_there(cache / "shared_cpu_list")] = int(kibibytes) << 10
    return sum(caches[max(caches)].values()) if caches else 0


def has_metric_sets() -> bool:
    """Whether the driver finds Intel's OA metric sets without a test's help."""
    data = os.environ.get("XDG_DATA_HOME") or f"{os.environ.get('HOME')}/.local/share"
    data += ":" + (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share")
    folders = [os.environ.get("NADIR_METRICS_DIR", ""), *(f"{each}/nadir/metrics" for each in data.split(":"))]
    return any(any(Path(folder).glob("oa-*.xml")) for folder in folders if folder)


def has_only_hopper_or_later() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    majors = re.findall(r"^(\d+)\.", subprocess.run(query, capture_output=True, text=True).stdout, re.MULTILINE)
    return min(map(int, majors), default=0) >= 9


def system_facts(build: Path) -> dict[str, bool]:
    cache = (build / "CMakeCache.txt").read_text(encoding="utf-8")
    variables = dict(re.findall(r"^(\w+):\w+=(.*)", cache, re.MULTILINE))
    return {
        "windows": "MinGW" in variables.get("CMAKE_TOOLCHAIN_FILE", ""),
        "root": os.geteuid() == 0,
        "perf": allows_perf(),
        "set-gid": allows_set_gid(),
        "much-memory": memory_bytes() >= 5 << 30,
        "huge-cache": last_cache_bytes() > 512 << 20,
        "captures": (ROOT.parent / "shared/data/sysfs").is_dir(),
        "test-metric-sets": Path(variables.get("NADIR_METRIC_SETS", "/nowhere")).is_dir(),
        "genxml": Path(variables.get("NADIR_GENXML", "/nowhere")).is_dir(),
        "own-metric-sets": has_metric_sets(),
        "hopper": has_only_hopper_or_later(),
        "ptxas": shutil.which(variables.get("NADIR_PTXAS", "")) is not None,
    }


def device_facts(backend: str, machine: str | None) -> dict[str, bool]:
    """Of a back end's real device, or of an emulated machine."""
    backend = "intel" if machine else backend
    drivers = {link.resolve().name for link in Path("/sys/class/drm").glob("renderD*/device/driver")}
    return {
        **{name: name == backend for name in BACKENDS},
        "emulated": machine is not None,
        "i915": machine.endswith("i915") if machine else backend == "intel" and "i915" in drivers,
        "xe-lp": machine is not None and machine.startswith(("tgl", "dg1")),
        "before-xe-hpc": machine is not None and machine.startswith(("a380", "flex", "mtl", "arl")),
        "max1550x2": machine is not None and machine.startswith("max1550x2"),
    }


def skips_in(case: ElementTree.Element) -> list[str]:
    """The names of what a test of ctest's skipped. Its own name stands for what has none."""
    test, output = case.attrib["name"], case.findtext("system-out", "")
    if CUT_OUTPUT in output and case.attrib["status"] != "fail":
        sys.exit(f"ctest has cut the output of {test}; raise --test-output-size-passed")
    names = ["".join(groups) for groups in NAMED_SKIP.findall(output)]
    has_unnamed = UNNAMED_SKIP.search(output) or sum(map(int, UNITTEST_SKIPS.findall(output))) > len(names)
    has_not_run = case.attrib["status"] not in ("run", "fail")
    return [*names, test] if has_unnamed or (has_not_run and not names) else names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="what ctest --output-junit wrote into the build folder")
    parser.add_argument("--expected", type=Path, default=ROOT / "tests/expected_skips.txt")
    parser.add_argument("--backend", choices=BACKENDS, default="host", help="that of the first device")
    parser.add_argument("--machine", choices=EMULATED_MACHINES, help="the emulated machine that ctest ran on")
    arguments = parser.parse_args()

    system = system_facts(arguments.report.parent)
    allowances = read_allowances(arguments.expected, system.keys() | device_facts("host", None).keys())
    expected, unexpected = 0, []
    for case in ElementTree.parse(arguments.report).iter("testcase"):
        test = case.attrib["name"]
        for skip in skips_in(case):
            # A test that starts an emulated machine ends with its name.
            machine = next((name for name in EMULATED_MACHINES if test.endswith(f".{name}")), arguments.machine)
            backend = "nvidia" if test.startswith("Nvidia.OnStandIn.") else arguments.backend
            facts = system | device_facts(backend, machine)
            if any(allowance.covers(skip, test, facts) for allowance in allowances):
                expected += 1
            else:
                where = "" if skip == test else f" in {test}"
                unexpected.append(f"  {skip}{where}, with [{' '.join(name for name in facts if facts[name])}]")
    if unexpected:
        sys.exit("\n".join([f"These were skipped, and {arguments.expected} does not allow that here:", *unexpected]))
    print(f"{expected} skips, all of them expected on this machine")


if __name__ == "__main__":
    main()
