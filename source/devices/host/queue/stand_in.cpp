// An application's thread that waits for a queue without a time-out works on that queue's loops, in place of
// the pool's last helper.
//
// The helper stays asleep from one wait to the next, as waking it costs more than a short loop takes. It
// comes back when a stand-in gives up, when a long loop finds none, and after a nap in which none has come.

#include "devices/host/queue/thread_pool.h"

#include <cfenv>

namespace nadir::host {
namespace {

constexpr std::chrono::milliseconds napTime{1};
/// For a kernel that suits any thread, the functions that it calls, and the application's signal handlers.
constexpr size_t leastStackBytes = 128 << 10;

/// Kernels run in the default mode, and leave the application's exception flags as they were.
class DefaultFloatingPoint {
public:
    DefaultFloatingPoint() {
        std::fegetenv(&saved_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloatingPoint(const DefaultFloatingPoint &) = delete;
    DefaultFloatingPoint &operator=(const DefaultFloatingPoint &) = delete;
    ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

private:
    std::fenv_t saved_{};
};

} // namespace

bool ThreadPool::mayStandIn(const Rank &rank, const Wait &wait) const {
    // A kernel may wait for what this thread is to do after its wait.
    if (rank.queue != wait.queue || rank.isCooperative || (rank.mayWait && !wait.outlastsCommand) ||
        wait.isOver())
        return false;
    // Metrics follow only the threads on a roster.
    return rank.suitsAnyThread && std::ranges::none_of(rosters_, &Roster::isWatched) &&
           os::stackRoom() >= leastStackBytes;
}

void ThreadPool::helpDuring(const Wait &wait) noexcept {
    bool hasSpun = !opened_.spinUntil([&] { return open_ != nullptr || wait.isOver(); });
    if (!hasSpun && !wait.isOver() && !hasStandIn_.exchange(true)) {
        hasSpun = standIn(wait);
        hasStandIn_.store(false, std::memory_order_release);
    }
    if (wait.isOver())
        return;
    recall();
    if (!hasSpun)
        helperLeft_.spinUntil(std::cref(wait.isOver));
}

bool ThreadPool::standIn(const Wait &wait) noexcept {
    const DefaultFloatingPoint mode;
    const unsigned thread = threads_ - 1;
    while (!wait.isOver()) {
        const uint64_t seen = openings_;
        Loop *loop = join(visits_[0], thread);
        const bool helps = loop != nullptr && mayStandIn(loop->rank_, wait) &&
                           tryToGrow(standInsScratch_, loop->scratchBytes_);
        if (helps) {
            if (relief_ != Relieved)
                relief_ = Relieved;
            uint64_t looked = seen;
            const auto shouldLeave = [&] { return wait.isOver() || isOutranked(*loop, looked); };
            work(*loop, thread, standInsScratch_.data(), std::cref(shouldLeave));
        }
        const bool hasOthers = leave(visits_[0], loop);
        if (loop != nullptr && !helps)
            return false;
        if (!hasOthers && !opened_.spinUntil([&] { return openings_ != seen || wait.isOver(); }))
            return true;
    }
    return false;
}

void ThreadPool::sleepWhileRelieved() noexcept {
    for (uint32_t relief = relief_; relief != OnDuty; relief = relief_) {
        const uint32_t next = relief == Relieved || hasStandIn_ ? RelievedEarlier : OnDuty;
        if (relief_.compare_exchange_strong(relief, next) && next != OnDuty)
            os::sleepOn(relief_, next, os::Clock::now() + napTime, false);
    }
}

void ThreadPool::recall() noexcept {
    if (relief_ != OnDuty && relief_.exchange(OnDuty) != OnDuty)
        os::wakeAll(relief_, false);
}

} // namespace nadir::host
