#pragma once

#include "backend/device.h"
#include "devices/nvidia/cuda.h"
#include "os_interface/memory.h"

namespace nadir::nvidia {

int factOf(int device, Cuda::Fact fact);

/// A GPU that is open for work. It lives as long as the process, and any thread may use it.
class Gpu {
public:
    explicit Gpu(int device);

    /// While it lives, the thread's CUDA calls are about this GPU. The application's own context comes back
    /// after it.
    class Use {
    public:
        explicit Use(const Gpu &gpu) noexcept : isPushed_(cuda().pushContext.attempt(gpu.context_) == 0) {}
        Use(const Use &) = delete;
        Use &operator=(const Use &) = delete;
        ~Use();

    private:
        bool isPushed_;
    };

    int device() const { return device_; }
    /// Throws DEVICE_LOST once a kernel has faulted.
    void checkHealth() const;
    backend::Device::Clocks readClocks();

    // The caller of these has a Use.

    /// Of device memory, from a pool.
    std::shared_ptr<std::byte> allocate(size_t bytes) const;
    /// Returns when it is done. It waits for no queue.
    void copyNow(void *to, const void *from, size_t bytes) const;
    /// Has the stream store the GPU's clock, in nanoseconds.
    void stamp(uint64_t *to, Cuda::Stream stream) const;
    static Cuda::Stream createStream();

private:
    const int device_;
    Cuda::Context context_ = nullptr;
    /// For what belongs to no queue.
    Cuda::Stream chores_ = nullptr;
    Cuda::Pool pool_ = nullptr;
    Cuda::Kernel stamp_ = nullptr;
};

/// Lets every GPU reach the pages, while the result lives. The caller has a Use.
std::shared_ptr<std::byte> pinPages(const Gpu &gpu, const std::shared_ptr<os::Pages> &pages);

} // namespace nadir::nvidia
