// Runs a launch with a fiber for each work-item of a group, one group after the other.
//
// A work-item runs until it must meet others. Barriers and uniform collectives wait for their whole scope,
// and it is an error if a member waits elsewhere or has returned. For non-uniform operations, the lanes that
// are at the earliest position in the source go first, and every lane waits at the end of each round of a
// loop. So the lanes that reach an operation in the same round of each loop around it meet there.
#pragma once

#include "launch.h"

#include <deque>
#include <functional>

/// For each work-item of a launch, the lanes that it met at each of its non-uniform operations.
using Meetings = std::vector<std::deque<uint32_t>>;

struct Schedule {
    /// Groups and work-items take their turns from last to first, and unset variables hold other rubbish.
    /// A kernel without races cannot tell.
    bool isReversed = false;
    /// Code that does not report its position takes the meetings from an earlier run, instead of recording
    /// them.
    bool replaysMeetings = false;
};

/// Calls `kernel` once for each work-item. Throws if work-items wait for each other at different places.
void runLaunch(const Launch &launch, const std::function<void()> &kernel, Schedule schedule,
               Meetings &meetings);

/// What unset memory holds.
constexpr uint8_t rubbishOf(Schedule schedule) {
    return schedule.isReversed ? 0x5a : 0xc3;
}
