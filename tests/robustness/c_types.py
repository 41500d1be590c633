"""The types of the Level Zero headers, for ctypes."""

import ctypes
import functools
import re

PLAIN = {"char": ctypes.c_char, "int": ctypes.c_int, "float": ctypes.c_float, "double": ctypes.c_double}
PLAIN |= {f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)}
PLAIN |= {"size_t": ctypes.c_size_t, "ze_bool_t": ctypes.c_uint8}


def bare(type_):
    return type_.removeprefix("const ").replace(" ", "")


class Types:
    def __init__(self, folder):
        text = "".join(header.read_text(encoding="utf-8") for header in sorted(folder.glob("ze*_api.h")))
        self.enums = set(re.findall(r"^typedef enum _(\w+)", text, re.M))
        self.enums |= set(re.findall(r"^typedef uint32_t (\w+_flags_t);", text, re.M))
        self.aliases = {new: old for old, new in re.findall(r"^typedef (\w+) (\w+);", text, re.M)}
        self.bodies = {
            name: (kind, body)
            for kind, name, body in re.findall(r"^typedef (struct|union) _(\w+)\n\{(.*?)^\}", text, re.M | re.S)
        }
        self.numbers = {
            name: int(number, 0)
            for name, number in re.findall(r"^(?:#define |    )(ZE\w+) +(?:= )?(0x\w+|\d+)\b", text, re.M)
        }
        self.of = functools.cache(self._make)

    def fields(self, structure):
        """Each one's type, name, length if it is an array, and comment."""
        body = self.bodies[structure][1] if structure in self.bodies else ""
        return [
            (bare(type_), *rest)
            for type_, *rest in re.findall(r"^    (\w[\w *]*?) (\w+)(?:\[(\w+)\])?; *(.*)", body, re.M)
        ]

    def is_handle(self, type_):
        return type_.endswith("_handle_t") and type_ not in self.bodies

    def _make(self, name):
        if name in PLAIN or name in self.enums:
            return PLAIN.get(name, ctypes.c_uint32)
        if name not in self.bodies:
            return self.of(self.aliases[name]) if name in self.aliases else ctypes.c_void_p
        fields = [
            (field, self.of(type_) * int(self.numbers.get(length, length)) if length else self.of(type_))
            for type_, field, length, _ in self.fields(name)
        ]
        return type(
            name, (ctypes.Union if self.bodies[name][0] == "union" else ctypes.Structure,), {"_fields_": fields}
        )
