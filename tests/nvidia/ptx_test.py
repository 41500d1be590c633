"""ptxas accepts the PTX of every module that the build has made."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

nadir, kernels, ptxas = sys.argv[1:]
if not shutil.which(ptxas):
    print("ptxas is not installed")
    sys.exit(77)

# What the compiler is to refuse, with the words for it.
REFUSED = {r"(exchange|blocks)_(8|16)|threads": "requires sub-groups of", "unsupported": "not supported"}
REFUSED |= {r"\w+_private": "more private memory", "too_local": "more local memory"}
EXPORTERS = {"importer": ["exporter", "third"], "exporter": ["third"], "pointers": ["pointer_targets"]}
EXPORTERS |= {"caller": ["third"]}


def fault_of_direct_entries(ptx: str) -> str | None:
    """A read or a write of an image argument is one instruction there, with no branch or call."""
    entries = re.findall(r"\.entry ((sample|pick|read|write)_\w+_direct)\((.*?)\n}\n", ptx, re.DOTALL)
    for name, verb, body in entries:
        if body.count("sust.p." if verb == "write" else "tex.") != 1 or re.search(r"\b(bra|call)\b", body):
            return f"{name} is not direct"
    return None if entries else "it has no direct entries"


def fault_of(module, target, folder):
    inputs = [module, *(module.with_stem(name) for name in EXPORTERS.get(module.stem, []))]
    output = folder / "module.ptx"
    built = subprocess.run(
        [nadir, "compile", "--target", target, *inputs, "-o", output], capture_output=True, text=True
    )
    for pattern, words in REFUSED.items():
        if re.fullmatch(pattern, module.stem):
            return None if words in built.stderr else f"it was not refused: {built.stderr}"
    if built.returncode != 0:
        return built.stderr
    # Each of its kernels stores, some through generic pointers.
    if module.stem == "types" and not all("\tst." in kernel for kernel in output.read_text().split(".entry")[1:]):
        return "a kernel has lost its stores"
    if module.stem.startswith("texels") and (fault := fault_of_direct_entries(output.read_text())):
        return fault
    if module.stem == "bindless" and not re.search(r"\.entry negate_\w+_direct", output.read_text()):
        return "bindless images among the arguments give no direct entry"
    # CUDA 13 assembles for nothing older than Turing.
    command = [ptxas, f"-arch={max(target, 'sm_75')}", "-O0", output]
    assembled = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return assembled.stderr if assembled.returncode != 0 else None


jobs = [(module, "sm_90") for module in sorted(Path(kernels).glob("*.spv"))]
assert jobs
jobs += [
    (Path(kernels, f"{name}.spv"), target) for name in ("atomics", "suite", "types") for target in ("sm_70", "sm_80")
]
jobs += [(module, "sm_90") for module in sorted(Path(kernels, "images").glob("*.spv"))]
with tempfile.TemporaryDirectory() as folder:
    faults = [f"{job[0].name} for {job[1]}: {fault[:600]}" for job in jobs if (fault := fault_of(*job, Path(folder)))]
sys.exit("\n".join(faults) or None)
