"""Turns a kernel's OpenCL C into the C++ that the oracle runs. It counts on one statement in each line."""

import re

from kernel import block_end

VECTOR_LITERAL = re.compile(r"\((u?(?:char|short|int|long)\d+)\)\(")
ELEMENT = re.compile(r"\.s([0-9a-f])\b")
SWIZZLE = re.compile(r"\.s([0-9a-f]{2,})\b")
LOCAL_VARIABLE = re.compile(r"^\s*local (\w+ (\w+)(?:\[\d+\])?);")
FUNCTION = re.compile(r"^(?!typedef|\s).*?\b([fk]\d\w*)\(.*\{$")
LOOP = re.compile(r"^\s*(for|while|do)\b.*\{$")
MAY_WAIT = re.compile(r"barrier\(|\b(work|sub)_group_|\b(f\d\w*|callee)\(")
NON_UNIFORM = r"sub_group_(non_uniform|ballot|elect|broadcast_first)"


def _loops_with_meetings(lines):
    """Maps the first line of each loop that may reach a non-uniform operation to its last."""
    meets, loops = NON_UNIFORM, {}
    for number, line in enumerate(lines):
        function = FUNCTION.match(line)
        if function or LOOP.match(line):
            end = block_end(lines, number)
            if not re.search(meets, "\n".join(lines[number:end])):
                continue
            if function:
                meets += rf"|\b{function[1]}\b"
            else:
                loops[number] = end
    return loops


def as_cpp(kernel):
    loops, lines = _loops_with_meetings(kernel.lines), []
    for number, line in enumerate(kernel.lines):
        if line.startswith("#pragma"):
            continue
        if FUNCTION.match(line):
            line += " const oracle::Call call;"
        elif number in loops:
            line += f" const oracle::Round round{{{loops[number]}}};"
        elif line.startswith(" ") and MAY_WAIT.search(line):
            line = f"oracleAt({number}); {line}"
        line = LOCAL_VARIABLE.sub(r"static \1; oracleDeclareLocal(&\2, sizeof \2);", line)
        line = VECTOR_LITERAL.sub(r"\1::of(", line)
        lines.append(SWIZZLE.sub(r".swizzle(0x\1)", ELEMENT.sub(r"[0x\1]", line)))
    return "\n".join([*lines, ""])
