"""Without a GPU: ptxas accepts each module, which then needs no function from outside, and one does not spill."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

nadir, modules, ptxas = sys.argv[1:]
if not shutil.which(ptxas):
    print("ptxas is not installed")
    sys.exit(77)

REFUSED = {
    "cut_switch": "only 32 bits",
    "double_forces": "requires sub-groups of",
    "esimd": "ESIMD",
    "imported_foreign_intrinsic": "llvm.nvvm.ex2.approx.f",
    "variable_recursion": "recursive",
    "wide_atomic": "atomic",
}


def fault_of(module, target, folder):
    name = module.stem.removeprefix("fault_")
    output = folder / "module.ptx"
    built = subprocess.run([nadir, "compile", "-t", target, module, "-o", output], capture_output=True, text=True)
    if name in REFUSED:
        return None if built.returncode != 0 and REFUSED[name] in built.stderr else f"not refused: {built.stderr}"
    if built.returncode != 0:
        return built.stderr
    level = "-O3" if name == "many_registers" else "-O0"
    # CUDA 13 assembles for nothing older than Turing.
    command = [ptxas, f"-arch={max(target, 'sm_75')}", "-v", level, output]
    assembled = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    spills = name == "many_registers" and " 0 bytes spill stores" not in assembled.stderr
    return assembled.stderr if assembled.returncode != 0 or spills else None


jobs = [(module, "sm_90") for module in sorted(Path(modules).glob("*.spv"))]
assert jobs
jobs.append((Path(modules, "fault_bfloat16.spv"), "sm_70"))
with tempfile.TemporaryDirectory() as folder:
    faults = [f"{job[0].name} for {job[1]}: {fault[:600]}" for job in jobs if (fault := fault_of(*job, Path(folder)))]
sys.exit("\n".join(faults) or None)
