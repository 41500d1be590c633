#include "common/sync/timeline.h"

#include "base/error.h"

namespace nadir::backend {

void Timeline::advanceTo(uint64_t count) noexcept {
    reached_ = count;
    if (count >= wakeAt_) {
        wakeAt_ = UINT64_MAX; // Those who wait for more wake too, and say so again.
        changed_.notifyAll();
    }
}

void Timeline::markLost(const char *cause) noexcept {
    lost_ = cause != nullptr ? cause : "the queue has failed, and its work will not finish";
    changed_.notifyAll();
}

bool Timeline::wait(uint64_t count, os::Deadline deadline) {
    const auto reached = [&] {
        if (reached_ >= count || lost_ != nullptr)
            return true;
        for (uint64_t least = wakeAt_; count < least && !wakeAt_.compare_exchange_weak(least, count);) {
        }
        return reached_ >= count;
    };
    const bool inTime = changed_.waitUntil(reached, deadline);
    if (const char *cause = lost_)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "{}", cause);
    return inTime;
}

} // namespace nadir::backend
