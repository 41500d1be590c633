#include "core/group_size.h"

#include "base/error.h"

#include <algorithm>

namespace nadir::core {
namespace {

using backend::Extent;

std::string describe(const Extent &extent) {
    return text("{} x {} x {}", extent[0], extent[1], extent[2]);
}

bool fitsIn(const Extent &extent, const Extent &limit) {
    return extent[0] <= limit[0] && extent[1] <= limit[1] && extent[2] <= limit[2];
}

bool hasZero(const Extent &extent) {
    return std::ranges::find(extent, 0U) != extent.end();
}

Extent maxGroupSize(const ze_device_compute_properties_t &limits) {
    return {limits.maxGroupSizeX, limits.maxGroupSizeY, limits.maxGroupSizeZ};
}

Extent maxGroupCount(const ze_device_compute_properties_t &limits) {
    return {limits.maxGroupCountX, limits.maxGroupCountY, limits.maxGroupCountZ};
}

/// The largest divisor of `number` up to `limit` that is a multiple of `step`, or 0.
uint32_t largestDivisor(uint32_t number, uint32_t limit, uint32_t step) {
    uint32_t divisor = std::min(number, limit) / step * step;
    while (divisor != 0 && number % divisor != 0)
        divisor -= step;
    return divisor;
}

/// The smallest valid size that divides `global` into no more groups than the device allows. If there is
/// none, it is 1 x 1 x 1: the application may split the launch, or else the append names the limit.
Extent smallestGroupSize(const Extent &global, uint32_t mostItems,
                         const ze_device_compute_properties_t &limits) {
    Extent size{1, 1, 1};
    for (size_t dimension = 0; dimension < size.size(); ++dimension) {
        if (global[dimension] <= maxGroupCount(limits)[dimension])
            continue;
        const uint32_t limit = std::min(mostItems, maxGroupSize(limits)[dimension]);
        uint32_t &items = size[dimension];
        while (global[dimension] % items != 0 || global[dimension] / items > maxGroupCount(limits)[dimension])
            if (++items > limit)
                return {1, 1, 1};
        mostItems /= items;
    }
    return size;
}

} // namespace

void checkGroupSize(const Extent &size, const backend::KernelInfo &kernel,
                    const ze_device_compute_properties_t &limits) {
    if (hasZero(size) || !fitsIn(size, maxGroupSize(limits)) ||
        uint64_t{size[0]} * size[1] * size[2] > limits.maxTotalGroupSize)
        fail(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
             "the group size is {}; it must be from 1 x 1 x 1 to {}, with at most {} work-items",
             describe(size), describe(maxGroupSize(limits)), limits.maxTotalGroupSize);
    if (size[0] * size[1] * size[2] > kernel.maxGroupSize)
        fail(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
             "the group size is {}, but the registers of kernel {} leave room for at most {} work-items",
             describe(size), quote(kernel.name), kernel.maxGroupSize);
    if (kernel.requiredGroupSize != Extent{} && size != kernel.requiredGroupSize)
        fail(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, "the group size is {}, but kernel {} requires {}",
             describe(size), quote(kernel.name), describe(kernel.requiredGroupSize));
}

void checkGroupCount(const Extent &count, const ze_device_compute_properties_t &limits) {
    const Extent limit = maxGroupCount(limits);
    if (!fitsIn(count, limit))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the group count is {}; the device's limit is {}",
             describe(count), describe(limit));
    // Work-items have a 64-bit linear id.
    using Wide = unsigned __int128;
    if (Wide{count[0]} * count[1] * count[2] * limits.maxTotalGroupSize > UINT64_MAX)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the group count is {}; one launch has at most {} groups",
             describe(count), UINT64_MAX / limits.maxTotalGroupSize);
}

Extent suggestGroupSize(const Extent &global, const backend::KernelInfo &kernel,
                        const ze_device_compute_properties_t &limits) {
    if (hasZero(global))
        fail(ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION, "the global size is {}; no dimension may be 0",
             describe(global));
    if (kernel.requiredGroupSize != Extent{})
        return kernel.requiredGroupSize;

    // Enough to make a group's own cost small, yet few enough to leave groups for every core.
    constexpr uint32_t preferredItems = 256;
    const uint32_t mostItems = std::min(limits.maxTotalGroupSize, kernel.maxGroupSize);
    Extent size = smallestGroupSize(global, mostItems, limits);
    const uint32_t room = std::min(preferredItems, mostItems);
    // Each dimension in turn grows into the room that the others leave.
    for (size_t dimension = 0; dimension < size.size(); ++dimension) {
        // SYCL asks at every launch, most of which have one dimension, and these divisions are slow.
        if (global[dimension] == 1)
            continue;
        const uint32_t others = size[0] * size[1] * size[2] / size[dimension];
        const uint32_t limit = std::min(room / others, maxGroupSize(limits)[dimension]);
        const uint32_t inSubGroups =
            dimension == 0 ? largestDivisor(global[0], limit, kernel.subGroupSize) : 0;
        size[dimension] = inSubGroups >= size[dimension]
                              ? inSubGroups
                              : std::max(size[dimension], largestDivisor(global[dimension], limit, 1));
    }
    return size;
}

} // namespace nadir::core
