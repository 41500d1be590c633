"""A function's variables: their declarations, assignments to them, and the word that sums them up."""

from dataclasses import replace

from .expressions import constant, index, odd, to_uint, typed, value
from .scope import BITS, UNSIGNED, Array, Level, Variable
from .statements import statement

RECORD_FIELDS = (("tag", "uchar"), ("word", "uint"), ("part[0]", "short"), ("part[2]", "short"), ("wide", "ulong"))


def record_type(plan):
    return f"Record{plan.seed}"


def define_record(plan):
    return f"typedef struct {{ uchar tag; uint word; short part[3]; ulong wide; }} {record_type(plan)};"


def with_record(scope, lvalue):
    members = tuple(Variable(f"{lvalue}.{name}", type) for name, type in RECORD_FIELDS)
    return replace(scope, record=lvalue, variables=scope.variables + members)


def with_vector(scope, vector):
    elements = tuple(Variable(f"{vector.name}.s{number}", vector.type) for number in (0, vector.size - 1))
    return replace(scope, vectors=(vector,), variables=scope.variables + elements)


def declare_ids(scope):
    """Gives the lines that declare a work-item's ids, and the scope that has them."""
    plan = scope.plan
    local_id, global_id = "get_local_id(0)", "get_global_id(0)"
    if plan.size[1] > 1:
        local_id = scope.pick([f"get_local_id(1) * {plan.size[0]} + {local_id}", "get_local_linear_id()"])
    if plan.size[1] * plan.groups[1] > 1:
        global_id = scope.pick([f"get_global_id(1) * get_global_size(0) + {global_id}", "get_global_linear_id()"])
    lines = [f"const uint lid = {local_id};", f"const uint g = {global_id};"]
    scope = scope.with_constant("lid").with_constant("g")
    if not scope.has("sub-groups"):
        return lines, scope
    ids = ["get_sub_group_local_id()", "get_sub_group_id()", "get_sub_group_size()"]
    if plan.only_sub_group_barriers:
        ids = [f"lid % {plan.lanes}", f"lid / {plan.lanes}", f"min({plan.lanes}u, {plan.group_size} - (lid - lane))"]
    lines += [f"const uint {name} = {text};" for name, text in zip(("lane", "team", "lanes"), ids, strict=True)]
    return lines, scope.with_constant("lane").with_constant("team", level=Level.SUB_GROUP)


def declare_variables(scope, first, is_small):
    """`first` is a varying value to start from."""
    plan = scope.plan
    lines = [f"uint v0 = {first};", f"uint v1 = g * {odd(scope)} + b;", f"uint v2 = lid + {constant(scope)};"]
    scope = replace(scope, variables=scope.variables + tuple(Variable(f"v{number}") for number in range(3)))
    levels = [scope.level] + [Level.ITEM] * scope.between(0, 2)
    if scope.has("sub-groups"):
        levels.append(max(scope.level, Level.SUB_GROUP))
    for level in [] if is_small else levels:
        variable = Variable(plan.name("usn"[level]), scope.pick_type(), level)
        lines.append(f"{variable.type} {variable.name} = {typed(scope, level, variable.type, 0)};")
        scope = replace(scope, variables=(*scope.variables, variable))
    if scope.has("private-arrays") and scope.chance(0.9 if scope.is_kernel else 0.3):
        sizes = [1, 2, 3, 5, 7, 8, 9, 13, 17, 33, 67] if scope.is_kernel else [2, 3, 5]
        array = Array(plan.name("p"), scope.pick_type(), scope.pick(sizes))
        lines += [
            f"{array.type} {array.name}[{array.size}];",
            f"for (uint i = 0; i < {array.size}; i++) {array.name}[i] = v1 + i * {odd(scope)};",
        ]
        scope = replace(scope, private_arrays=(*scope.private_arrays, array))
    if scope.has("vectors") and scope.is_kernel:
        vector = Array(plan.name("w"), scope.pick_type(UNSIGNED), scope.pick([2, 3, 4, 4, 8]))
        lines.append(f"{vector.type}{vector.size} {vector.name} = {vector_literal(scope, vector)};")
        scope = with_vector(scope, vector)
    if scope.has("structs") and scope.is_kernel:
        lines.append(f"{record_type(plan)} record = {{(uchar)g, v0, {{1, (short)v1, (short)lid}}, b}};")
        scope = with_record(scope, "record")
    return lines, scope


def digest(scope):
    """A word that depends on every scalar that may have changed."""
    words = [to_uint(variable.name, variable.type) for variable in scope.variables if not variable.is_constant]
    return " + ".join(f"{word} * {2 * number + 1}u" for number, word in enumerate(words))


def fold_arrays(scope):
    """Lines that add the private arrays and the vectors to v0."""
    return [
        f"for (uint i = 0; i < {array.size}; i++) v0 = v0 * 33 + {to_uint(f'{array.name}[i]', array.type)};"
        for array in scope.private_arrays + scope.vectors
    ]


def update(scope, target, type, operand):
    """Mixes `operand` into `target`. The arithmetic is unsigned, so it may wrap."""
    if type in ("uint", "ulong") and scope.chance(0.7):
        return f"{target} {scope.pick('++-^')}= {operand};"
    widened = target if type in ("uint", "ulong") else f"({'ulong' if BITS[type] == 64 else 'uint'}){target}"
    return f"{target} = {widened} * {scope.pick(['3', '33', odd(scope)])} + {operand};"


@statement(6)
def assignment(scope):
    variable = scope.pick([each for each in scope.variables if not each.is_constant and each.level >= scope.level])
    if scope.chance(0.12):
        return [f"{variable.name} = {typed(scope, variable.level, variable.type, 2)};"]
    return [update(scope, variable.name, variable.type, value(scope, variable.level))]


@statement(4, "private-arrays")
def private_store(scope):
    if not scope.private_arrays:
        return None
    array = scope.pick(scope.private_arrays)
    if scope.chance(0.25):
        return [f"if (lid < {array.size}) {array.name}[{array.size - 1} - lid] = {value(scope)};"]
    element = f"{array.name}[{index(scope, scope.pick_level(), array.size)}]"
    return [update(scope, element, array.type, value(scope, depth=1))]


def vector_literal(scope, vector):
    count = scope.pick([1, vector.size, vector.size])
    elements = ", ".join(typed(scope, Level.ITEM, vector.type, 0) for _ in range(count))
    return f"({vector.type}{vector.size})({elements})"


@statement(3, "vectors")
def vector_arithmetic(scope):
    if not scope.vectors:
        return None
    vector = scope.pick(scope.vectors)
    name, other = vector.name, vector_literal(scope, vector)
    swizzle = f"{name}.s{''.join(str(scope.between(0, vector.size - 1)) for _ in range(vector.size))}"
    element = f"{name}[{index(scope, scope.pick_level(), vector.size)}]"
    forms = [
        f"{name} = {name} {scope.pick('+-^')} {swizzle} * {other};",
        f"{name} = {swizzle} + {scope.pick(['min', 'max'])}({name}, {other});",
        f"{element} = {value(scope, depth=1)};",
        f"{scope.accumulator()} += {element};",
    ]
    return [scope.pick(forms)]
