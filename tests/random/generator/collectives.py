"""Barriers, the exchanges that they make safe, and the collectives of work-groups and sub-groups."""

from dataclasses import replace

from .expressions import condition, index, leaf, to_uint, typed, value
from .memory import if_owner, own_element
from .scope import Array, Level
from .statements import block, braces, statement
from .variables import update

LOCAL_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def _keep(scope, result, level):
    """Adds a result to a variable that is no more uniform than it is."""
    level = max(level, scope.level)
    variable = scope.pick([each for each in scope.variables if not each.is_constant and each.level >= level])
    return [update(scope, variable.name, variable.type, result)]


def _operand_type(scope):
    return scope.pick(["uint", "uint", "int"] + ["ulong", "long"] * scope.has("narrow"))


def _fold(scope, prefix, level, operations=("add", "add", "min", "max")):
    """A reduction, whose result is uniform at `level`, or a scan."""
    form, operation = scope.pick(["reduce", "reduce", "scan_inclusive", "scan_exclusive"]), scope.pick(operations)
    type = _operand_type(scope)
    if operation == "add" and not type.startswith("u"):
        type = f"u{type}"
    operand = f"({type})1" if scope.chance(0.15) else typed(scope, Level.ITEM, type)
    call = to_uint(f"{prefix}_{form}_{operation}({operand})", type)
    return _keep(scope, call, level if form == "reduce" else Level.ITEM)


def _predicate(scope):
    return f"({condition(scope)}) != 0"


def _vote(scope, prefix, level):
    return _keep(scope, f"({prefix}_{scope.pick(['any', 'all'])}({_predicate(scope)}) ? 5u : 9u)", level)


@statement(11, "work-groups")
def work_group_collective(scope):
    if scope.level != Level.GROUP or scope.plan.fills_local_pages:
        return None
    if scope.chance(0.6):
        return _fold(scope, "work_group", Level.GROUP)
    if scope.chance(0.4):
        return _vote(scope, "work_group", Level.GROUP)
    sizes = scope.plan.size if scope.plan.size[1] > 1 else scope.plan.size[:1]
    source = ", ".join(f"(size_t)({leaf(scope, Level.GROUP)} % {size})" for size in sizes)
    return _keep(scope, f"work_group_broadcast({value(scope, depth=1)}, {source})", Level.GROUP)


@statement(12, "sub-groups")
def sub_group_collective(scope):
    if scope.level > Level.SUB_GROUP or scope.plan.only_sub_group_barriers:
        return None
    if scope.chance(0.45):
        return _fold(scope, "sub_group", Level.SUB_GROUP)
    if scope.chance(0.2):
        return _vote(scope, "sub_group", Level.SUB_GROUP)
    type = _operand_type(scope)
    operand = typed(scope, Level.ITEM, type)
    if scope.chance(0.3):
        call = f"sub_group_broadcast({operand}, {leaf(scope, Level.SUB_GROUP)} % lanes)"
        return _keep(scope, to_uint(call, type), Level.SUB_GROUP)
    if scope.chance(0.4):
        return _keep(scope, to_uint(f"sub_group_shuffle({operand}, {value(scope, depth=1)} % lanes)", type), Level.ITEM)
    # A lane whose source does not exist gets an undefined value, which it must not use.
    name, exists = scope.pick([("xor", "(lane ^ by) < lanes"), ("up", "lane >= by"), ("down", "lane + by < lanes")])
    by = scope.pick([scope.between(1, 7), f"{leaf(scope, Level.SUB_GROUP)} % {scope.plan.lanes}"])
    lines = [
        f"const uint by = {by};",
        f"const {type} moved = sub_group_shuffle_{name}({operand}, by);",
        f"if ({exists}) {scope.accumulator()} += {to_uint('moved', type)};",
    ]
    return braces("", lines)


@statement(12, "non-uniform")
def non_uniform_operation(scope):
    if not scope.may_meet:
        return None
    if scope.chance(0.45):
        return _fold(scope, "sub_group_non_uniform", Level.ITEM, ("add", "add", "add", "min", "max", "xor", "or"))
    if scope.chance(0.15):
        return _vote(scope, "sub_group_non_uniform", Level.ITEM)
    ballot = f"sub_group_ballot({scope.pick(['1', _predicate(scope)])}).s0"
    calls = [ballot, ballot, f"sub_group_broadcast_first({value(scope, depth=1)})", "(sub_group_elect() ? 7u : 2u)"]
    return _keep(scope, scope.pick(calls), Level.ITEM)


@statement(2, "work-groups")
def lone_barrier(scope):
    return [LOCAL_BARRIER] if scope.level == Level.GROUP else None


def _without(arrays, array):
    return tuple(each for each in arrays if each != array)


@statement(14, "work-groups", "shared-arrays", nests=True)
def group_exchange(scope):
    """Between two barriers, everybody reads an array and nobody writes it."""
    if scope.level != Level.GROUP or not scope.owned:
        return None
    array = scope.pick(scope.owned)
    barrier = f"{scope.pick(['barrier', 'work_group_barrier'])}({array.fence()});"
    readable = (*scope.readable, Array(array.name, array.type, array.size))
    inner = scope.nested(owned=_without(scope.owned, array), readable=readable, exits=())
    other = scope.pick([f"({scope.plan.group_size - 1} - lid)", f"(lid + {leaf(scope, Level.GROUP)})", "(lid ^ 1)"])
    element = f"{array.name}[{array.start_of(f'{other} % {array.owners}')}]"
    return [
        *if_owner(scope, array, [f"{own_element(scope, array)} = {value(scope, depth=1)};"]),
        barrier,
        update(scope, scope.accumulator(), "uint", to_uint(element, array.type)),
        *block(inner, 0, 2),
        barrier,
    ]


@statement(5, "work-groups", "atomics")
def read_local_counters(scope):
    counters = next((each for each in scope.counters if each.space == "local"), None)
    if scope.level != Level.GROUP or counters is None:
        return None
    level = scope.pick([Level.GROUP, Level.ITEM])
    word = f"{counters.start}[{index(scope, level, counters.size)}]"
    return [LOCAL_BARRIER, *_keep(scope, word, level), LOCAL_BARRIER]


@statement(16, "sub-groups", "shared-arrays", nests=True)
def sub_group_exchange(scope):
    """Between two sub-group barriers, lanes read what other lanes of their sub-group own."""
    arrays = [array for array in scope.owned if array.owners == scope.plan.group_size]
    if scope.level > Level.SUB_GROUP or not arrays:
        return None
    array = scope.pick(arrays)
    barrier = f"sub_group_barrier({array.fence()});"
    write = f"{array.name}[{array.start_of('lid')}] = {value(scope, depth=1)};"
    element = f"{array.name}[{array.start_of('(lid - lane + source)')}]"
    read = update(scope, scope.accumulator(), "uint", to_uint(element, array.type))
    if scope.chance(0.5):
        # The same test on both sides invites an optimizer to copy the barrier into the branches.
        source = scope.pick(["0", f"{leaf(scope, Level.SUB_GROUP)} % lanes"])
        write, read = f"if (lane == source) {write}", f"if (lane != source) {read}"
    else:
        source = scope.pick([f"(lane ^ {scope.pick([1, 4, 16])}) % lanes", "lanes - 1 - lane", "(lane + b) % lanes"])
    inner = replace(scope.nested(), owned=_without(scope.owned, array), exits=())
    return braces("", [f"const uint source = {source};", write, barrier, read, *block(inner, 0, 1), barrier])
