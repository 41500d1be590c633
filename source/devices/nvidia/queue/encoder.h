#pragma once

#include "backend/command.h"
#include "devices/nvidia/queue/kernel_output.h"

namespace nadir::nvidia {

/// A kernel has reported a fault. Its queue is lost, but CUDA is unharmed.
struct LaunchFailure {
    const char *cause;
};

/// Turns operations into the work of one CUDA stream. Its users have a Gpu::Use, and take turns.
class Encoder {
public:
    explicit Encoder(Gpu &gpu) : gpu_(gpu), stream_(gpu.openStream()) {}
    Encoder(const Encoder &) = delete;
    Encoder &operator=(const Encoder &) = delete;
    ~Encoder();

    Cuda::Stream stream() const { return stream_; }

    /// Whether the host has a part in it, which it can do only when all earlier work has finished.
    static bool needsHost(const backend::Operation &operation);

    /// Acquires what it will need. It takes no Gpu::Use, and need not wait for its turn.
    void prepare(const backend::Launch &launch);
    /// It does the host's part at once. Events are left to the caller.
    void encode(const backend::Operation &operation);

private:
    void put(const backend::Copy &copy) const;
    void put(const backend::CopyRegion &copy) const;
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
