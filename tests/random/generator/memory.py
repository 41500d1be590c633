"""Accesses that reach the very ends of buffers and arrays, while the lanes beside them are masked off."""

from .expressions import condition, index, input_view, leaf, opaque, to_uint, value
from .scope import BITS, UNSIGNED, Level, SharedArray
from .statements import braces, statement
from .variables import update


def plan_shared_array(scope, space):
    plan = scope.plan
    fills_pages = space == "local" and plan.fills_local_pages
    # The wider the elements, the further the addresses of inactive lanes reach.
    type = "ulong" if fills_pages and scope.has("narrow") and scope.chance(0.6) else scope.pick_type(UNSIGNED)
    few = scope.between(1, min(plan.group_size, 5))
    owners = scope.pick([plan.group_size] * 3 + [scope.between(1, plan.group_size), few] + [few] * 4 * fills_pages)
    width = 1 if fills_pages else scope.pick([1, 1, 1, 2, 3, 4, 8])
    stride = width + scope.pick([0, 1, 2, 3] if fills_pages else [0, 0, 0, 0, 1, 3])
    size = (owners - 1) * stride + width
    if fills_pages:
        page = 4096 * 8 // BITS[type]
        size = (size + page - 1) // page * page
    else:
        size += scope.pick([0, 0, 1, 5])
    return SharedArray(plan.name(space[0]), type, size, space, owners, width, stride, scope.chance(0.25))


def if_owner(scope, array, lines):
    return lines if array.owners == scope.plan.group_size else braces(f"if (lid < {array.owners})", lines)


def own_element(scope, array):
    offset = f" + ({index(scope, scope.pick_level(), array.width)})" if array.width > 1 else ""
    return f"{array.name}[{array.start_of('lid')}{offset}]"


@statement(3, "shared-arrays")
def own_access(scope):
    if not scope.owned:
        return None
    array = scope.pick(scope.owned)
    element = own_element(scope, array)
    if scope.chance(0.3):
        return if_owner(scope, array, [f"{scope.accumulator()} += {to_uint(element, array.type)};"])
    store = scope.pick([f"{element} = {value(scope)};", update(scope, element, array.type, value(scope, depth=1))])
    return if_owner(scope, array, [store])


@statement(3, "shared-arrays", "private-arrays")
def swap_into_private(scope):
    """A store to private memory lies between a masked load and a masked store of the same address."""
    if not scope.owned or not scope.private_arrays:
        return None
    array, private = scope.pick(scope.owned), scope.pick(scope.private_arrays)
    element = own_element(scope, array)
    lines = [
        f"const {array.type} old = {element};",
        f"{private.name}[{index(scope, Level.GROUP, private.size)}] = old;",
        f"{element} = {value(scope, depth=0)};",
    ]
    return braces(f"if (lid < {array.owners})", lines)


@statement(3)
def generic_pointer(scope):
    """Lanes hold pointers to different objects, which may lie in different address spaces."""
    varying = [each for each in scope.variables if each.level == Level.ITEM and not each.is_constant]
    # A vector's element has no address.
    places = [(each.type, each.name, None) for each in varying if not each.name.startswith("w")]
    arrays = [(each.type, f"{each.name}[{index(scope, Level.ITEM, each.size)}]", None) for each in scope.private_arrays]
    arrays += [(each.type, own_element(scope, each), f"lid < {each.owners}") for each in scope.owned]
    type = scope.pick(places + arrays * 3)[0]
    places = [place for place in places + arrays * 3 if place[0] == type]
    unguarded = [place for _, place, guard in places if guard is None]
    if not unguarded:
        return None
    lines = [f"{type} *chosen = &{scope.pick(unguarded)};"]
    for _, place, guard in (scope.pick(places) for _ in range(scope.between(1, 2))):
        test = condition(scope, scope.pick_level())
        lines.append(f"if ({f'{guard} && {test}' if guard else test}) chosen = &{place};")
    return braces("", [*lines, update(scope, "*chosen", type, value(scope, depth=1))])


