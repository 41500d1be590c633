"""Fails if a file of the driver includes one that its layer may not use (docs/architecture.md)."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

BELOW_CORE = ("base/", "os_interface/", "backend/", "common/")
# For each layer, what it may include beside itself. A file is in the first layer that its path starts with.
MAY_INCLUDE = {
    "base/": (),
    "os_interface/": ("base/",),
    "backend/": ("base/", "os_interface/"),
    "common/": ("base/", "os_interface/", "backend/"),
    "compiler/helper/": (*BELOW_CORE, "compiler/"),
    "compiler/": BELOW_CORE,
    "profiler/": ("base/", "os_interface/"),
    "opencl/": ("base/", "os_interface/", "compiler/", "profiler/records.h"),
    "cli/": (*BELOW_CORE, "compiler/", "opencl/cl.h", "profiler/records.h"),
    "devices/registry.cpp": (*BELOW_CORE, "devices/"),
    "core/": (*BELOW_CORE, "entry_points.h"),
    "sysman/": (*BELOW_CORE, "entry_points.h", "core/"),
    "tools/": (*BELOW_CORE, "entry_points.h", "core/"),
    "api/": (*BELOW_CORE, "entry_points.h", "core/", "sysman/", "tools/"),
}


def layer_of(path: str) -> tuple[str, tuple[str, ...]]:
    if device := re.match(r"devices/\w+/", path):
        return device[0], (*BELOW_CORE, "compiler/")
    for layer, others in MAY_INCLUDE.items():
        if path.startswith(layer):
            return layer, others
    sys.exit(f"{path} is in no layer; add its folder to {Path(__file__).name}")


def fault(path: str, included: str) -> str | None:
    layer, others = layer_of(path)
    in_helper = layer == "compiler/helper/"
    if included.startswith(("llvm/", "compiler/helper/")) and not in_helper:
        return "only the compiler helper may use LLVM"
    for system in ("linux", "windows"):
        is_its_header = f"/{system}/" in included or included == f"{system}.h"
        # The command is for Linux alone.
        is_own = path.startswith("cli/") and included.startswith("cli/")
        if is_its_header and f"/{system}/" not in path and not in_helper and not is_own:
            return f"only a file in a {system}/ folder may use that system's interfaces"
    is_ours = included == "entry_points.h" or (ROOT / "source" / included).exists() or (ROOT / included).exists()
    if ".." in included or (is_ours and not included.startswith((layer, *others))):
        return f"{layer} may use only itself and {', '.join(others) or 'nothing else'}"
    return None


def faults() -> Iterator[str]:
    for file in sorted([*(ROOT / "source").rglob("*"), *(ROOT / "os_interface").rglob("*")]):
        if file.suffix in (".h", ".cpp"):
            name = file.relative_to(ROOT).as_posix()
            code = file.read_text(encoding="utf-8")
            if re.search(r"^# *(el)?if.*(WIN32|WIN64|MINGW|linux)", code, re.M):
                yield f"{name} asks which system it is built for; that belongs in a linux/ or windows/ folder"
            for included in re.findall(r'^#include ["<](.+?)[">]', code, re.M):
                if reason := fault(name.removeprefix("source/"), included):
                    yield f"{name} includes {included}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
