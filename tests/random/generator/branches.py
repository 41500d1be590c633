"""Ifs, switches, early exits and forward jumps."""

from dataclasses import replace

from .expressions import condition, hashed, value
from .statements import block, braces, statement
from .variables import assignment


@statement(7, nests=True)
def if_else(scope):
    level = scope.pick_level()
    lines = braces(f"if ({condition(scope, level)})", block(scope.nested(level)))
    if scope.chance(0.4):
        lines += braces("else", block(scope.nested(level), 1, 2))
    return lines


@statement(3, "switches", nests=True)
def switch(scope):
    level, count = scope.pick_level(), scope.between(3, 7)
    inner = scope.nested(level).without_exits("break")
    labels = [f"case {number}:" for number in scope.plan.random.sample(range(count), scope.between(2, min(count, 4)))]
    if scope.chance(0.6):
        labels[scope.between(0, len(labels) - 1)] = "default:"
    lines = []
    for label in labels:
        lines += braces(label, block(inner, 1, 1) + ["break;"] * scope.chance(0.7))
    is_hashed = scope.hides_conditions or scope.chance(0.5)
    selector = hashed(scope, level, count) if is_hashed else f"{value(scope, level, 1)} % {count}"
    return braces(f"switch ({selector})", lines)


@statement(5)
def early_exit(scope):
    ways = [way for way in scope.exits if way.level >= scope.level and (scope.depth > 0 or scope.chance(0.3))]
    if not ways:
        return None
    way = scope.pick(ways)
    test = f"{hashed(scope, way.level, scope.between(3, 9))} == 0"
    if way.kind != "return" and scope.chance(0.5):
        test = condition(scope, way.level)
    before = assignment(replace(scope, level=way.level)) if scope.chance(0.4) else []
    return braces(f"if ({test})", [*before, way.text])


@statement(2, "gotos", nests=True)
def forward_jump(scope):
    """The label is a way out of any number of loops."""
    label = scope.plan.name("done")
    inner = scope.nested(scope.pick_level()).with_exit("goto", f"goto {label};")
    jump = f"if ({condition(scope, inner.level)}) goto {label};"
    return [*braces("", [*block(inner, 1, 2), jump, *block(inner, 1, 1)]), f"{label}:;"]
