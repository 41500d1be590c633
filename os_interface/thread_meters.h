// What the system measures of this process's threads. Any thread may measure any other. Failures are Errors,
// which say what the user can do where measuring is forbidden.
#pragma once

#include "os_interface/thread.h"

#include <array>
#include <memory>
#include <vector>

namespace nadir::os {

/// Throws if no thread may be measured.
void requireThreadMeters();

/// Notes where a thread is in user code, each time that it has used a period of CPU time.
class ThreadSampler {
public:
    static std::chrono::nanoseconds shortestPeriod();
    /// How long the samples of a busy thread last before they must be drained.
    static std::chrono::nanoseconds capacity(std::chrono::nanoseconds period);

    ThreadSampler(ThreadId thread, std::chrono::nanoseconds period);
    ~ThreadSampler();

    /// Appends the addresses that are new. Returns false if some were lost.
    bool drain(std::vector<uint64_t> &addresses);

private:
    class Ring;
    std::unique_ptr<Ring> ring_;
};

/// What the processor counts of user code.
enum class HardwareEvent : uint8_t { Cycles, Instructions, CacheMisses, BranchMisses };
inline constexpr size_t hardwareEventKinds = 4;

/// Those that this machine counts, all at once. None where it is forbidden.
std::vector<HardwareEvent> findHardwareEvents();

struct ThreadCounts {
    uint64_t cpuNanoseconds = 0;
    uint64_t pageFaults = 0;
    uint64_t contextSwitches = 0;
    /// The part of the CPU time in which the processor's counters were not in other use.
    uint64_t hardwareNanoseconds = 0;
    /// By HardwareEvent.
    std::array<uint64_t, hardwareEventKinds> hardware{};
};

class ThreadCounters {
public:
    ThreadCounters(ThreadId thread, std::span<const HardwareEvent> events);
    ~ThreadCounters();

    /// Adds what has happened since the last call, or since its creation. The thread must be alive.
    void drain(ThreadCounts &totals);

private:
    class Events;
    std::unique_ptr<Events> events_;
};

} // namespace nadir::os
