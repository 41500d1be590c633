#pragma once

#include "backend/queue.h"
#include "devices/nvidia/queue/kernel_output.h"

namespace nadir::nvidia {

/// Turns operations into the work of one CUDA stream. Its users have a Gpu::Use, and take turns.
class CommandStream {
public:
    CommandStream(Gpu &gpu, backend::Priority priority) : gpu_(gpu), stream_(gpu.openStream(priority)) {}
    CommandStream(const CommandStream &) = delete;
    CommandStream &operator=(const CommandStream &) = delete;
    ~CommandStream();

    Cuda::Stream handle() const { return stream_; }

    /// It is not the device where the host has a part in the operation.
    static backend::Executor executorOf(const backend::Operation &operation);
    /// False for the operations that only carry events.
    static bool hasWork(const backend::Operation &operation);

    /// Acquires what it will need. It takes no Gpu::Use, and need not wait for its turn.
    void prepare(const backend::Launch &launch);
    /// It does the host's part at once. Events are left to the caller.
    void issue(const backend::Operation &operation);

private:
    void put(const backend::Copy &copy) const;
    void put(const backend::CopyRegion &copy) const;
    void put(const backend::CopyImage &copy) const;
    void put(const backend::Fill &fill) const;
    void put(const backend::Launch &launch);
    void put(const backend::WriteTimestamp &command) const;
    void put(const backend::CopyEventTimes &command) const;

    Gpu &gpu_;
    Cuda::Stream stream_;
    std::unique_ptr<KernelOutput> output_;
    /// For compiler::PtxLaunch::arrivals.
    std::shared_ptr<backend::Block> arrivals_;
};

} // namespace nadir::nvidia
