// What the workloads of both suites use.
#pragma once

#include "workloads.h"

#include <fmt/format.h>

#include <cmath>

namespace suite {

/// Each result may be off by `tolerance` times its size, or times 1 if it is smaller. `mayDiffer` results
/// are let off altogether.
template <class Reference>
std::string compare(const Floats &output, size_t stride, double tolerance, Reference reference,
                    size_t mayDiffer = 0) {
    size_t differing = 0;
    for (size_t i = 0; i < output.size(); i += stride) {
        const double expected = reference(i);
        const bool close = std::abs(output[i] - expected) <= tolerance * std::max(1.0, std::abs(expected));
        if (!close && ++differing > mayDiffer)
            return fmt::format("result {} is {}, not {}", i, output[i], expected);
    }
    return "";
}

inline uint32_t choose(Size size, uint32_t small, uint32_t full, uint32_t large) {
    return std::array{small, full, large}.at(static_cast<size_t>(size));
}

} // namespace suite
