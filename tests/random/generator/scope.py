"""What a statement may use at its place in a kernel. These rules make every kernel's result well defined.

Uniformity. Each value and each place has a Level. A variable is assigned only where control flow is as uniform
as the variable is. A construct is left early only where control flow is as uniform as its body was declared to be.
So barriers and collectives are reached by all of their work-items.

Memory. `in` is only read. An element of a shared array belongs to one work-item, except between two barriers, where
all may read it and none writes it. Each counter takes one commutative atomic operation.

Non-uniform operations. The lanes that reach one in the same round of each loop around it meet. They are written only
where the module's control flow still shows those rounds: not in loops made of gotos, not on the way out of a loop,
and, at -O2, only in loops that start with one, because clang would otherwise merge the headers of nested loops.
"""

import random
from dataclasses import dataclass, field, replace
from enum import IntEnum

FEATURES = {
    "narrow": "variables, counters and indices of 8, 16 and 64 bits",
    "gotos": "forward, backward and irreducible jumps",
    "switches": "switches, also with cases that fall through",
    "returns": "early returns",
    "private-arrays": "private arrays",
    "shared-arrays": "local and global arrays that work-items exchange",
    "local-arrays": "local arrays that a kernel declares, instead of getting them as an argument",
    "vectors": "vector types, vloadn and vstoren",
    "structs": "structures as variables, arguments and results",
    "calls": "calls of any kind",
    "recursion": "recursive calls",
    "function-pointers": "calls through pointers",
    "collective-calls": "barriers and collectives in functions that are recursive or called through pointers",
    "atomics": "local and global atomics",
    "work-groups": "work-group barriers and collectives",
    "leaders": "loops with barriers whose rounds one work-item starts and ends",
    "sub-groups": "sub-group operations of any kind",
    "non-uniform": "non-uniform sub-group operations",
    "implied-size": "kernels that require no sub-group size, and count on the default",
    "saturation": "saturating arithmetic at its limits",
    "doubles": "exact arithmetic on doubles",
    "indirect": "indirect launches",
}

BITS = {"char": 8, "uchar": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64, "ulong": 64}
UNSIGNED = ("uchar", "ushort", "uint", "ulong")


class Level(IntEnum):
    """The widest set of work-items that agree on a value, or that all reach a place if one does."""

    GROUP = 0
    SUB_GROUP = 1
    ITEM = 2


@dataclass(frozen=True)
class Variable:
    name: str
    type: str = "uint"
    level: Level = Level.ITEM
    is_constant: bool = False

    def as_uint(self):
        return self.name if self.type == "uint" else f"(uint){self.name}"


@dataclass(frozen=True)
class Array:
    """A private array, a constant table, or a vector."""

    name: str
    type: str
    size: int


@dataclass(frozen=True)
class SharedArray:
    """Each of a group's first `owners` work-items owns `width` elements. One of those runs ends the array."""

    name: str
    type: str
    size: int
    space: str
    owners: int
    width: int
    stride: int
    descends: bool

    def start_of(self, owner):
        last = self.size - self.width
        step = owner if self.stride == 1 else f"{owner} * {self.stride}"
        return f"{last} - {step}" if self.descends else f"{last - (self.owners - 1) * self.stride} + {step}"

    def fence(self):
        return f"CLK_{self.space.upper()}_MEM_FENCE"


@dataclass(frozen=True)
class Counters:
    """Words that take one atomic operation. `start` is a pointer to the first."""

    start: str
    size: int
    space: str
    operation: str


@dataclass(frozen=True)
class Exit:
    """A way out of a construct, which may be taken where control flow is uniform at `level`."""

    kind: str
    level: Level
    text: str


@dataclass
class Plan:
    """What holds for a whole kernel, and what its statements add to it."""

    random: random.Random
    seed: int
    features: frozenset[str]
    is_optimized: bool
    size: tuple[int, int]
    groups: tuple[int, int]
    lanes: int
    # Whether its only use of sub-groups is their barrier, as in a kernel that comes from CUDA.
    only_sub_group_barriers: bool
    # Whether one array takes up a whole number of pages of local memory, which leaves room for no other variable.
    fills_local_pages: bool
    in_words: int
    # The value of the argument `b`, which every function gets unchanged.
    b: int
    statements_left: int
    most_rounds: int
    weights: dict = field(default_factory=dict)
    definitions: list[str] = field(default_factory=list)
    local_declarations: list[str] = field(default_factory=list)
    functions: list = field(default_factory=list)
    table: Array | None = None
    task_counters: int = 0
    names: int = 0

    @property
    def group_size(self):
        return self.size[0] * self.size[1]

    @property
    def items(self):
        return self.group_size * self.groups[0] * self.groups[1]

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def global_name(self, prefix):
        """Several kernels share a module."""
        return self.name(f"{prefix}{self.seed}_")


@dataclass(frozen=True)
class Scope:
    plan: Plan
    level: Level = Level.GROUP
    variables: tuple[Variable, ...] = ()
    vectors: tuple[Array, ...] = ()
    private_arrays: tuple[Array, ...] = ()
    # The structure's lvalue, if there is one.
    record: str | None = None
    owned: tuple[SharedArray, ...] = ()
    # What a whole group may read.
    readable: tuple[Array, ...] = ()
    counters: tuple[Counters, ...] = ()
    exits: tuple[Exit, ...] = ()
    # Whether non-uniform sub-group operations may be written.
    may_meet: bool = False
    # Whether conditions must tell the optimizer nothing about which round of a loop is the last.
    hides_conditions: bool = False
    is_kernel: bool = True
    # At most how often a work-item gets here.
    rounds: int = 1
    depth: int = 0

    def has(self, feature):
        return feature in self.plan.features

    def chance(self, probability):
        return self.plan.random.random() < probability

    def pick(self, choices):
        return self.plan.random.choice(choices)

    def between(self, least, most):
        return self.plan.random.randint(least, most)

    def pick_type(self, types=tuple(BITS)):
        return self.pick(types) if self.has("narrow") and self.chance(0.6) else "uint"

    def pick_level(self):
        """A level for a branch or a loop. Uniform ones are likelier where they can hold collectives."""
        levels = [Level.GROUP, Level.ITEM, Level.ITEM]
        if self.has("work-groups") and self.level == Level.GROUP:
            levels += [Level.GROUP] * 2
        if self.has("sub-groups"):
            levels += [Level.SUB_GROUP] * 2
        return self.pick(levels)

    def accumulator(self):
        """One of the plain varying words, which no called function can reach."""
        return f"v{self.between(0, 2)}"

    def nested(self, level=Level.GROUP, **changes):
        return replace(self, level=max(self.level, level), depth=self.depth + 1, **changes)

    def with_constant(self, name, type="uint", level=Level.ITEM):
        return replace(self, variables=(*self.variables, Variable(name, type, level, True)))

    def without_exits(self, *kinds):
        return replace(self, exits=tuple(way for way in self.exits if way.kind not in kinds))

    def with_exit(self, kind, text):
        return replace(self, exits=(*self.exits, Exit(kind, self.level, text)))
