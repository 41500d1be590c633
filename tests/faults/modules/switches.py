"""Prints SPIR-V assembly with a kernel for each width of a switch's selector.

Kernel kN converts x[id], with its sign, to N bits. It stores the place of that value among the cases, from 1,
or else 0.
"""

WIDTHS = [1, 2, 3, 7, 8, 9, 24, 31, 33, 39, 40, 63, 64, 65, 96, 127, 128, 200]
CASES = [1, -1, -2, 0xFFFFFFFF, -(1 << 62)]


def literal(value, bits):
    return " ".join(f"!{value >> shift & 0xFFFFFFFF}" for shift in range(0, bits, 32))


def kernel(bits):
    places = {}
    for place, value in enumerate(CASES, 1):
        places.setdefault(value % (1 << bits), place)
    k = f"%k{bits}"
    cases = " ".join(f"{literal(value, bits)} {k}_{place}" for value, place in places.items())
    blocks = "\n".join(f"{k}_{place} = OpLabel\nOpBranch {k}_end" for place in places.values())
    sources = " ".join(f"%c{place} {k}_{place}" for place in places.values())
    return f"""{k} = OpFunction %void None %kernel
{k}_out = OpFunctionParameter %pointer
{k}_in = OpFunctionParameter %pointer
{k}_top = OpLabel
{k}_id = OpLoad %u64 %linear
{k}_from = OpPtrAccessChain %pointer {k}_in {k}_id
{k}_x = OpLoad %u64 {k}_from
{k}_selector = {"OpCopyObject" if bits == 64 else "OpSConvert"} %u{bits} {k}_x
OpSelectionMerge {k}_end None
OpSwitch {k}_selector {k}_end {cases}
{blocks}
{k}_end = OpLabel
{k}_place = OpPhi %u64 %c0 {k}_top {sources}
{k}_to = OpPtrAccessChain %pointer {k}_out {k}_id
OpStore {k}_to {k}_place
OpReturn
OpFunctionEnd"""


for capability in ("Addresses", "Kernel", "Int8", "Int16", "Int64", "ArbitraryPrecisionIntegersINTEL"):
    print("OpCapability", capability)
print('OpExtension "SPV_INTEL_arbitrary_precision_integers"\nOpMemoryModel Physical64 OpenCL')
print(*(f'OpEntryPoint Kernel %k{bits} "k{bits}" %linear' for bits in WIDTHS), sep="\n")
print("OpDecorate %linear BuiltIn GlobalLinearId")
print(*(f"%u{bits} = OpTypeInt {bits} 0" for bits in WIDTHS), sep="\n")
print(*(f"%c{place} = OpConstant %u64 {place}" for place in range(len(CASES) + 1)), sep="\n")
print("""%void = OpTypeVoid
%pointer = OpTypePointer CrossWorkgroup %u64
%input = OpTypePointer Input %u64
%kernel = OpTypeFunction %void %pointer %pointer
%linear = OpVariable %input Input""")
print(*map(kernel, WIDTHS), sep="\n")
