// Boxes of bytes within rows and slices.
#pragma once

#include <array>
#include <cstddef>

namespace nadir {

/// Whether two boxes of one size and the same pitches have a byte in common. Their starts lie `distance`
/// apart.
inline bool boxesOverlap(size_t distance, const std::array<size_t, 3> &size, size_t rowPitch,
                         size_t slicePitch) {
    // Whether `length` is a number of steps that is less than `count`, plus or minus a rest that `fits`.
    const auto isWithinSteps = [](size_t length, size_t step, size_t count, const auto &fits) {
        if (count == 1)
            return fits(length);
        const size_t steps = length / step, rest = length % step;
        return (steps < count && fits(rest)) || (steps + 1 < count && fits(step - rest));
    };
    return isWithinSteps(distance, slicePitch, size[2], [&](size_t inSlice) {
        return isWithinSteps(inSlice, rowPitch, size[1], [&](size_t inRow) { return inRow < size[0]; });
    });
}

} // namespace nadir
