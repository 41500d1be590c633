"""The table of statement kinds, and blocks that are drawn from it.

A statement is a list of lines. It declares nothing outside its own braces, so a goto may jump over it.
"""

from collections.abc import Callable
from dataclasses import dataclass

DEEPEST = 4


@dataclass(frozen=True)
class Kind:
    write: Callable
    weight: float
    features: tuple[str, ...]
    nests: bool


KINDS = {}


def statement(weight, *features, nests=False):
    """Registers a function that takes a Scope, and gives lines, or None where its statement may not stand."""

    def register(write):
        KINDS[write.__name__] = Kind(write, weight, features, nests)
        return write

    return register


def draw_weights(random, features):
    """Each kernel favours a few kinds, so that rare ones also meet each other."""
    return {
        name: kind.weight * random.choice([0.3, 1, 1, 4])
        for name, kind in sorted(KINDS.items())
        if features.issuperset(kind.features)
    }


def any_statement(scope):
    plan = scope.plan
    plan.statements_left -= 1
    may_nest = plan.statements_left > 0 and scope.depth < DEEPEST
    names = [name for name in plan.weights if may_nest or not KINDS[name].nests]
    weights = [plan.weights[name] for name in names]
    while True:
        if lines := KINDS[plan.random.choices(names, weights)[0]].write(scope):
            return lines


def block(scope, least=1, most=3):
    lines = []
    for number in range(scope.between(least, most)):
        if number < least or scope.plan.statements_left > 0:
            lines += any_statement(scope)
    return lines


def braces(head, lines, tail=""):
    return [f"{head} {{".lstrip(), *(f"    {line}" for line in lines), f"}} {tail}".rstrip()]
