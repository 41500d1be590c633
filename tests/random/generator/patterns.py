"""The patterns of access that the compiler joins, transposes, prefetches, or splits into edges and an interior."""

from .collectives import LOCAL_BARRIER
from .expressions import input_view, opaque, to_uint, value
from .memory import if_owner
from .scope import Level
from .statements import braces, statement


def _mix(scope, element, type):
    """The order of the elements shows in the result."""
    total = scope.accumulator()
    return f"{total} = {total} * 3 + {to_uint(element, type)};"


def _row_start(scope, size, length):
    """A row for each work-item. The last may end where the input does."""
    pitch = scope.pick([length, length, length + 1, length + 7])
    rows = (size - length) // pitch + 1
    row = scope.pick(["g", "g", "lid", "(g * 2654435761u >> 9)"])
    row = row if row in ("g", "lid") and rows >= scope.plan.items else f"{row} % {rows}"
    return f"{size - length - (rows - 1) * pitch} + {row} * {scope.pick([pitch, pitch, opaque(scope, pitch)])}"


@statement(3)
def adjacent_loads(scope):
    pointer, type, size = input_view(scope)
    length = scope.pick([2, 3, 4, 5, 8, 16, 17])
    offsets = [offset for offset in range(length) if scope.chance(0.9)]
    if scope.chance(0.5):
        scope.plan.random.shuffle(offsets)
    loads = [_mix(scope, f"row[{offset}]", type) for offset in offsets]
    return braces("", [f"global const {type} *row = {pointer} + ({_row_start(scope, size, length)});", *loads])


@statement(3, "shared-arrays")
def adjacent_stores(scope):
    """A load or a second store of an element may lie between them."""
    arrays = [array for array in scope.owned if array.width > 1]
    if not arrays:
        return None
    array = scope.pick(arrays)
    elements = [f"{array.name}[{array.start_of('lid')} + {offset}]" for offset in range(array.width)]
    lines = [f"{element} = {value(scope, depth=0)};" for element in elements]
    for extra in (_mix(scope, scope.pick(elements), array.type), f"{scope.pick(elements)} = lid;"):
        if scope.chance(0.3):
            lines.insert(scope.between(0, len(lines)), extra)
    return if_owner(scope, array, lines)


@statement(3)
def row_walk(scope):
    if scope.rounds * 8 > scope.plan.most_rounds:
        return None
    pointer, type, size = input_view(scope)
    length = scope.pick([3, 4, 9, 16, 37, 41])
    head = f"for (int k = 0; k < (int){scope.pick([length, opaque(scope, length)])}; k++)"
    start = f"global const {type} *row = {pointer} + ({_row_start(scope, size, length)});"
    return braces("", [start, f"{head} {_mix(scope, 'row[k]', type)}"])


@statement(1)
def column_walk(scope):
    if scope.rounds * 8 > scope.plan.most_rounds:
        return None
    pointer, type, size = input_view(scope)
    step = 1024 // {"uchar": 1, "ushort": 2, "uint": 4, "ulong": 8}.get(type, 4)
    head = f"for (int k = get_global_id(0); k < (int){opaque(scope, size)}; k += {step})"
    return [f"{head} {_mix(scope, f'{pointer}[k]', type)}"]


@statement(4, "work-groups", "local-arrays")
def partner_exchange(scope):
    """Each work-item reads and then writes the element of its partner."""
    size = scope.plan.group_size
    if not scope.is_kernel or scope.level != Level.GROUP or scope.plan.fills_local_pages:
        return None
    name = scope.plan.name("pairs")
    scope.plan.local_declarations.append(f"local uint {name}[{size}];")
    distance = scope.pick([1, 2, 5, 8, 16, 21, 32])
    partner = f"(lid ^ {scope.pick([distance, opaque(scope, distance), 'a'])})"
    change = [_mix(scope, f"{name}[{partner}]", "uint"), f"{name}[{partner}] = {value(scope, depth=0)};"]
    guarded = braces(f"if ({partner} < {size} && lid % {scope.pick([1, 1, 3])} == 0)", change)
    return [f"{name}[lid] = v0;", LOCAL_BARRIER, *guarded, LOCAL_BARRIER, _mix(scope, f"{name}[lid]", "uint")]


@statement(4)
def neighbour(scope):
    pointer, type, size = input_view(scope)
    dimension = scope.pick([0, 0, 0, 1])
    distance = scope.pick([1, 1, 2, 7, 8, 9, 40])
    flipped = scope.pick([1, 4, 16, 64, 80, "a", "(a << 4)"])
    places = [
        f"clamp(here + {scope.pick([distance, -distance])}, 0, last)",
        f"here < {distance} ? last : here - {distance}",
        f"here + {distance} > last ? 0 : here + {distance}",
        f"(here + {distance} * last) % (last + 1)",
        f"here {scope.pick('^^|')} {flipped}",
    ]
    lines = [
        f"const int here = get_global_id({dimension}), last = get_global_size({dimension}) - 1;",
        f"const int there = {scope.pick(places)};",
        f"if ((uint)there < {size}) {_mix(scope, f'{pointer}[there]', type)}",
    ]
    return braces("", lines)
