#pragma once

#include <cstdint>

namespace nadir::backend {

/// A semaphore of another API, such as Vulkan. The host works it for the queues. Any thread may call
/// anything. A binary one ignores the values.
class Semaphore {
public:
    enum class Kind : uint8_t { Binary, Timeline };

    virtual ~Semaphore() = default;

    virtual void signal(uint64_t value) = 0;
    /// Polls once, and takes the signal of a binary one. It returns true also if the device is lost.
    virtual bool tryWait(uint64_t value) noexcept = 0;
};

} // namespace nadir::backend
