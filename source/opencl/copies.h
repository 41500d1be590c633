// Copies of boxes of bytes.
#pragma once

#include "opencl/submission.h"

#include <array>

namespace nadir::opencl {

using Extent = std::array<size_t, 3>;

/// Rows and slices of bytes.
struct Grid {
    std::byte *start = nullptr;
    size_t rowPitch = 0;
    size_t slicePitch = 0;

    /// The grid that starts at `origin`, whose x counts units of `bytes`.
    Grid from(const Extent &origin, size_t bytes = 1) const {
        return {start + origin[0] * bytes + origin[1] * rowPitch + origin[2] * slicePitch, rowPitch,
                slicePitch};
    }
};

/// An application's array of three numbers.
Extent extentOf(const size_t *numbers, const char *name);

/// The whole command. `size` counts bytes in x.
void appendCopy(Submission &submission, const Grid &to, const Grid &from, const Extent &size);

/// Refuses a pattern that is none of OpenCL's types, or that does not divide the place and the size.
std::vector<std::byte> checkedPattern(const void *pattern, size_t patternSize, size_t place, size_t size);

/// Refuses ranges that share a byte.
void refuseOverlap(const void *to, const void *from, size_t size);

// The actions of plain copies and fills. `kept` holds what owns the memory.

template <class... Kept>
Action copyAction(void *to, const void *from, size_t size, Kept... kept) {
    return [=, owners = std::tuple(std::move(kept)...)](Submission &submission) {
        std::ignore = owners;
        if (size != 0 && to != from)
            submission.append(true, ze.CommandListAppendMemoryCopy, to, from, size);
    };
}

template <class... Kept>
Action fillAction(void *to, std::vector<std::byte> pattern, size_t size, Kept... kept) {
    return [=, pattern = std::move(pattern),
            owners = std::tuple(std::move(kept)...)](Submission &submission) {
        std::ignore = owners;
        if (size != 0)
            submission.append(true, ze.CommandListAppendMemoryFill, to, pattern.data(), pattern.size(), size);
    };
}

} // namespace nadir::opencl
