#pragma once

#include "backend/queue.h"

namespace nadir::backend {

/// Memory that is freed when the last copy of the pointer goes.
using Memory = std::shared_ptr<std::byte>;

/// A device that is open for compute. Any thread may call anything, and failures are Errors. Core has
/// checked the arguments against the device's description. It lives as long as the process.
class Device {
public:
    virtual ~Device() = default;

    /// `type` is DEVICE or SHARED. `alignment` is a power of two, or 0.
    virtual Memory allocate(ze_memory_type_t type, size_t size, size_t alignment) = 0;

    /// The sentence of the Error that it may throw becomes the build log.
    virtual std::shared_ptr<const Program> build(const ProgramSource &source) = 0;

    virtual std::unique_ptr<Queue> createQueue(uint32_t ordinal, uint32_t index) = 0;

    struct Clocks {
        std::chrono::nanoseconds host;
        uint64_t deviceTicks;
    };
    /// Both clocks at one moment; the host's is os::rawMonotonicTime().
    virtual Clocks readClocks() = 0;
};

} // namespace nadir::backend
