"""Shrinks a kernel while it fails in the same way. The oracle rejects each step that makes it ill-defined."""

import re
from dataclasses import replace

from kernel import block_end
from verdicts import judge


def _without_statement(lines, start):
    """Leaves out a line or a block, and then only the braces of a block."""
    if lines[start].lstrip().startswith(("}", "kernel", "__attribute__((intel_reqd", "return")):
        return
    end = block_end(lines, start)
    yield lines[:start] + lines[end + 1 :]
    if end > start and lines[start].startswith(" "):
        yield lines[:start] + tuple(line[4:] for line in lines[start + 1 : end]) + lines[end + 1 :]


def _with_shorter_sum(lines, number):
    """Leaves all but one variable out of the sum that ends a function."""
    if match := re.fullmatch(r"(.*(?:return|=)) (v0 \* 1u \+ [^;]*)(;.*)", lines[number]):
        for term in ["v0 + v1 + v2", *match[2].split(" + ")]:
            yield (*lines[:number], f"{match[1]} {term}{match[3]}", *lines[number + 1 :])


def _with_simpler_operand(lines, number):
    if match := re.fullmatch(r"(\s+(?:\w+ )?[\w.]+ [-+^]?=) (?!(?:g|b|1);)[^;]*;", lines[number]):
        for operand in ("g", "b"):
            yield (*lines[:number], f"{match[1]} {operand};", *lines[number + 1 :])


def reduce(tools, kernel, mode):
    def symptom(candidate):
        (failure,) = judge(tools, [candidate], mode, is_strict=True, settles_blame=False)
        return failure and failure.kind

    def fails(candidate):
        return symptom(candidate) == first_symptom

    first_symptom = symptom(kernel)
    for changes in ({"groups_x": 1, "groups_y": 1}, {"is_indirect": 0}):
        candidate = replace(kernel, launch=replace(kernel.launch, **changes))
        kernel = candidate if candidate != kernel and fails(candidate) else kernel
    for step in (_without_statement, _with_shorter_sum, _with_simpler_operand, _without_statement):
        # From the end, so that a variable's uses go before its declaration.
        for number in reversed(range(len(kernel.lines))):
            candidates = (replace(kernel, lines=lines) for lines in step(kernel.lines, number))
            kernel = next(filter(fails, candidates), kernel)
    return kernel
