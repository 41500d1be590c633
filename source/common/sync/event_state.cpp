#include "common/sync/event_state.h"

#include "base/error.h"
#include "common/queue/engine.h"
#include "common/sync/watcher.h"

#include <algorithm>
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

void EventState::signal() noexcept {
    record_.startTicks.store(0, std::memory_order_relaxed);
    record_.endTicks.store(0, std::memory_order_relaxed);
    finish(Status::Signalled);
}

void EventState::signalFrom(const QueueEngine &engine, Serial serial, Timestamps times) noexcept {
    record_.startTicks.store(times.start, std::memory_order_relaxed);
    record_.endTicks.store(times.end, std::memory_order_relaxed);
    finish(Status::Signalled, &engine, serial);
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

void EventState::finish(Status status, const QueueEngine *engine, Serial serial) noexcept {
    Due due;
    {
        const std::lock_guard lock(mutex_);
        promisedBy_.store(nullptr, std::memory_order_relaxed);
        if (status == Status::Lost ||
            (engine != nullptr && engine == pendingEngine_ && serial == pending_.serial))
            pendingEngine_.store(nullptr, std::memory_order_relaxed);
        if (status == Status::Lost)
            orderOfLoss_ = takeOrder();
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

void EventState::expectReset(uint64_t order) {
    const std::lock_guard lock(mutex_);
    pendingResets_.insert(std::ranges::upper_bound(pendingResets_, order), order);
    hasPendingResets_ = true;
}

void EventState::finishReset(uint64_t order, bool hasRetired) noexcept {
    Due due;
    {
        const std::lock_guard lock(mutex_);
        if (hasRetired && (record_.status != Status::Lost || order > orderOfLoss_))
            reset();
        if (const auto found = std::ranges::find(pendingResets_, order); found != pendingResets_.end())
            pendingResets_.erase(found);
        hasPendingResets_ = !pendingResets_.empty();
        due.listeners.swap(resetListeners_);
    }
    due.call();
}

bool EventState::listenForReset(uint64_t order, Listener listener) {
    const std::lock_guard lock(mutex_);
    if (pendingResets_.empty() || pendingResets_.front() > order)
        return false;
    resetListeners_.push_back(std::move(listener));
    return true;
}

bool EventState::expect(PendingSignal signal) {
    const QueueEngine *engine = signal.engine.lock().get();
    std::shared_ptr<QueueEngine> earlier;
    const std::lock_guard lock(mutex_);
    if (pendingEngine_ != nullptr) {
        // Waiters poll one queue only, so the other must not need them.
        if (pendingEngine_ != engine)
            earlier = pending_.engine.lock();
        if (earlier)
            earlier->requestRetirement(pending_.serial);
        signal.fence.reset();
    }
    // A counter may take several signals, or none, to reach its goal.
    if (watcher_)
        signal.fence.reset();
    pending_ = std::move(signal);
    pendingEngine_ = engine;
    return watcher_ || !listeners_.empty() || waiters_ != 0;
}

EventState::PendingSignal EventState::pendingSignal() {
    if (pendingEngine_ == nullptr)
        return {};
    const std::lock_guard lock(mutex_);
    return pendingEngine_ != nullptr ? pending_ : PendingSignal{};
}

bool EventState::wait(os::Deadline deadline) {
    Status seen = status();
    if (seen == Status::Waiting) {
        ++waiters_;
        if (const PendingSignal pending = pendingSignal(); const auto engine = pending.engine.lock())
            engine->poll(pending.serial, deadline);
        // The signal counts, even if the event is reset right after it.
        const auto hasEnded = [&] { return seen != Status::Waiting || (seen = status()) != Status::Waiting; };
        if (SharedWork *work = sharedWork_;
            work != nullptr && deadline == os::never && !isPromisedBy(nullptr)) {
            work->helpDuring({helpedQueue_, false, hasEnded});
            if (!hasEnded())
                changed_.sleepUntil(hasEnded, deadline);
        } else {
            changed_.waitUntil(hasEnded, deadline);
        }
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
    if (const PendingSignal pending = pendingSignal(); const auto engine = pending.engine.lock())
        engine->requestRetirement(pending.serial);
    return true;
}

} // namespace nadir::backend
