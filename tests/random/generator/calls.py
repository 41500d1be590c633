"""Functions, which are written where they are first called: plain, recursive, and called through pointers."""

from dataclasses import dataclass, replace

from .atomics import GLOBAL_COUNTERS
from .expressions import condition, hashed, to_uint, typed, value
from .scope import BITS, Array, Level, Scope, SharedArray, Variable
from .statements import block, braces, statement
from .variables import declare_ids, declare_variables, digest, fold_arrays, record_type, with_record, with_vector

NOINLINE = "__attribute__((noinline)) "


@dataclass(frozen=True)
class Signature:
    """A function's parameters, and what it asks of the places that call it."""

    level: Level
    may_meet: bool
    rounds: int
    shared: SharedArray | None
    private: Array | None
    # How the structure is passed: not at all, "value", "pointer", or "result", which is by value in and out.
    record: str | None
    uses_generic_pointers: bool
    # The types of the parameter `y`, and of a result that is no structure.
    operand: str
    result: str
    vector: Array | None

    def fits(self, scope):
        return (
            scope.level <= self.level
            and scope.rounds <= self.rounds
            and (scope.may_meet or not self.may_meet)
            and self.shared in (None, *scope.owned)
            and self.private in (None, *scope.private_arrays)
            and self.vector in (None, *scope.vectors)
            and (scope.record is not None or self.record is None)
        )

    def declare(self, plan, name, *more):
        parameters = ["uint x", f"{self.operand} y", "uint a", "uint b", "global const uint *in", "global uint *totals"]
        if self.vector:
            parameters.append(f"{self.vector.type}{self.vector.size} {self.vector.name}")
        if self.shared:
            space = "" if self.uses_generic_pointers else f"{self.shared.space} "
            parameters.append(f"{space}{self.shared.type} *{self.shared.name}")
        if self.private:
            space = "" if self.uses_generic_pointers else "private "
            parameters.append(f"{space}{self.private.type} *{self.private.name}")
        if self.record:
            parameters.append(f"{record_type(plan)} {'*' * (self.record == 'pointer')}record")
        result = record_type(plan) if self.record == "result" else self.result
        return f"{result} {name}({', '.join([*parameters, *more])})"

    def call(self, scope, callee, *more):
        arguments = [value(scope, depth=1), typed(scope, Level.ITEM, self.operand, 0), value(scope, self.level, 0)]
        arguments += ["b", "in", "totals"] + ([self.vector.name] if self.vector else [])
        for array, space in ((self.shared, self.shared and self.shared.space), (self.private, "private")):
            if array:
                # The caller may hold a generic pointer.
                arguments.append(array.name if self.uses_generic_pointers else f"({space} {array.type} *){array.name}")
        if self.record:
            arguments.append(f"{'&' * (self.record == 'pointer')}{scope.record}")
        call = f"{callee}({', '.join([*arguments, *more])})"
        if self.record == "result":
            return f"{scope.record} = {call};"
        return f"{scope.accumulator()} += {to_uint(call, self.result)};"


def _draw_signature(scope, is_direct, rounds=1):
    is_collective = is_direct or (scope.has("collective-calls") and scope.chance(0.5))
    return Signature(
        level=max(scope.level, scope.pick_level()) if is_collective else Level.ITEM,
        may_meet=scope.may_meet and is_collective,
        rounds=scope.rounds * rounds,
        shared=scope.pick(scope.owned) if scope.owned and scope.chance(0.7) else None,
        private=scope.pick(scope.private_arrays) if scope.private_arrays and scope.chance(0.6) else None,
        record=scope.pick([None, "value", "pointer", "result"]) if scope.record else None,
        uses_generic_pointers=scope.chance(0.5),
        operand=scope.pick_type(),
        result=scope.pick_type(),
        vector=scope.pick(scope.vectors) if scope.vectors and scope.chance(0.6) else None,
    )


