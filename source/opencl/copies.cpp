#include "opencl/copies.h"

#include <bit>

namespace nadir::opencl {
namespace {

void appendPart(Submission &submission, const Grid &to, const Grid &from, const Extent &size, bool isLast) {
    const auto isDense = [&](const Grid &grid) {
        return (size[1] == 1 || grid.rowPitch == size[0]) &&
               (size[2] == 1 || grid.slicePitch == size[0] * size[1]);
    };
    // Level Zero's regions and pitches have 32 bits.
    const size_t widest =
        std::max({size[0], size[1], size[2], size[1] > 1 ? std::max(to.rowPitch, from.rowPitch) : 0,
                  size[2] > 1 ? std::max(to.slicePitch, from.slicePitch) : 0});
    if (isDense(to) && isDense(from)) {
        submission.append(isLast, ze.CommandListAppendMemoryCopy, to.start, from.start,
                          size[0] * size[1] * size[2]);
    } else if (widest <= UINT32_MAX) {
        const auto narrow = [](size_t number) { return static_cast<uint32_t>(number); };
        const ze_copy_region_t region{0, 0, 0, narrow(size[0]), narrow(size[1]), narrow(size[2])};
        submission.append(isLast, ze.CommandListAppendMemoryCopyRegion, to.start, &region,
                          narrow(to.rowPitch), narrow(to.slicePitch), from.start, &region,
                          narrow(from.rowPitch), narrow(from.slicePitch));
    } else {
        const size_t outer = size[2] > 1 ? 2 : 1;
        Extent part = size;
        part[outer] = 1;
        for (Extent origin{}; origin[outer] < size[outer]; ++origin[outer])
            appendPart(submission, to.from(origin), from.from(origin), part,
                       isLast && origin[outer] + 1 == size[outer]);
    }
}

} // namespace

Extent extentOf(const size_t *numbers, const char *name) {
    requirePointer(numbers, name);
    return {numbers[0], numbers[1], numbers[2]};
}

void appendCopy(Submission &submission, const Grid &to, const Grid &from, const Extent &size) {
    appendPart(submission, to, from, size, true);
}

std::vector<std::byte> checkedPattern(const void *pattern, size_t patternSize, size_t place, size_t size) {
    requirePointer(pattern, "pattern");
    if (!std::has_single_bit(patternSize) || patternSize > sizeof(cl_long16))
        refuse(CL_INVALID_VALUE, "pattern_size is {}; it must be a power of two up to {}", patternSize,
               sizeof(cl_long16));
    if (place % patternSize != 0 || size % patternSize != 0)
        refuse(CL_INVALID_VALUE, "the fill has {} bytes at {:#x}; both must be multiples of the pattern's {}",
               size, place, patternSize);
    const auto *bytes = static_cast<const std::byte *>(pattern);
    return {bytes, bytes + patternSize};
}

void refuseOverlap(const void *to, const void *from, size_t size) {
    const auto [low, high] = std::minmax({std::bit_cast<uintptr_t>(to), std::bit_cast<uintptr_t>(from)});
    if (high - low < size)
        refuse(CL_MEM_COPY_OVERLAP, "the source and the destination have {} bytes, and lie {} apart", size,
               high - low);
}

} // namespace nadir::opencl
