"""ptxas accepts the PTX of every module that the build has made."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

compiler, ptxas, kernels = sys.argv[1:]
if not shutil.which(ptxas):
    print("ptxas is not installed")
    sys.exit(77)

# What the compiler is to refuse, with the words for it.
REFUSED = {r"(exchange|blocks)_(8|16)|threads": "requires sub-groups of", "unsupported": "not supported"}


def fault_of(module, folder):
    built = subprocess.run([compiler, "sm_90", "--print-ir"], input=module.read_bytes(), capture_output=True)
    log = built.stderr.decode(errors="replace")
    for pattern, words in REFUSED.items():
        if re.fullmatch(pattern, module.stem):
            return None if words in log else f"it was not refused: {log}"
    if built.returncode != 0:
        return log
    # A module with imports has no code until it is linked.
    if not built.stdout:
        return None
    # Each of its kernels stores, some through generic pointers.
    if module.stem == "types" and not all(b"\tst." in kernel for kernel in built.stdout.split(b".entry")[1:]):
        return "a kernel has lost its stores"
    (folder / "module.ptx").write_bytes(built.stdout)
    command = [ptxas, "-arch=sm_90", "-O0", "module.ptx"]
    assembled = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return assembled.stderr if assembled.returncode != 0 else None


modules = sorted(Path(kernels).glob("*.spv"))
assert modules
with tempfile.TemporaryDirectory() as folder:
    faults = [f"{module.name}: {fault[:600]}" for module in modules if (fault := fault_of(module, Path(folder)))]
sys.exit("\n".join(faults) or None)
