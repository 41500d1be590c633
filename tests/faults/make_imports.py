"""Makes SPIR-V in which built-in functions are imports, as Julia and LLVM's SPIR-V back end write it.

The Khronos translator would turn the calls into instructions. So each name starts with X while it runs.
"""

import re
import subprocess
import sys
from pathlib import Path

clang, translator, source, output = sys.argv[1:]


def run(*command, given=None):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


compiler = [clang, "-target", "spir64", "-Wno-override-module", "-emit-llvm", "-o", "-"]
text = run(*compiler, "-S", "-cl-std=CL2.0", "-O1" if source.endswith(".cl") else "-O0", source)
names = re.findall(rb"^declare .*@(_Z\w+|__to_\w+|printf|Xlvm[\w.]+)\(", text, re.MULTILINE)
assert names
for name in names:
    text = text.replace(b"@" + name + b"(", b"@X" + name[1:] + b"(")
extensions = "--spirv-ext=+SPV_INTEL_arbitrary_precision_integers,+SPV_KHR_bfloat16,+SPV_INTEL_bfloat16_arithmetic"
bitcode = run(*compiler, "-c", "-x", "ir", "-", given=text)
module = run(translator, extensions, "-o", "-", given=bitcode)
for name in names:
    module = module.replace(b"X" + name[1:] + b"\0", name.replace(b"Xlvm", b"llvm") + b"\0")
Path(output).write_bytes(module)
