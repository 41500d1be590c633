"""A kernel as the generator, the oracle and the runner pass it on: OpenCL C whose first line gives the launch."""

from dataclasses import asdict, astuple, dataclass, fields


@dataclass(frozen=True)
class Launch:
    """The fields are in the order in which launch.h reads them."""

    name: str
    size_x: int
    size_y: int
    groups_x: int
    groups_y: int
    lanes: int
    is_indirect: int
    # Whether each buffer starts right after an unmapped page. Otherwise it ends right before one.
    starts_at_guard: int
    a: int
    b: int
    local_bytes: int
    out_bytes: int
    in_bytes: int
    totals_bytes: int
    parts_bytes: int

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
        launch = Launch(*(field.type(values[field.name]) for field in fields(Launch)))
        return Kernel(launch, level, tuple(lines[start + 1 :]))


def block_end(lines, start):
    """The number of the line that closes the block which line `start` opens, or `start` if it opens none."""
    depth = 0
    for number in range(start, len(lines)):
        depth += lines[number].count("{") - lines[number].count("}")
        if depth <= 0:
            return number
    raise ValueError(f"the block of line {start + 1} is not closed")