def _define(caller, signature, head, write_body, is_small=False):
    """Adds a function to the kernel's source. `write_body` takes the scope inside it."""
    plan = caller.plan
    scope = Scope(
        plan,
        signature.level,
        private_arrays=(signature.private,) if signature.private else (),
        owned=(signature.shared,) if signature.shared else (),
        counters=GLOBAL_COUNTERS,
        may_meet=signature.may_meet,
        hides_conditions=signature.may_meet and plan.is_optimized,
        is_kernel=False,
        rounds=signature.rounds,
        depth=caller.depth + 1,
    )
    scope = scope.with_constant("a", level=signature.level).with_constant("b", level=Level.GROUP)
    ids, scope = declare_ids(scope)
    variables, scope = declare_variables(scope, "x", is_small)
    scope = replace(scope, variables=(*scope.variables, Variable("y", signature.operand)))
    if signature.vector:
        scope = with_vector(scope, signature.vector)
    if signature.record:
        scope = with_record(scope, "(*record)" if signature.record == "pointer" else "record")
    finish = f"return {digest(scope)};"
    if BITS[signature.result] == 64:
        finish = f"return ({digest(scope)}) * 0x100000001b3ul;"
    if signature.record == "result":
        finish = f"record.word = {digest(scope)}; return record;"
    if scope.has("returns"):
        scope = scope.with_exit("return", finish)
    body = write_body(scope)
    if scope.has("returns") and not is_small and scope.chance(0.3):
        body += block(replace(scope, level=Level.ITEM, exits=()).with_exit("return", finish), 1, 2)
    own_arrays = replace(scope, private_arrays=scope.private_arrays[bool(signature.private) :])
    plan.definitions += braces(head, [*ids, *variables, *body, *fold_arrays(own_arrays), finish])


@statement(6, "calls", nests=True)
def new_call(scope):
    signature, name = _draw_signature(scope, is_direct=True), scope.plan.global_name("f")
    attributes = scope.pick(["", "static ", NOINLINE, f"static {NOINLINE}"])
    _define(scope, signature, attributes + signature.declare(scope.plan, name), block)
    scope.plan.functions.append((name, signature))
    return [signature.call(scope, name)]


@statement(6, "calls")
def repeated_call(scope):
    functions = [(name, signature) for name, signature in scope.plan.functions if signature.fits(scope)]
    if not functions:
        return None
    name, signature = scope.pick(functions)
    return [signature.call(scope, name)]


@statement(5, "calls", "recursion", nests=True)
def recursive_call(scope):
    """One function calls itself once or twice, or two call each other."""
    if scope.rounds * 8 > scope.plan.most_rounds:
        return None
    # An optimizer turns recursion into loops, which would change who meets.
    signature = replace(_draw_signature(scope, is_direct=False, rounds=8), may_meet=False)
    names = [scope.plan.global_name("f") for _ in range(scope.pick([1, 1, 2]))]
    branches = scope.pick([1, 1, 2])
    heads = [scope.pick(["", NOINLINE]) + signature.declare(scope.plan, name, "uint depth") for name in names]
    scope.plan.definitions += [f"{head};" for head in heads[1:]]
    for head, callee in zip(heads, reversed(names), strict=True):

        def write_body(inner, callee=callee):
            calls = [signature.call(inner, callee, "depth - 1") for _ in range(branches)]
            return [*block(inner, 0, 1), *braces("if (depth != 0)", calls), *block(inner, 1, 1)]

        _define(scope, signature, head, write_body, is_small=True)
    return [signature.call(scope, names[0], hashed(scope, signature.level, 8 if branches == 1 else 3))]


@statement(4, "calls", "function-pointers", nests=True)
def pointer_call(scope):
    """Each function but the first two calls one of those before it, mostly the latest."""
    plan, signature = scope.plan, _draw_signature(scope, is_direct=False)
    type, names = plan.global_name("Pointer"), []
    plan.definitions.append(f"typedef {signature.declare(plan, f'(*{type})')};")

    def call_earlier(inner):
        other = inner.pick(names[:-1])
        rarely = inner.pick([f"{hashed(inner, signature.level, 5)} == 0", condition(inner, signature.level)])
        choice = [f"{type} callee = &{names[-1]};", f"if ({rarely}) callee = &{other};"]
        return braces("", [*choice, signature.call(inner, "callee")])

    for number in range(scope.pick([2, 2, 3, 5, 6]) if scope.is_kernel else 2):
        name = plan.global_name("f")
        write_body = call_earlier if number >= 2 else lambda inner: block(inner, 1, 1)
        _define(scope, signature, NOINLINE + signature.declare(plan, name), write_body, is_small=True)
        names.append(name)
        plan.statements_left -= 1
    return call_earlier(scope)
