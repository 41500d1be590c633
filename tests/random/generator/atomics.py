"""Atomics whose final results do not depend on the order of the work-items."""

from .expressions import index, value
from .memory import if_owner, own_element
from .scope import Counters
from .statements import braces, statement

OPERATIONS = ("xor", "min", "max", "or", "and", "exchange", "add")
# The words of `totals`. The first eight start as zeros.
TASK_COUNTERS, TICKET, TICKET_SUM, WIDE_SUM, FIRST_COUNTER, COUNTERS_EACH = 4, 4, 5, 6, 8, 6
TOTALS_WORDS = FIRST_COUNTER + COUNTERS_EACH * len(OPERATIONS)
GLOBAL_COUNTERS = tuple(
    Counters(f"totals + {FIRST_COUNTER + COUNTERS_EACH * number}", COUNTERS_EACH, "global", operation)
    for number, operation in enumerate(OPERATIONS)
)


def _pick_word(scope, counters):
    return f"{counters.start} + ({index(scope, scope.pick_level(), counters.size)})"


@statement(3, "atomics")
def atomic_update(scope):
    choices = [each for each in scope.counters if each.operation != "exchange"]
    counters = scope.pick(choices + [each for each in choices if each.operation == "add" or each.space == "local"] * 4)
    word, operation, operand = _pick_word(scope, counters), counters.operation, value(scope, depth=1)
    type = "int" if operation == "min" else "uint"
    if operation == "add" and scope.chance(0.3):
        return [f"atomic_{scope.pick(['inc', 'dec'])}({word});"]
    if scope.chance(0.4):
        return [f"atomic_{operation}(({counters.space} {type} *)({word}), ({type}){operand});"]
    order = scope.pick(["relaxed", "relaxed", "acq_rel", "seq_cst"])
    reach = "work_group" if counters.space == "local" else "device"
    arguments = f"({counters.space} atomic_{type} *)({word}), ({type}){operand}"
    return [f"atomic_fetch_{operation}_explicit({arguments}, memory_order_{order}, memory_scope_{reach});"]


@statement(2, "atomics")
def exchange_loop(scope):
    """Adds by compare-and-exchange. The lanes leave the loop in different rounds."""
    if scope.rounds > 8:
        return None
    counters = scope.pick([each for each in scope.counters if each.operation in ("exchange", "add")])
    word, amount = _pick_word(scope, counters), f"const uint amount = {value(scope, depth=1)};"
    if scope.chance(0.5):
        strength = scope.pick(["weak", "strong"])
        lines = [
            f"{counters.space} atomic_uint *word = ({counters.space} atomic_uint *)({word});",
            "uint old = atomic_load(word);",
            f"while (!atomic_compare_exchange_{strength}(word, &old, old + amount)) {{}}",
        ]
    else:
        lines = [
            f"{counters.space} uint *word = {word};",
            "uint old, seen = 0;",
            "do { old = seen; seen = atomic_cmpxchg(word, old, old + amount); } while (seen != old);",
        ]
    return braces("", [amount, *lines])


@statement(0.7, "atomics")
def ticket(scope):
    """Who gets which ticket is open, but each must be given out once."""
    mixed = f"rotate(atomic_inc(totals + {TICKET}) * 2654435761u, 13u)"
    return [f"atomic_add(totals + {TICKET_SUM}, {mixed});"]


@statement(0.5, "atomics", "narrow")
def wide_atomic(scope):
    return [f"atom_add((global ulong *)(totals + {WIDE_SUM}), (ulong){value(scope, depth=1)} << 9);"]


@statement(1, "atomics", "shared-arrays")
def own_atomic(scope):
    """Nobody else touches the word, so the old value is known."""
    arrays = [array for array in scope.owned if array.type == "uint"]
    if not arrays:
        return None
    array = scope.pick(arrays)
    name = scope.pick(["exchange", "fetch_add", "fetch_sub", "fetch_max"])
    call = f"atomic_{name}((atomic_uint *)&{own_element(scope, array)}, {value(scope, depth=0)})"
    return if_owner(scope, array, [f"{scope.accumulator()} += {call};"])
