"""Writes the emulated gdi32.dll's list of exports: its own functions, and Wine's for the rest."""

import re
import subprocess
import sys
from pathlib import Path

output, objdump, wine_gdi, entry_points = sys.argv[1:]
own = ["emulatedMachine", *re.findall(r"^uint32_t (D3DKMT\w+)\(", Path(entry_points).read_text(encoding="utf-8"), re.M)]
dump = subprocess.run([objdump, "-p", wine_gdi], check=True, capture_output=True, text=True).stdout
names = re.findall(r"^\t\[ *\d+\] (\w+)$", dump.partition("[Ordinal/Name Pointer] Table")[2], re.M)
forwarded = [f"{name} = winegdi.{name}" for name in names if name not in own]
Path(output).write_text("\n".join(["EXPORTS", *own, *forwarded, ""]), encoding="utf-8")
