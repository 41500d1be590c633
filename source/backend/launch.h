#pragma once

#include "backend/image.h"
#include "backend/program.h"

#include <cstddef>
#include <memory>
#include <vector>

namespace nadir::backend {

/// It saturates.
inline uint64_t countGroups(const Extent &count) {
    const auto product = static_cast<unsigned __int128>(count[0]) * count[1] * count[2];
    return product > UINT64_MAX ? UINT64_MAX : static_cast<uint64_t>(product);
}

/// Counts in the application's memory, which are read when the launch starts.
struct IndirectCounts {
    /// If not null, it replaces `Launch::groupCount`.
    const ze_group_count_t *groups = nullptr;
    /// If not null, the launch does nothing unless `position` is below it.
    const uint32_t *launches = nullptr;
    uint32_t position = 0;
};

/// The sizes are within the device's limits. A count may be 0.
struct Launch {
    std::shared_ptr<const Program> program;
    uint32_t kernel;
    Extent groupSize;
    Extent groupCount;
    Extent globalOffset;
    /// The kernel's own and its arguments'.
    uint32_t localBytes;
    std::vector<std::byte> arguments;
    IndirectCounts indirect;
    /// All groups run at once, and may wait for each other.
    bool cooperative = false;
    /// The least that get_work_dim() gives.
    uint8_t leastDimensions = 1;
    /// From Program::prepare().
    const void *code = nullptr;
    /// By the number of the parameter. Null for a kernel that takes no image.
    std::shared_ptr<const std::vector<ImageRef>> images;

    bool isIndirect() const { return indirect.groups != nullptr || indirect.launches != nullptr; }

    uint64_t groups() const { return countGroups(groupCount); }
};

} // namespace nadir::backend
