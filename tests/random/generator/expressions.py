"""Expressions without side effects. Each has the type uint unless it says otherwise, and is uniform at its level."""

from .scope import BITS, Level

EDGES = (0, 1, 2, 3, 7, 31, 32, 127, 128, 255, 256, 32767, 32768, 65535, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)


def constant(scope):
    return f"{scope.pick([scope.pick(EDGES), scope.between(1, 40), scope.between(0, 0xFFFFFFFF)])}u"


def odd(scope):
    return f"{scope.between(1 << 20, 0xFFFFFFFF) | 1}u"


def opaque(scope, number):
    """A number that only the running code knows."""
    return f"(b - {(scope.plan.b - number) % (1 << 32)}u)"


def query(scope, level):
    names = ["group_id", "num_groups", "local_size", "global_size"]
    if level == Level.ITEM:
        names += ["local_id", "global_id"] * 3
    return f"(uint)get_{scope.pick(names)}({scope.pick([0, 0, 1])})"


def leaf(scope, level):
    if scope.chance(0.08):
        return query(scope, level)
    usable = [variable for variable in scope.variables if variable.level <= level]
    exact = [variable for variable in usable if variable.level == level]
    return scope.pick(exact if exact and scope.chance(0.8) else usable).as_uint()


def linear(scope, level):
    """A value that rises or falls evenly from lane to lane, which a vectorizer turns into whole loads."""
    base = scope.pick(["g", "g", "lid", "(uint)get_global_id(0)"]) if level == Level.ITEM else leaf(scope, level)
    factor = scope.pick(["", "", "", " * 2", " * 3", " * 5", " * 33"])
    near_edge = (scope.pick(EDGES) - scope.between(0, 40)) % (1 << 32)
    offset = scope.pick([f"{near_edge}u", f"{scope.between(0, 300)}u", leaf(scope, Level.GROUP)])
    return f"({offset} {scope.pick('++-')} {base}{factor})"


def index(scope, level, size):
    """An integer of any type that is below `size`."""
    if level == Level.GROUP and scope.chance(0.5):
        return opaque(scope, scope.pick([0, 0, size - 1]))
    source = linear(scope, level) if scope.chance(0.6) else leaf(scope, level)
    mask = (1 << size.bit_length() - 1) - 1
    forms = [
        f"{source} % {size}u",
        f"{source} & {mask}",
        f"{size - 1} - ({source} & {mask})",
        f"min({source}, {size - 1}u)",
        f"clamp((int){source}, 0, {size - 1})",
        f"{source} / {scope.between(2, 9)} % {size}u",
    ]
    if scope.has("narrow"):
        forms += [f"(ushort){source} % {size}", f"((ulong){source} + {scope.between(1, 99)}) % {size}"]
        if size >= 256:
            forms += [f"(uchar){source} + {scope.pick([0, size - 256])}", f"(char){source} + {size - 128}"] * 2
    return scope.pick(forms)


def input_view(scope):
    """The input as an array of some type: a pointer, the type and the number of elements."""
    words = scope.plan.in_words
    type = scope.pick_type([type for type, bits in BITS.items() if words * 32 % bits == 0])
    return "in" if type == "uint" else f"((global const {type} *)in)", type, words * 32 // BITS[type]


def load(scope, level):
    pointer, _, size = input_view(scope)
    sources = [(pointer, size)] * 2
    arrays = scope.readable * 3 + ((scope.plan.table,) if scope.plan.table else ())
    if level == Level.ITEM:
        arrays += scope.private_arrays * 2
    sources += [(array.name, array.size) for array in arrays]
    name, size = scope.pick(sources)
    return f"(uint){name}[{index(scope, level, size)}]"


def typed(scope, level, type, depth=1):
    """A value of `type`, with all of its bits in use."""
    word = value(scope, level, depth)
    if BITS[type] == 64:
        return f"({type})({word} * {scope.between(1 << 40, (1 << 64) - 1) | 1}ul)"
    return word if type == "uint" else f"({type}){word}"


def to_uint(text, type):
    """Both halves of a long count."""
    if BITS[type] == 64:
        return f"(uint)((ulong){text} % 4294967291ul)"
    return text if type == "uint" else f"(uint){text}"


def _arithmetic(scope, level, depth):
    right = constant(scope) if scope.chance(0.3) else value(scope, level, depth)
    return f"({value(scope, level, depth)} {scope.pick('+++--**^^&|')} {right})"


