#include "common/sync/watcher.h"

namespace nadir::backend {

void Watcher::start() {
    if (!running_)
        os::startThread("nadir-watcher", {}, [self = shared_from_this()] { self->run(); });
    running_ = true;
}

bool Watcher::watch(const EventRef &event, const std::function<bool()> &addListener) {
    std::unique_lock lock(mutex_);
    start();
    events_.insert_or_assign(event.get(), event);
    const bool added = addListener();
    lock.unlock();
    notifier_->notifyAll();
    return added;
}

std::shared_ptr<void> Watcher::hold() {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void> held = hold_.lock();
    if (!held)
        hold_ = held = {this, [notifier = notifier_](void *) { notifier->notifyAll(); }};
    start();
    return held;
}

bool Watcher::collect(EventState::Due &due) noexcept {
    const std::lock_guard lock(mutex_);
    const auto isDone = [&](const auto &entry) {
        const EventRef event = entry.second.lock();
        if (!event)
            return true;
        std::unique_lock eventLock(event->mutex_);
        const EventState::Counter &counter = event->counter_;
        if (counter.readDeviceWord && !event->listeners_.empty() && due.listeners.empty()) {
            eventLock.unlock();
            const bool isReached = counter.readDeviceWord() >= counter.goal;
            eventLock.lock();
            if (isReached)
                due = event->takeDue(EventRecord::Status::Signalled);
        }
        // Once nobody listens, the application may free a counter of its own.
        if (!event->listeners_.empty() && due.listeners.empty())
            due = event->takeDue(event->status());
        return event->listeners_.empty();
    };
    return std::erase_if(events_, isDone) != 0;
}

void Watcher::run() noexcept {
    // It lingers for the next wait of a quick exchange, and wakes now and then to see events that have gone.
    constexpr std::chrono::milliseconds lingerTime{2};
    constexpr std::chrono::milliseconds sweepPeriod{500};
    const auto isUnused = [&] {
        const std::lock_guard lock(mutex_);
        return events_.empty() && hold_.expired();
    };
    for (bool idle = false;; idle = isUnused()) {
        EventState::Due due;
        const bool active = notifier_->waitUntil([&] { return collect(due) || (!idle && isUnused()); },
                                                 os::Clock::now() + (idle ? lingerTime : sweepPeriod));
        due.call();
        if (const std::lock_guard lock(mutex_); !active && events_.empty() && hold_.expired()) {
            running_ = false;
            hold_.reset();
            return;
        }
    }
}

} // namespace nadir::backend
