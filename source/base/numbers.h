#pragma once

#include <cstdint>

namespace nadir {

/// How many parts of `size` it takes to hold `amount`.
constexpr uint64_t partsFor(uint64_t amount, uint64_t size) {
    return (amount + size - 1) / size;
}

constexpr uint64_t roundUp(uint64_t amount, uint64_t multiple) {
    return partsFor(amount, multiple) * multiple;
}

/// Fibonacci hashing: it spreads numbers that lie evenly apart over all values of 1 to 63 `bits`.
constexpr uint64_t hashToBits(uint64_t number, int bits) {
    return number * 0x9e37'79b9'7f4a'7c15 >> (64 - bits);
}

} // namespace nadir
