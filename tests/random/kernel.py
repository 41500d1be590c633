"""A kernel as the generator, the oracle and the runner pass it on: OpenCL C whose first line gives the launch."""

from dataclasses import asdict, astuple, dataclass, fields


@dataclass(frozen=True)
class Launch:
    """The fields are in the order in which launch.h reads them."""

    name: str
    size_x: int = 1
    size_y: int = 1
    groups_x: int = 1
    groups_y: int = 1
    lanes: int = 32
    is_indirect: int = 0
    # Whether each buffer starts right after an unmapped page. Otherwise it ends right before one.
    starts_at_guard: int = 0
    a: int = 0
    b: int = 0
    local_bytes: int = 0
    out_bytes: int = 1024
    in_bytes: int = 1024
    totals_bytes: int = 32
    parts_bytes: int = 4

    def line(self):
        return " ".join(map(str, astuple(self))) + "\n"


@dataclass(frozen=True)
class Kernel:
    launch: Launch
    # clang's option: -O0 or -O2.
    level: str
    lines: tuple[str, ...]

    def text(self):
        settings = " ".join(f"{name}={value}" for name, value in asdict(self.launch).items())
        return "\n".join([f"//: {self.level} {settings}", *self.lines, ""])

    @staticmethod
    def parse(text):
        lines = text.splitlines()
        start = next((number for number, line in enumerate(lines) if line.startswith("//: ")), None)
        if start is None:
            raise ValueError("no line starts with '//: ' and gives the launch")
        _, level, *settings = lines[start].split()
        values = dict(setting.split("=") for setting in settings)
        types = {field.name: field.type for field in fields(Launch)}
        if "name" not in values or not values.keys() <= types.keys():
            raise ValueError(f"a launch has a name, and only these settings: {', '.join(types)}")
        launch = Launch(**{name: types[name](value) for name, value in values.items()})
        return Kernel(launch, level, tuple(lines[start + 1 :]))


def block_end(lines, start):
    """The number of the line that closes the block which line `start` opens, or `start` if it opens none."""
    depth = 0
    for number in range(start, len(lines)):
        depth += lines[number].count("{") - lines[number].count("}")
        if depth <= 0:
            return number
    raise ValueError(f"the block of line {start + 1} is not closed")
