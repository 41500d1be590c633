"""Reads the Level Zero headers: functions, their documented checks, and the DDI tables."""

import re
from dataclasses import dataclass
from pathlib import Path

APIS = ("ze", "zet", "zes", "zer")


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    note: str  # the first line of its comment, which starts with its attributes

    @property
    def optional(self) -> bool:
        return "[optional]" in self.note

    @property
    def is_array(self) -> bool:
        return "[range" in self.note

    @property
    def length(self) -> str | None:
        """Of an array: the parameter that gives it, after a star if that is a pointer."""
        match = re.search(r"\[range\(0, *(\*?\w+)\)\]", self.note)
        return match[1] if match else None


@dataclass(frozen=True)
class Check:
    """A condition in the specification's own notation, and the error that it calls for."""

    condition: str
    code: str


@dataclass(frozen=True)
class Function:
    name: str
    returns: str
    parameters: tuple[Parameter, ...]
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Table:
    name: str  # ze_command_list, for ze_command_list_dditable_t
    member: str  # its name in ze_dditable_driver_t
    getter: str
    functions: tuple[Function, ...]


def _parameters(text: str) -> tuple[Parameter, ...]:
    return tuple(Parameter(*found) for found in re.findall(r"^    (\S.*?) (\w+),? *///< (.*)", text, re.M))


def _checks(comment: str) -> tuple[Check, ...]:
    checks = []
    code = ""
    for line in comment.splitlines():
        if match := re.fullmatch(r"/// +- ::(ZE_RESULT_\w+)", line):
            code = match[1]
        elif match := re.fullmatch(r"/// +\+ `([^`]+)`", line):
            checks.append(Check(match[1], code))
    return tuple(checks)


def read_functions(header: str) -> dict[str, Function]:
    pattern = r"^((?:///.*\n)+)ZE_APIEXPORT (\w+) ZE_APICALL\n(\w+)\(\n((?:.*\n)*?)    \);"
    return {
        name: Function(name, returns, _parameters(parameters), _checks(comment))
        for comment, returns, name, parameters in re.findall(pattern, header, re.M)
    }


def read_intel_functions(path: Path) -> tuple[Function, ...]:
    """Those of our own header of Intel's extensions. Handles, and pointers that are not optional, must not be null."""
    functions = []
    for name, text in re.findall(r"^ze_result_t ZE_APICALL (\w+)\(([^)]*)\);", path.read_text(encoding="utf-8"), re.M):
        parameters, checks = [], []
        for optional, base, stars, word, brackets in re.findall(
            r"(NADIR_OPTIONAL\s+)?((?:const )?\w+)\s+(\**)(\w+)(\[\])?(?:,|$)", text
        ):
            note = "[optional]" * bool(optional) + "[range]" * bool(brackets)
            parameters.append(Parameter(base + stars + "*" * bool(brackets), word, note))
            if (stars or brackets) and not optional:
                checks.append(Check(f"nullptr == {word}", "ZE_RESULT_ERROR_INVALID_NULL_POINTER"))
        functions.append(Function(name, "ze_result_t", tuple(parameters), tuple(checks)))
    return tuple(functions)


def read_tables(include_dir: Path, api: str) -> list[Table]:
    functions = read_functions((include_dir / f"{api}_api.h").read_text(encoding="utf-8"))
    ddi = (include_dir / f"{api}_ddi.h").read_text(encoding="utf-8")
    by_pointer = {
        pointer: functions[name]
        for name, pointer in re.findall(r"Function-pointer for (\w+) *\ntypedef .*\*(\w+)\)", ddi)
        if name in functions
    }
    getters = {
        table: getter for getter, table in re.findall(r"^(\w+ProcAddrTable)\(\n.*\n +(\w+)_dditable_t\*", ddi, re.M)
    }
    bodies = dict(re.findall(r"typedef struct _(\w+)_dditable_t\n\{([^}]*)\}", ddi))
    return [
        Table(name, member, getters[name], tuple(by_pointer[p] for p in re.findall(r"(\w+) +pfn", bodies[name])))
        for name, member in re.findall(r"^    (\w+)_dditable_t \* +(\w+);", ddi, re.M)
    ]


def read_table_lengths(path: Path) -> dict[str, list[tuple[int, int]]]:
    """For each table, (minor API version, entries) pairs in rising order of version."""
    lengths = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if words := line.partition("#")[0].split():
            pairs = (word.split(":") for word in words[1:])
            lengths[words[0]] = [(int(version), int(length)) for version, length in pairs]
    return lengths
