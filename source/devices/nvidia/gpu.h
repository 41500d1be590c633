#pragma once

#include "backend/device.h"
#include "backend/priority.h"
#include "devices/nvidia/cuda.h"
#include "devices/nvidia/memory/heaps.h"
#include "devices/nvidia/memory/janitor.h"
#include "devices/nvidia/relaxed_capture_mode.h"

#include <shared_mutex>

namespace nadir::nvidia {

int attributeOf(int device, Cuda::DeviceAttribute fact);

/// A GPU that is open for work. It lives as long as the process, and any thread may use it.
class Gpu {
public:
    explicit Gpu(int device);

    /// While it lives, the thread's CUDA calls are about this GPU, and cannot invalidate the application's
    /// stream captures. The application's own context and capture mode come back after it.
    class Use {
    public:
        explicit Use(const Gpu &gpu) noexcept : isPushed_(cuda().ctxPushCurrent.attempt(gpu.context_) == 0) {}
        Use(const Use &) = delete;
        Use &operator=(const Use &) = delete;
        ~Use();

    private:
        bool isPushed_;
        RelaxedCaptureMode captureMode_;
    };

    int device() const { return device_; }
    Cuda::Context context() const { return context_; }
    /// Throws DEVICE_LOST once a kernel has faulted.
    void checkHealth() const;
    backend::Device::Clocks readClocks();

    /// The driver's memory is apart from the application's, which other processes may get to see.
    Heaps &own() { return own_; }
    Heaps &applications() { return applications_; }

    /// Calls `release` soon, with a Use. It gives back `bytes`.
    void dispose(std::function<void()> release, size_t bytes = 0) noexcept;
    /// Keeps a program that allocates and frees in a loop from running far ahead of the releases.
    void awaitReleases() { janitor_.catchUpIfBehind(); }
    /// Returns `make()`. If that finds no memory, gives back what is not in use and tries again.
    template <class Make>
    auto withRoom(Make make) {
        return retryAfterReclaiming(make, [this] {
            own_.trim();
            applications_.trim();
            janitor_.catchUp();
        });
    }

    /// Whoever gives a GPU the application's work holds this meanwhile.
    static std::shared_lock<std::shared_mutex> admitWork();
    /// No GPU is given work while the result lives.
    static std::unique_lock<std::shared_mutex> pauseSubmission();
    /// Returns when the queues of every GPU are idle. None gets work while the result lives.
    static std::unique_lock<std::shared_mutex> stopAll();

    // The caller of these has a Use.

    /// These two return when they are done. They wait for no queue.
    void copyNow(void *to, const void *from, size_t bytes) const;
    void clearNow(void *start, size_t bytes) const;
    /// Has the stream store the GPU's clock, in nanoseconds.
    void stamp(uint64_t *to, Cuda::Stream stream) const;
    /// For a queue.
    Cuda::Stream openStream(backend::Priority priority);
    void closeStream(Cuda::Stream stream) noexcept;

private:
    bool areQueuesIdle() noexcept;

    const int device_;
    Cuda::Context context_ = nullptr;
    /// For what belongs to no queue.
    Cuda::Stream chores_ = nullptr;
    Cuda::Kernel stamp_ = nullptr;
    std::mutex streamsMutex_;
    std::vector<Cuda::Stream> streams_;
    Janitor janitor_{[this] { return areQueuesIdle(); }};
    Heaps own_{*this};
    Heaps applications_{*this};
};

} // namespace nadir::nvidia
