#include "common/sync/timeline.h"

#include "base/error.h"

namespace nadir::backend {

void Timeline::advanceTo(Serial serial) noexcept {
    reached_ = serial;
    if (serial >= wakeAt_) {
        wakeAt_ = UINT64_MAX; // Those who wait for more wake too, and say so again.
        changed_.notifyAll();
    }
}

void Timeline::markLost(const char *cause) noexcept {
    lost_ = cause != nullptr ? cause : "the queue has failed, and its work will not finish";
    changed_.notifyAll();
}

bool Timeline::wait(Serial serial, os::Deadline deadline, bool hasSpun) {
    const auto reached = [&] {
        if (reached_ >= serial || lost_ != nullptr)
            return true;
        for (Serial least = wakeAt_; serial < least && !wakeAt_.compare_exchange_weak(least, serial);) {
        }
        return reached_ >= serial;
    };
    const bool inTime =
        hasSpun ? reached() || changed_.sleepUntil(reached, deadline) : changed_.waitUntil(reached, deadline);
    if (const char *cause = lost_)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "{}", cause);
    return inTime;
}

} // namespace nadir::backend
