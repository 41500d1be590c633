"""Writes a show() for each structure and a nameOf() for each enumeration, so that no member goes uncompared.

Usage: printers.py OUTPUT HEADER...
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path


def enumeration(name: str, body: str) -> Iterator[str]:
    constants = [constant for constant in re.findall(r"(\w+) =", body) if not constant.endswith("FORCE_UINT32")]
    prefix = os.path.commonprefix(constants).rfind("_") + 1
    yield f"inline std::string nameOf({name} value) {{"
    for constant in constants:
        yield f'    if (value == {constant}) return "{constant[prefix:]}";'
    yield "    return std::to_string(value);\n}"


def structure(name: str, body: str) -> Iterator[str]:
    yield f"inline void show([[maybe_unused]] const Key &key, [[maybe_unused]] const {name} &value) {{"
    for member in re.findall(r"^ +\w+ (\w+)(?:\[\w+\])?;", body, re.M):
        if member != "stype":
            yield f'    show(key / "{member}", value.{member});'
    yield "}"


def main() -> None:
    output, *headers = map(Path, sys.argv[1:])
    text = re.sub(r"//.*", "", "".join(header.read_text(encoding="utf-8") for header in headers))
    lines: list[str] = []
    for kind, name, body in re.findall(r"typedef (enum|struct) _(\w+)\s*\{(.*?)\}", text, re.S):
        if kind == "enum":
            lines += enumeration(name, body)
        else:
            lines += structure(name, body)
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
