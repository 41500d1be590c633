#pragma once

#include "backend/queue.h"
#include "backend/semaphore.h"

namespace nadir::backend {

/// A device that is open for compute. Any thread may call anything, and failures are Errors. Core has
/// checked the arguments against the device's description. It lives as long as the process.
class Device {
public:
    virtual ~Device() = default;

    /// The sentence of the Error that it may throw becomes the build log.
    virtual std::shared_ptr<const Program> build(const ProgramSource &source) = 0;

    virtual std::unique_ptr<Queue> createQueue(const ze_command_queue_desc_t &desc) = 0;

    /// Called only if the back end's features have semaphores. On success, the descriptor has been closed.
    virtual std::shared_ptr<Semaphore> importSemaphore(int /*descriptor*/, Semaphore::Kind) {
        return nullptr;
    }

    struct Clocks {
        std::chrono::nanoseconds host;
        uint64_t deviceTicks;
    };
    /// Both clocks at one moment; the host's is os::rawMonotonicTime().
    virtual Clocks readClocks() = 0;
};

} // namespace nadir::backend
