"""A whole kernel: its features, its launch, its memory, and the code before and after its statements."""

import random
from dataclasses import replace

from kernel import Kernel, Launch

# Importing a module registers its kinds of statement.
from . import branches, calls, loops, patterns  # noqa: F401
from .atomics import GLOBAL_COUNTERS, OPERATIONS, TOTALS_WORDS
from .collectives import LOCAL_BARRIER
from .expressions import odd, to_uint
from .memory import if_owner, plan_shared_array
from .scope import BITS, FEATURES, Array, Counters, Level, Plan, Scope
from .statements import any_statement, braces, draw_weights
from .variables import declare_ids, declare_variables, define_record, digest, fold_arrays

SMALL_SIZES = [(1, 1), (3, 1), (7, 1), (16, 1), (5, 3), (3, 5), (2, 9), (8, 4)]
LARGE_SIZES = [(21, 1), (32, 1), (33, 1), (48, 1), (64, 1), (64, 1), (100, 1), (128, 1), (256, 1)]
LARGE_SIZES += [(7, 3), (16, 2), (8, 8), (13, 5), (32, 2), (64, 2)]
# How likely a kernel is to have a feature. Kernels with few features take the compiler's shortcuts.
USUAL_ODDS = 0.55
ODDS = {"shared-arrays": 0.75, "narrow": 0.7, "saturation": 0.15, "doubles": 0.3, "indirect": 0.12, "vectors": 0.4}
ODDS |= {"structs": 0.3, "implied-size": 0.25, "recursion": 0.4, "function-pointers": 0.4, "work-groups": 0.5}
ODDS |= {"leaders": 0.8, "local-arrays": 0.8}
PRAGMAS = ("cl_khr_subgroups", "cl_khr_int64_base_atomics", "__cl_clang_function_pointers")


