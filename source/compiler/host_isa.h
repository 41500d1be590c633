// The instruction sets that the host compiler targets.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace nadir::compiler {

struct HostIsa {
    /// In NADIR_HOST_ISA, and on the helper's command line.
    std::string_view name;
    /// The level of the x86-64 psABI, as LLVM names it.
    std::string_view cpu;
    uint32_t vectorBytes;
    uint32_t vectorRegisters;
    /// The lanes of a sub-group when rows fill it. Two registers' worth hides latency where they are narrow.
    uint32_t wideLanes;
    /// The lanes for every other group size.
    uint32_t narrowLanes;
    /// The narrowest element that has masked loads and stores; 0 if none has.
    uint32_t maskedElementBytes;
    bool maskRegisters;
    bool fusedMultiplyAdd;
};

/// Each needs all that those before it need.
inline constexpr std::array<HostIsa, 3> hostIsas{{
    {"baseline", "x86-64", 16, 16, 8, 4, 0, false, false},
    {"avx2", "x86-64-v3", 32, 16, 16, 8, 4, false, true},
    {"avx512", "x86-64-v4", 64, 32, 16, 8, 1, true, true},
}};

/// The position in hostIsas of the best that this CPU has. The checks include the operating system's support
/// for the registers.
inline size_t bestHostIsa() {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return 0;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
    return avx512 ? 2 : 1;
}

} // namespace nadir::compiler
