#pragma once

#include <chrono>
#include <cstdint>

namespace nadir::os {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline constexpr Deadline never = Deadline::max();

/// The deadline for a Level Zero time-out. One too far off to represent means `never`.
inline Deadline deadlineAfter(uint64_t nanoseconds) {
    if (nanoseconds == 0)
        return Deadline::min();
    return nanoseconds > INT64_MAX / 2 ? never : Clock::now() + std::chrono::nanoseconds(nanoseconds);
}

/// The clock of Level Zero's host timestamps: monotonic, and never slewed.
std::chrono::nanoseconds rawMonotonicTime();

/// The same clock, for the timestamps of Sysman's counters.
inline uint64_t microsecondsNow() {
    return static_cast<uint64_t>(
        std::chrono::duration_cast<std::chrono::microseconds>(rawMonotonicTime()).count());
}

} // namespace nadir::os
