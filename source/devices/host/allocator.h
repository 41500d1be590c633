#pragma once

#include "backend/device.h"

#include <atomic>

namespace nadir::host {

/// Host, device and shared memory, which are all the same here. Any thread may use it, and it must outlive
/// its allocations.
///
/// The kernel promises more memory than it has, and kills the process that then touches it. So this keeps
/// count, and refuses what would pass the machine's memory.
class Allocator {
public:
    explicit Allocator(uint64_t capacityBytes) : capacityBytes_(capacityBytes) {}

    /// Throws an Error with the code `exhausted` when there is no room.
    backend::Memory allocate(size_t size, size_t alignment, ze_result_t exhausted);

private:
    class Block;

    const uint64_t capacityBytes_;
    std::atomic<uint64_t> usedBytes_{0};
};

} // namespace nadir::host
