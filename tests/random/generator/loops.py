"""Loops of every shape. Each has a counter that its body cannot change, so each ends."""

from dataclasses import replace

from .atomics import TASK_COUNTERS
from .collectives import LOCAL_BARRIER, non_uniform_operation
from .expressions import condition, hashed, odd
from .scope import BITS, Level
from .statements import block, braces, statement


class Loop:
    """What all shapes share: a number of rounds that is uniform at some level, and the scope of the body."""

    def __init__(self, scope, level, type="uint", is_structured=True):
        most = scope.between(2, 5)
        self.type = type
        self.counter = scope.plan.name("i")
        self.count = hashed(scope, level, most + 1) if scope.chance(0.8) else str(most)
        body = scope.nested(level, rounds=scope.rounds * (most + 1)).without_exits("break", "continue")
        body = body.with_constant(self.counter, type, body.level)
        is_anchored = is_structured and scope.may_meet and scope.plan.is_optimized and scope.chance(0.7)
        may_meet = is_anchored or (is_structured and scope.may_meet and not scope.plan.is_optimized)
        self.body = replace(body, may_meet=may_meet, hides_conditions=scope.hides_conditions or is_anchored)
        self.anchor = non_uniform_operation(self.body) if is_anchored else []

    def breaking(self):
        return self.body.with_exit("break", "break;")

    def continuing(self):
        return self.breaking().with_exit("continue", "continue;")


def _has_room(scope):
    return scope.rounds * 4 <= scope.plan.most_rounds


@statement(7, nests=True)
def counted_loop(scope):
    if not _has_room(scope):
        return None
    loop = Loop(scope, scope.pick_level(), scope.pick_type())
    type, i, count = loop.type, loop.counter, loop.count
    heads = [
        f"for ({type} {i} = 0, end = {count}; {i} < end; {i}++)",
        f"for ({type} {i} = {count}; {i} > 0; {i}--)",
        f"for ({type} {i} = {count}; {i}-- != 0;)",
    ]
    if not type.startswith("u"):
        heads.append(f"for ({type} {i} = {count} * 3; {i} >= 0; {i} -= 3)")
    if type not in ("int", "long"):
        first = (1 << BITS[type] - (not type.startswith("u"))) - 2
        heads.append(f"for ({type} {i} = {first}ul, end = {first}ul + {count}; {i} != end; {i}++)")
    return braces(scope.pick(heads), loop.anchor + block(loop.continuing()))


@statement(1.5)
def rejection_loop(scope):
    """Lanes leave after different numbers of rounds. The generator has a full period, so each does leave."""
    x = scope.accumulator()
    step, test = f"{x} = {x} * 1664525u + 1013904223u;", f"{x} >> {scope.pick([30, 31])}"
    return [scope.pick([f"do {step} while ({test});"] * 2 + [f"while ({test}) {step}"])]


def _maybe_rejection_loop(scope):
    """At either end of a body, an inner loop can come to share the outer one's header or back edge."""
    return rejection_loop(scope) if scope.chance(0.5) else []


@statement(3, nests=True)
def do_while_loop(scope):
    if not _has_room(scope):
        return None
    loop = Loop(scope, scope.pick_level(), scope.pick_type())
    body = loop.anchor + _maybe_rejection_loop(scope) + block(loop.continuing()) + _maybe_rejection_loop(scope)
    start = f"{loop.type} {loop.counter} = {loop.count};"
    return braces("", [start, *braces("do", body, f"while ({loop.counter}-- != 0);")])


def _endless(scope, lines):
    return braces(*scope.pick([("for (;;)", lines), ("while (true)", lines), ("do", lines, "while (true);")]))


@statement(3, nests=True)
def endless_loop(scope):
    if not _has_room(scope):
        return None
    loop = Loop(scope, scope.pick_level())
    body = [
        *loop.anchor,
        *_maybe_rejection_loop(scope),
        *block(loop.breaking(), 0, 2),
        f"if ({loop.counter}-- == 0) break;",
        *block(loop.continuing(), 0, 2),
    ]
    return braces("", [f"uint {loop.counter} = {loop.count};", *_endless(scope, body)])


