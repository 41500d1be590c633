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

} // namespace nadir
