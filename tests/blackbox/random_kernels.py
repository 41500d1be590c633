"""Writes seeded random kernels in the language that OpenCL C and C++ share.

They have no undefined behaviour and no races, so the host's C++ compiler says what each must compute.
"""

import argparse
import random
from pathlib import Path

VARIABLES = [f"v{i}" for i in range(4)]
UNIFORM = ["a", "b", "items", "(uint)get_group_id(0)", "(uint)get_local_size(0)"]
IDS = ["gid", "lid", "(uint)get_global_id(0)", "(uint)get_local_id(0)", "(uint)get_local_id(1)"]


class Kernel:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.has_barriers = seed % 3 == 0
        self.loops = 0
        # Each work-item has four outputs: side by side, or a launch apart.
        self.slot = self.pick(["gid * 4 + {}", "{} * total + gid", "(total - 1 - gid) * 4 + {}"])

    def constant(self):
        return f"{self.pick([1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 100, 255, 0x7FFFFFF0, 0xFFFFFFF8])}u"

    def address(self):
        """Mostly linear in the ids, with wraps and clamps that break a run of lanes somewhere."""
        index = f"{self.pick(IDS)} * {self.pick([1, 1, 1, 2, 3, 4, 9])}u + {self.pick([*UNIFORM, self.constant()])}"
        return self.pick(
            [
                f"({index}) & 1023u",
                f"({index}) % {self.pick(['37u', '1000u', '(a + 1)'])}",
                f"({index}) / {self.pick(['4u', '20u', '(a + 1)'])} % 1024",
                f"({index}) >> {self.pick([1, 3, 5])} & 1023u",
                f"(uchar)({index})",
                f"(signed char)({index}) + 128",
                f"min({index}, 77u)",
                f"clamp((int)({index}) % 2000 - 20, 0, 50)",
                f"1199 - {self.pick(IDS)}",
                f"(uint)get_local_id(0) * {self.pick(['9u', '(a % 7u)'])} + {self.pick(UNIFORM)} % 64u",
                "600 - (int)get_local_id(0) * (int)(b % 7u)",
                f"{self.pick(IDS)} + a",
                f"{self.pick(VARIABLES)} & 1023u",
            ]
        )

    def value(self, leaves, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return self.pick([*leaves, self.constant()])
        x, y = self.value(leaves, depth - 1), self.value(leaves, depth - 1)
        forms = [
            f"({x} {self.pick('+-*^&|')} {y})",
            f"({x} {self.pick('+-*^&|')} {y})",
            f"({x} {self.pick(['<<', '>>'])} ({y} & 31u))",
            f"({x} {self.pick('/%')} ({y} | 1u))",
            f"(uint)((int){x} {self.pick('/%')} (int)({y} % 50u + 1))",
            f"(uint)((ulong){x} * {y} >> 19)",
            f"(uint)(short){x}",
            f"{self.pick(['min', 'max'])}({x}, {y})",
            f"({x} < {y} ? {x} + 1 : ~{y})",
        ]
        if leaves is not UNIFORM:
            forms += [f"in[{self.address()}]"] * 3 + [f"own[{x} & 7u]"]
        return self.pick(forms)

    def any_value(self):
        return self.value([*VARIABLES, *VARIABLES, *IDS, *UNIFORM])

    def condition(self, uniform):
        if uniform:
            return f"{self.value(UNIFORM, 1)} % 3u != 0"
        return self.pick(
            [
                f"{self.any_value()} % 4u {self.pick(['==', '!='])} 0",
                f"{self.pick(IDS)} {self.pick('<>')} {self.pick(['3u', '16u', 'a'])}",
                f"(int){self.pick(VARIABLES)} < 0 {self.pick(['&&', '||'])} {self.any_value()} % 3u == 1",
            ]
        )

    def block(self, depth, together, in_loop):
        """Where the group's work-items are `together`, they may meet at barriers, and none may jump away."""
        return "{\n" + "\n".join(self.statement(depth, together, in_loop) for _ in range(self.pick([1, 2, 3]))) + "\n}"

    def statement(self, depth, together, in_loop):
        kinds = ["assign", "assign", "store", "own"] + ["if", "if", "loop", "loop", "switch"] * (depth > 0)
        kinds += ["exchange"] * 3 if together else ["jump"] * (2 * in_loop) + ["return"] * (not self.has_barriers)
        target = self.pick(VARIABLES)
        uniform = self.random.random() < 0.4
        match self.pick(kinds):
            case "assign":
                return f"{target} {self.pick(['=', '+=', '^='])} {self.any_value()};"
            case "store":
                return f"out[{self.slot.format(self.pick('0123'))}] {self.pick(['=', '+='])} {self.any_value()};"
            case "own":
                return f"own[{self.any_value()} & 7u] = {target};"
            case "if":
                arms = [self.block(depth - 1, together and uniform, in_loop and not together) for _ in range(2)]
                return f"if ({self.condition(uniform)}) {arms[0]}" + self.pick(["", f" else {arms[1]}"])
            case "loop":
                self.loops += 1
                i = f"i{self.loops}"
                rounds = self.value(UNIFORM, 1) if uniform else self.any_value()
                body = self.block(depth - 1, together and uniform, True)
                return f"for (uint {i} = 0, n{i} = {rounds} % 5u; {i} < n{i}; ++{i}) {{ {target} += {i};\n{body} }}"
            case "switch":
                cases = (
                    f"case {n}: {self.block(depth - 1, False, False)} {self.pick(['', 'break;'])}" for n in range(3)
                )
                return f"switch ({self.any_value()} % 4u) {{\n" + "\n".join(cases) + "\n}"
            case "exchange":
                other = self.pick([self.any_value(), "lid + 1", "items - 1 - lid", "a"])
                meet = "barrier(CLK_LOCAL_MEM_FENCE);"
                return f"board[lid] = {self.pick(VARIABLES)}; {meet} {target} += board[({other}) % items]; {meet}"
            case "jump":
                return f"if ({self.condition(uniform)}) {self.pick(['break', 'continue'])};"
            case _:
                return f"if ({self.condition(uniform)} && v0 % 3u == 0) return;"

    def source(self, name):
        body = "\n".join(self.statement(3, self.has_barriers, False) for _ in range(4))
        results = "\n".join(f"out[{self.slot.format(i)}] ^= {v} + own[v0 & 7u];" for i, v in enumerate(VARIABLES))
        return f"""
kernel void {name}(global uint *out, global const uint *in, uint a, uint b) {{
local uint board[128];
uint gid = get_global_linear_id(), lid = get_local_linear_id();
uint items = get_local_size(0) * get_local_size(1), total = get_global_size(0) * get_global_size(1);
uint v0 = in[gid], v1 = gid, v2 = a, v3 = 1, own[8] = {{1, 2, 3, 4, 5, 6, 7, 8}};
{body}
{results}
}}
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    names = {seed: f"random_{seed}" for seed in range(options.first_seed, options.first_seed + options.count)}
    listing = "#define RANDOM_KERNELS(F) " + " ".join(f"F({name})" for name in names.values())
    options.output.write_text("".join(Kernel(seed).source(name) for seed, name in names.items()) + listing + "\n")


if __name__ == "__main__":
    main()