@statement(4, "gotos", nests=True)
def goto_loop(scope):
    """All but the first shape have two entries, which makes them irreducible."""
    if not _has_room(scope):
        return None
    level = scope.pick_level()
    loop = Loop(scope, level, is_structured=False)
    i, top, middle = loop.counter, scope.plan.name("top"), scope.plan.name("middle")
    first, second = braces("", block(loop.body, 1, 2)), braces("", block(loop.body, 1, 1))
    enter, repeat = f"if ({condition(scope, level)}) goto {middle};", f"if ({i}-- != 0) goto {top};"
    either = f"if ({i}-- != 0) {{ if ({condition(loop.body, level)}) goto {top}; goto {middle}; }}"
    shapes = [
        [f"{top}:;", *first, *second, repeat],
        [enter, f"{top}:;", *first, f"{middle}:;", *second, scope.pick([repeat, either])],
        [enter, *braces(f"while ({i}-- != 0)", [*first, f"{middle}:;", *second])],
    ]
    return braces("", [f"uint {i} = {loop.count};", *scope.pick(shapes)])


def _may_lead(scope):
    return scope.is_kernel and scope.level == Level.GROUP and _has_room(scope) and not scope.plan.fills_local_pages


def _local_word(scope):
    name = scope.plan.name("cell")
    scope.plan.local_declarations.append(f"local uint {name};")
    return name


@statement(5, "work-groups", "leaders", nests=True)
def leader_loop(scope):
    """One work-item counts the rounds in local memory, so the loop's header holds nothing else."""
    if not _may_lead(scope):
        return None
    loop, cell = Loop(scope, Level.GROUP, is_structured=not scope.plan.is_optimized), _local_word(scope)
    leader = f"if (lid == {scope.pick([0, 0, scope.plan.group_size - 1])})"
    alone = replace(scope.nested(Level.ITEM), exits=(), may_meet=False, rounds=loop.body.rounds)
    count = braces(leader, [f"{cell}--;", *block(alone, 0, 1)])
    test = [LOCAL_BARRIER, f"const uint {loop.counter} = {cell};", f"if ({loop.counter} == 0) break;"]
    rest = [*block(loop.breaking(), 1, 2), LOCAL_BARRIER]
    if scope.chance(0.6):
        body = [*count, *test, *rest, *braces(leader, block(alone, 1, 1))]
    else:
        body = [*rejection_loop(scope), *test, *rest, *count]
    return [LOCAL_BARRIER, f"{leader} {cell} = {loop.count} + 1;", *_endless(scope, body)]


@statement(3, "work-groups", "leaders", "atomics")
def task_loop(scope):
    """Groups take tasks from a global counter. Nothing that outlasts a task depends on which group took it."""
    plan = scope.plan
    if not _may_lead(scope) or scope.rounds > 1 or plan.task_counters == TASK_COUNTERS:
        return None
    counter, task, total = plan.task_counters, _local_word(scope), _local_word(scope)
    plan.task_counters += 1
    share = f"in[(task * {plan.group_size} + lid) % {plan.in_words}]"
    sums = next(each for each in scope.counters if each.operation == "xor" and each.space == "global")
    body = [
        f"if (lid == 0) {{ {task} = atomic_inc(totals + {counter}); {total} = 0; }}",
        LOCAL_BARRIER,
        f"const uint task = {task};",
        f"if (task >= {scope.between(1, 20)}) break;",
        f"atomic_add(&{total}, {scope.pick([share, f'work_group_scan_inclusive_add({share})'])});",
        LOCAL_BARRIER,
        f"if (lid == 0) atomic_xor({sums.start} + task % {sums.size}, {total} * {odd(scope)});",
    ]
    return _endless(scope, body)
