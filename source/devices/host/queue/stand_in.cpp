// An application's thread that waits for a queue without a time-out works on that queue's loops, in place of
// the pool's last helper.
//
// The helper stays asleep from one wait to the next, as waking it costs more than a short loop takes. It
// comes back when a stand-in gives up, when a long loop finds none, and after a nap in which none has come.

#include "compiler/host_image.h"
#include "devices/host/queue/thread_pool.h"

#include <cfenv>

namespace nadir::host {
namespace {

constexpr std::chrono::milliseconds napTime{2};
/// For the C library's functions that kernels call, and for the application's signal handlers.
constexpr size_t stackReserveBytes = 512 << 10;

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

// Metrics follow only the threads on a roster.
bool ThreadPool::mayStandIn() const {
    return std::ranges::none_of(rosters_, &Roster::isWatched) &&
           os::stackRoom() >= compiler::hostStackBytes + stackReserveBytes;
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
        // A kernel may wait for what this thread is to do after its wait, so the wait must not be over.
        const bool helps = loop != nullptr && loop->rank_.queue == wait.queue && !loop->rank_.isCooperative &&
                           (!loop->rank_.mayWait || (wait.outlastsCommand && !wait.isOver())) &&
                           mayStandIn() && tryToGrow(standInsScratch_, loop->scratchBytes_);
        if (helps) {
            if (relief_ != Relieved)
                relief_ = Relieved;
            struct {
                const Wait &wait;
                const Loop &loop;
                uint64_t looked;
            } state{wait, *loop, seen};
            work(*loop, thread, standInsScratch_.data(),
                 [this, &state] { return state.wait.isOver() || isOutranked(state.loop, state.looked); });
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