def _shift(scope, level, depth):
    type = scope.pick(["int", scope.pick_type()])
    count = scope.pick([str(scope.between(1, 7)), f"({leaf(scope, level)} & {max(BITS[type], 32) - 1})"])
    direction = scope.pick(["<<", ">>"]) if type in ("uint", "ulong") else ">>"
    return to_uint(f"({typed(scope, level, type, depth)} {direction} {count})", type)


def _division(scope, level, depth):
    type = scope.pick(["int", scope.pick_type()])
    dividend, divisor, operator = typed(scope, level, type, depth), leaf(scope, level), scope.pick("/%")
    if scope.chance(0.5):
        return to_uint(f"({dividend} {operator} {scope.between(2, 100)})", type)
    # The lanes that skip the division hold a zero.
    return f"(({divisor} & 7) ? {to_uint(f'({dividend} {operator} ({type})({divisor} & 7))', type)} : 5u)"


def _choice(scope, level, depth):
    return f"({condition(scope, level)} ? {value(scope, level, depth)} : {value(scope, level, depth)})"


def _builtin(scope, level, depth):
    type = scope.pick(["int", scope.pick_type()])
    name, count = scope.pick([("min", 2), ("max", 2), ("mul_hi", 2), ("rotate", 2), ("popcount", 1), ("clz", 1)])
    return to_uint(f"{name}({', '.join(typed(scope, level, type, depth) for _ in range(count))})", type)


def _saturation(scope, level, depth):
    type = scope.pick(list(BITS))
    name, count = scope.pick([("add_sat", 2), ("sub_sat", 2), ("mad_sat", 3)])

    def operand():
        edge = scope.pick([0, 1 << BITS[type] - 1])
        near_edge = f"({type})({edge}ul + ({leaf(scope, level)} & 3) - 2)"
        return near_edge if scope.chance(0.7) else typed(scope, level, type, depth)

    return to_uint(f"{name}({', '.join(operand() for _ in range(count))})", type)


def _floating(scope, level, depth):
    """Every step is exact, so neither rounding nor contraction matters."""
    type = scope.pick(["float", "double"]) if scope.has("doubles") else "float"
    left, right = (f"({type})({value(scope, level, depth)} & 1023)" for _ in range(2))
    if scope.chance(0.6):
        return f"(uint)({left} * {right} + {scope.between(0, 99)}.5f)"
    exponent = f"({condition(scope, level)} ? {scope.pick([2147483647, -2147483647, 5000])} : {scope.between(-9, 9)})"
    scaled = f"ldexp({left} + 1, {exponent})"
    return f"as_uint({scaled})" if type == "float" else f"(uint)(as_ulong({scaled}) >> 32)"


def value(scope, level=Level.ITEM, depth=2):
    if depth == 0 or scope.chance(0.3):
        return load(scope, level) if scope.chance(0.15) else leaf(scope, level)
    forms = [_arithmetic] * 12 + [_shift] * 3 + [_choice, _builtin] * 2 + [_division, _floating]
    if scope.has("saturation"):
        forms += [_saturation] * 4
    return scope.pick(forms)(scope, level, depth - 1)


def hashed(scope, level, count):
    """A number below `count` that no optimizer can foresee."""
    return f"((({leaf(scope, level)} + b) * {odd(scope)} >> 20) % {count})"


def _position_test(scope):
    plan = scope.plan
    return scope.pick(
        [
            f"lid == {scope.pick([0, 0, plan.group_size - 1])}",
            f"lid {scope.pick(['<', '>='])} {scope.between(1, plan.group_size)}",
            f"g < {scope.between(1, plan.items)}",
            f"(lid & {scope.pick([1, 2, 3, 8])})",
        ]
    )


def condition(scope, level=Level.ITEM):
    if level == Level.ITEM and scope.chance(0.25):
        return _position_test(scope)
    if scope.hides_conditions or scope.chance(0.4):
        return f"{hashed(scope, level, scope.between(2, 5))} {scope.pick(['==', '!='])} 0"
    if scope.chance(0.25):
        return f"({condition(scope, level)} {scope.pick(['&&', '||'])} {condition(scope, scope.pick([0, level]))})"
    if scope.chance(0.4):
        return f"({value(scope, level, 1)} & {1 << scope.between(0, 4)})"
    type = scope.pick(["int", scope.pick_type()])
    return f"{typed(scope, level, type, 0)} {scope.pick(['<', '<=', '>', '>='])} {typed(scope, level, type, 1)}"