def _sum_of(name, type, count):
    return " + ".join(to_uint(f"{name}.s{number:x}", type) for number in sorted({0, count // 2, count - 1}))


@statement(5, "shared-arrays", "vectors")
def own_vector_access(scope):
    arrays = [array for array in scope.owned if array.width > 1]
    if not arrays:
        return None
    array = scope.pick(arrays)
    count = scope.pick([count for count in (2, 3, 4, 8) if count <= array.width])
    type, pointer = f"{array.type}{count}", f"{array.name} + ({array.start_of('lid')} + {array.width - count})"
    lines = [
        f"const {type} old = vload{count}(0, {pointer});",
        f"vstore{count}(old + ({type})(({array.type}){value(scope, depth=1)}), 0, {pointer});",
        f"{scope.accumulator()} += {_sum_of('old', array.type, count)};",
    ]
    return braces(f"if (lid < {array.owners})", lines)


def _load_vector_if(scope, guard, address, type, count):
    lines = [
        f"const {type}{count} loaded = vload{count}(0, {address});",
        f"{scope.accumulator()} += {_sum_of('loaded', type, count)};",
    ]
    return braces(f"if ({guard})", lines)


@statement(2.5)
def guarded_load(scope):
    """The last active lane reads near an end of the input, and the next lane would read outside."""
    pointer, type, size = input_view(scope)
    count = scope.pick([2, 3, 4, 4, 8, 16]) if scope.has("vectors") and scope.chance(0.7) else 1
    stride = scope.pick([1, 2, 3, 5, 7, 17, 33, count, count + 1])
    who, population = scope.pick([("g", scope.plan.items), ("lid", scope.plan.group_size)])
    most = min(population, (size - count + 1) // stride)
    active, gap = scope.between(1, most), scope.pick([0, scope.between(0, stride - 1)])
    reach = (active - 1) * stride
    step = scope.pick([stride, stride, f"(int){opaque(scope, stride)}"])
    rising = f"{size - count - reach - gap} + {who} * {step}"
    falling = f"{reach + gap} - (int){who} * {step}"
    position, bound = scope.pick([(rising, f"{rising} <= {size - count}")] * 2 + [(falling, f"{falling} >= 0")])
    guard = scope.pick([f"{who} < {active}", bound])
    if count == 1:
        return [f"if ({guard}) {scope.accumulator()} += {to_uint(f'{pointer}[{position}]', type)};"]
    return _load_vector_if(scope, guard, f"{pointer} + ({position})", type, count)


@statement(3, "vectors")
def straddling_load(scope):
    """The first inactive lane is the last of its sub-group. Its vector starts inside the input, and ends outside."""
    pointer, type, size = input_view(scope)
    count, stride, lane = scope.pick([2, 3, 4, 4, 8]), scope.pick([5, 9, 17, 33]), scope.pick([15, 31, 31, 63])
    first = size - count + 1 - lane * stride
    if first < 0 or lane >= scope.plan.items:
        return None
    guard = scope.pick([f"g < {lane}", f"{first} + g * {stride} <= {size - count}"])
    return _load_vector_if(scope, guard, f"{pointer} + ({first} + g * {stride})", type, count)


@statement(2.5)
def array_walk(scope):
    """Each lane walks from a start of its own until it leaves the input, so lanes that are done point outside."""
    if scope.rounds * 8 > scope.plan.most_rounds:
        return None
    pointer, element_type, size = input_view(scope)
    type = scope.pick(["int", "int", "short", "char", "long"]) if scope.has("narrow") else "int"
    mask = min(scope.pick([63, 255, 1023]), (1 << size.bit_length() - 1) - 1, 63 if type == "char" else size)
    least = mask // scope.between(4, 16)
    step = scope.pick([least, f"({leaf(scope, Level.GROUP)} & 3) + {least}", *[opaque(scope, least)] * 3])
    start = f"({scope.pick(['g', 'lid', 'get_global_id(0)'])} + {scope.between(0, mask)}) & {mask}"
    if scope.chance(0.7):
        head, position = f"for ({type} i = {start}; i >= 0; i -= {step})", "i"
    else:
        head, position = f"for ({type} i = {start}; i <= {mask}; i += {step})", f"i + {size - 1 - mask}"
    return [f"{head} {scope.accumulator()} += {to_uint(f'{pointer}[{position}]', element_type)};"]
