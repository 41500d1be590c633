#pragma once

#include "backend/launch.h"

#include <chrono>
#include <map>
#include <mutex>

namespace nadir::intel {

/// How long the launches of each kernel have lately taken on one channel, for the sake of i915's watchdog.
///
/// Only whole batches are timed, so each kernel in a batch is taken to have needed all of its time. That errs
/// on the safe side, and only in batches that are long enough to keep the engine busy anyway.
class LaunchTimes {
public:
    /// A program may get the address of one that is gone, and then starts with that one's times.
    using Kernel = std::pair<const backend::Program *, uint32_t>;
    static Kernel kernelOf(const backend::Launch &launch) { return {launch.program.get(), launch.kernel}; }

    /// In units of 100 ms, and at least 1. Any thread may call it.
    uint32_t loadOf(const Kernel &kernel) const;
    /// A batch with these launches has taken that long. They are sorted in place.
    void learn(std::span<Kernel> launches, std::chrono::duration<double> time) noexcept;

private:
    mutable std::mutex mutex_;
    std::map<Kernel, uint32_t> loads_;
};

} // namespace nadir::intel
