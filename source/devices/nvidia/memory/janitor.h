#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <utility>

namespace nadir::nvidia {

/// CUDA waits for every running kernel before it frees memory or unloads a module, and holds up other
/// threads' launches meanwhile. A kernel may run for hours, or wait for one of those. So a thread of its own
/// makes such calls, when the GPU is idle or much memory is at stake. It is never destroyed once it has had a
/// chore.
class Janitor {
public:
    explicit Janitor(std::function<bool()> isGpuIdle) : isGpuIdle_(std::move(isGpuIdle)) {}

    /// `chore` gives back `bytes`, and must not throw.
    void add(const std::function<void()> &chore, size_t bytes) noexcept;
    /// Returns once no memory is left to give back.
    void catchUp();
    /// The same, if there is more than it may keep.
    void catchUpIfBehind();

private:
    void serve() noexcept;

    const std::function<bool()> isGpuIdle_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::pair<std::function<void()>, size_t>> chores_;
    size_t owedBytes_ = 0;
    unsigned waiters_ = 0;
    bool hasThread_ = false;
};

} // namespace nadir::nvidia
