#include "common/sync/event_state.h"

#include "base/error.h"
#include "common/sync/watcher.h"

#include <utility>

namespace nadir::backend {
namespace {

using Status = EventRecord::Status;

} // namespace

EventState::EventState(std::shared_ptr<EventRecord> record, bool timed, std::shared_ptr<Watcher> watcher)
    : poolRecord_(std::move(record)),
      record_(*poolRecord_),
      watcher_(std::move(watcher)),
      timed_(timed),
      changed_(watcher_ ? watcher_->notifier() : ownNotifier_) {}

EventState::EventState(Counter counter, bool timed, std::shared_ptr<Watcher> watcher)
    : counter_(std::move(counter)),
      watcher_(std::move(watcher)),
      timed_(timed),
      changed_(watcher_->notifier()) {}

void EventState::Due::call() const noexcept {
    for (const Listener &listener : listeners)
        listener(signalled);
}

EventState::Due EventState::takeDue(Status status) noexcept {
    if (status == Status::Waiting)
        return {};
    return {std::exchange(listeners_, {}), status == Status::Signalled};
}

void EventState::signal(uint64_t startTicks, uint64_t endTicks) noexcept {
    record_.startTicks.store(startTicks, std::memory_order_relaxed);
    record_.endTicks.store(endTicks, std::memory_order_relaxed);
    finish(Status::Signalled);
}

bool EventState::isSignalledOrFail(Status status) const {
    if (status != Status::Lost)
        return status == Status::Signalled;
    const char *cause = causeOfLoss_;
    fail(ZE_RESULT_ERROR_DEVICE_LOST, "{}",
         cause != nullptr ? cause : "the queue that was to signal the event has failed");
}

void EventState::markLost(const char *cause) noexcept {
    causeOfLoss_ = cause;
    finish(Status::Lost);
}

void EventState::finish(Status status) noexcept {
    Due due;
    {
        const std::lock_guard lock(mutex_);
        promisedBy_.store(nullptr, std::memory_order_relaxed);
        if (!counter_.word || status == Status::Lost)
            record_.status = status;
        else if (std::atomic_ref(*counter_.word).fetch_add(counter_.increment) + counter_.increment <
                 counter_.goal)
            status = Status::Waiting;
        due = takeDue(status);
    }
    changed_.notifyAll();
    due.call();
}

void EventState::reset() noexcept {
    record_.status = Status::Waiting;
}

bool EventState::expect(std::weak_ptr<Signaller> signaller, uint64_t count) {
    const std::lock_guard lock(mutex_);
    // Only one is known, so an earlier one must be prompt.
    if (const auto earlier = signaller_.lock(); earlier && earlier != signaller.lock())
        earlier->hurry(signallerCount_);
    signaller_ = std::move(signaller);
    signallerCount_ = count;
    hasSignaller_ = true;
    return watcher_ || !listeners_.empty() || waiters_ != 0;
}

std::pair<std::shared_ptr<Signaller>, uint64_t> EventState::findSignaller() {
    if (!hasSignaller_)
        return {};
    const std::lock_guard lock(mutex_);
    return {signaller_.lock(), signallerCount_};
}

bool EventState::wait(os::Deadline deadline) {
    Status seen = status();
    if (seen == Status::Waiting) {
        ++waiters_;
        if (const auto [signaller, count] = findSignaller(); signaller)
            signaller->approach(count, deadline);
        changed_.waitUntil([&] { return (seen = status()) != Status::Waiting; }, deadline);
        --waiters_;
    }
    return isSignalledOrFail(seen);
}

std::optional<ze_kernel_timestamp_result_t> EventState::times() const {
    if (!isSignalled())
        return std::nullopt;
    const ze_kernel_timestamp_data_t span{record_.startTicks, record_.endTicks};
    return ze_kernel_timestamp_result_t{span, span};
}

std::shared_ptr<void> EventState::startWatcher() const {
    return watcher_->hold();
}

bool EventState::listen(Listener listener) {
    // Nothing may fail once the listener is in place.
    const auto add = [&] {
        const std::lock_guard lock(mutex_);
        if (isSignalledOrFail(status()))
            return false;
        listeners_.push_back(std::move(listener));
        return true;
    };
    if (watcher_ ? isSignalled() || !watcher_->watch(shared_from_this(), add) : !add())
        return false;
    if (const auto [signaller, count] = findSignaller(); signaller)
        signaller->hurry(count);
    return true;
}

} // namespace nadir::backend
