#include "common/metrics/polled/group.h"

#include "base/error.h"

namespace nadir::backend {

std::shared_ptr<void> PolledGroup::activate() {
    setTally(start_());
    return {this, [this](void *) { setTally(nullptr); }};
}

void PolledGroup::setTally(std::shared_ptr<Tally> tally) noexcept {
    const std::lock_guard lock(mutex_);
    tally_.swap(tally);
}

std::shared_ptr<Tally> PolledGroup::tally() const {
    const std::lock_guard lock(mutex_);
    if (!tally_)
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
             "{} was not active when it was to be read; see zetContextActivateMetricGroups",
             definition_.name);
    return tally_;
}

} // namespace nadir::backend