def _draw_plan(seed, left_out, sub_group_sizes, implied_size):
    draw = random.Random(seed)
    features = {name for name in FEATURES if draw.random() < ODDS.get(name, USUAL_ODDS)} - set(left_out)
    only_sub_group_barriers = draw.random() < 0.5 and features >= {"sub-groups", "implied-size", "shared-arrays"}
    if "sub-groups" not in features or only_sub_group_barriers:
        features.discard("non-uniform")
    # random() takes as much from the stream whatever the device's sizes are, so a seed keeps its shape everywhere.
    lanes = sub_group_sizes[int(draw.random() * len(sub_group_sizes))]
    size = draw.choice(SMALL_SIZES + LARGE_SIZES * 2)
    groups = (draw.randint(1, 4), draw.choice([1, 1, 2]))
    has_many_groups = draw.random() < 0.15
    if has_many_groups:
        size, rows = draw.choice(SMALL_SIZES), draw.choice([1, 1, 3, 4])
        groups = (1024 // (size[0] * size[1] * rows) + draw.randint(1, 5), rows)
    may_fill_pages = features >= {"work-groups", "shared-arrays", "private-arrays"} and size in LARGE_SIZES
    fills_local_pages = draw.random() < 0.4 and may_fill_pages
    weights = draw_weights(draw, features)
    if fills_local_pages:
        weights["swap_into_private"] = 25
    return Plan(
        random=draw,
        seed=seed,
        features=frozenset(features),
        is_optimized=draw.random() < 0.5,
        size=size,
        groups=groups,
        lanes=implied_size if "implied-size" in features else lanes,
        only_sub_group_barriers=only_sub_group_barriers,
        fills_local_pages=fills_local_pages,
        in_words=draw.choice([1024, 1024, 2048, draw.randint(257, 1500), draw.randint(257, 1500)]),
        b=draw.getrandbits(32),
        statements_left=draw.choice([3, 6, 10, 14, 20, 28, 40]),
        most_rounds=30 if has_many_groups else 120,
        weights=weights,
    )


def _fill_local(scope, array):
    """Without work-group barriers, a work-item may touch only its own elements."""
    if scope.has("work-groups"):
        step = scope.plan.group_size
        return [f"for (uint i = lid; i < {array.size}; i += {step}) {array.name}[i] = i * {odd(scope)} + b;"]
    fill = f"for (uint i = 0; i < {array.width}; i++) {array.name}[{array.start_of('lid')} + i] = v1 + i;"
    return if_owner(scope, array, [fill])


def _fold_local(scope, array):
    if scope.has("work-groups"):
        head, position = f"for (uint i = lid; i < {array.size}; i += {scope.plan.group_size})", "i"
    else:
        head, position = f"for (uint i = 0; i < {array.width}; i++)", f"{array.start_of('lid')} + i"
    lines = [f"{head} v1 = v1 * 33 + {to_uint(f'{array.name}[{position}]', array.type)};"]
    return lines if scope.has("work-groups") else if_owner(scope, array, lines)


class Memory:
    """The arrays that a kernel's work-items share."""

    def __init__(self, scope):
        plan = scope.plan
        is_wanted = scope.has("shared-arrays")
        has_local = plan.fills_local_pages or scope.chance(0.8 if scope.has("work-groups") else 0.5)
        self.local = plan_shared_array(scope, "local") if is_wanted and has_local else None
        self.part = plan_shared_array(scope, "global") if is_wanted and (not has_local or scope.chance(0.3)) else None
        self.is_argument = self.local is not None and not scope.has("local-arrays")
        self.locals = [self.local] if self.local else []
        self.counters = GLOBAL_COUNTERS
        if plan.features >= {"atomics", "work-groups", "local-arrays"} and not plan.fills_local_pages:
            tally = Array("tally", "uint", scope.pick([1, 3, 8, 37]))
            self.counters += (Counters(tally.name, tally.size, "local", scope.pick(OPERATIONS + ("add",) * 5)),)
            self.locals.append(tally)

    def parameters(self):
        parts = f"global {self.part.type if self.part else 'uint'} *parts"
        fixed = ["global uint *out", "global const uint *in", "global uint *totals", parts, "uint a", "uint b"]
        return fixed + ([f"local {self.local.type} *{self.local.name}"] if self.is_argument else [])

    def declarations(self):
        lines = [f"local {each.type} {each.name}[{each.size}];" for each in self.locals[self.is_argument :]]
        if self.part:
            group = "(get_group_id(1) * get_num_groups(0) + get_group_id(0))"
            lines.append(f"global {self.part.type} *{self.part.name} = parts + {group} * {self.part.size};")
        return lines

    def start(self, scope):
        lines = [line for array in self.locals for line in _fill_local(scope, array)]
        return lines + [LOCAL_BARRIER] * (bool(lines) and scope.has("work-groups"))

    def finish(self, scope):
        lines = [line for array in self.locals for line in _fold_local(scope, array)]
        return [LOCAL_BARRIER] * (bool(lines) and scope.has("work-groups")) + lines


def _bytes_of(array):
    return array.size * BITS[array.type] // 8


def _statements(scope, memory, result):
    """First come the statements that the whole group reaches. Then ever smaller sets of work-items may return."""
    plan = scope.plan

    def section(scope, level):
        scope = replace(scope, level=level)
        return scope.with_exit("return", f"{result} = ~v0 + v1; return;") if scope.has("returns") else scope

    is_collective = scope.has("work-groups") or scope.has("sub-groups")
    first = Level.GROUP if scope.has("work-groups") or scope.chance(0.6) else Level(2 - is_collective)
    lines = []
    while plan.statements_left > 0:
        lines += any_statement(section(scope, first))
    lines += memory.finish(scope)
    if scope.has("returns") and scope.chance(0.5):
        plan.statements_left = 3
        owned = (memory.part,) if memory.part else ()
        last = section(replace(scope, owned=owned, counters=GLOBAL_COUNTERS), max(first, scope.pick_level()))
        while plan.statements_left > 0:
            lines += any_statement(last)
    return lines


def _define_globals(scope):
    plan = scope.plan
    if scope.has("structs"):
        plan.definitions.append(define_record(plan))
    if scope.chance(0.2):
        table = plan.table = Array(plan.global_name("table"), scope.pick_type(), scope.pick([3, 5, 16]))
        values = ", ".join(str(scope.between(0, 127)) for _ in range(table.size))
        plan.definitions.append(f"constant {table.type} {table.name}[{table.size}] = {{{values}}};")


def _attributes(scope):
    plan = scope.plan
    lines = []
    if scope.has("sub-groups") and not scope.has("implied-size"):
        lines.append(f"__attribute__((intel_reqd_sub_group_size({plan.lanes})))")
    if scope.chance(0.1):
        lines.append(f"__attribute__((reqd_work_group_size({plan.size[0]}, {plan.size[1]}, 1)))")
    return lines


def generate(seed, left_out=(), sub_group_sizes=(8, 16, 32), implied_size=32):
    """`implied_size` is the sub-group size of a kernel that requires none."""
    plan = _draw_plan(seed, left_out, sub_group_sizes, implied_size)
    scope = Scope(plan).with_constant("a", level=Level.GROUP).with_constant("b", level=Level.GROUP)
    _define_globals(scope)
    memory = Memory(scope)
    ids, scope = declare_ids(scope)
    variables, scope = declare_variables(scope, f"in[g % {plan.in_words}]", is_small=False)
    owned = tuple(array for array in (memory.local, memory.part) if array)
    scope = replace(scope, owned=owned, counters=memory.counters, may_meet=scope.has("non-uniform"))
    stride = scope.pick([1, 1, 1, 2, 3])
    result = scope.pick([f"out[g * {stride} + {stride - 1}]"] * 3 + [f"out[({plan.items - 1} - g) * {stride}]"])
    body = [*ids, *variables, *memory.start(scope), *_statements(scope, memory, result), *fold_arrays(scope)]
    body = [*plan.local_declarations, *memory.declarations(), *body, f"{result} = {digest(scope)};"]
    launch = Launch(
        f"k{seed}",
        *plan.size,
        *plan.groups,
        lanes=plan.lanes,
        is_indirect=int(scope.has("indirect")),
        starts_at_guard=int(scope.chance(0.2)),
        a=scope.between(0, 40),
        b=plan.b,
        local_bytes=_bytes_of(memory.local) if memory.is_argument else 0,
        out_bytes=4 * plan.items * stride,
        in_bytes=4 * plan.in_words,
        totals_bytes=4 * TOTALS_WORDS,
        parts_bytes=_bytes_of(memory.part) * plan.groups[0] * plan.groups[1] if memory.part else 4,
    )
    lines = [
        *(f"#pragma OPENCL EXTENSION {name} : enable" for name in PRAGMAS),
        *plan.definitions,
        *_attributes(scope),
        *braces(f"kernel void {launch.name}({', '.join(memory.parameters())})", body),
    ]
    return Kernel(launch, "-O2" if plan.is_optimized else "-O0", tuple(lines))
