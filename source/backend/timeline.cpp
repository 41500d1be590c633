#include "backend/timeline.h"

#include "base/error.h"

namespace nadir::backend {

void Timeline::advanceTo(uint64_t count) noexcept {
    reached_ = count;
    if (count >= wakeAt_) {
        wakeAt_ = UINT64_MAX; // Those who wait for more wake too, and say so again.
        changed_.notifyAll();
    }
}

void Timeline::markLost() noexcept {
    lost_ = true;
    changed_.notifyAll();
}

bool Timeline::wait(uint64_t count, os::Deadline deadline) {
    const auto reached = [&] {
        if (reached_ >= count || lost_)
            return true;
        for (uint64_t least = wakeAt_; count < least && !wakeAt_.compare_exchange_weak(least, count);) {
        }
        return reached_ >= count;
    };
    const bool inTime = changed_.waitUntil(reached, deadline);
    if (lost_)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the queue has failed, and its work will not finish");
    return inTime;
}

} // namespace nadir::backend
