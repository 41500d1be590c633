// The atomic operations of the data ports.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nadir::emulator::eu {

/// As messages to the load-store cache number them.
enum class Atomic : std::uint8_t {
    increment = 8,
    decrement,
    load,
    store,
    add,
    subtract,
    signedMin,
    signedMax,
    unsignedMin,
    unsignedMax,
    compareExchange,
    floatAdd,
    floatSubtract,
    floatMin,
    floatMax,
    floatCompareExchange,
    bitAnd,
    bitOr,
    bitXor,
};

/// By their numbers in messages to the older data port.
Atomic olderIntegerAtomic(std::uint32_t code);
Atomic olderFloatAtomic(std::uint32_t code);

unsigned operandCount(Atomic operation);

/// Acts on 2, 4 or 8 aligned bytes, atomically for the CPU too. Returns what they held.
std::uint64_t applyAtomic(Atomic operation, std::byte *at, unsigned size, std::uint64_t first,
                          std::uint64_t second);

} // namespace nadir::emulator::eu
