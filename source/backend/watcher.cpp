#include "backend/watcher.h"

namespace nadir::backend {

void Watcher::watch(const EventRef &event) {
    {
        const std::lock_guard lock(mutex_);
        if (!running_)
            os::startThread("nadir-watcher", {}, [self = shared_from_this()] { self->run(); });
        running_ = true;
        events_.insert_or_assign(event.get(), event);
    }
    notifier_->notifyAll();
}

bool Watcher::collect(std::vector<EventState::Due> &due) {
    const std::lock_guard lock(mutex_);
    const auto isDone = [&](const auto &entry) {
        const EventRef event = entry.second.lock();
        if (!event)
            return true;
        const std::lock_guard eventLock(event->mutex_);
        if (EventState::Due found = event->takeDue(event->status()); !found.listeners.empty())
            due.push_back(std::move(found));
        return event->listeners_.empty();
    };
    return std::erase_if(events_, isDone) != 0;
}

// NOLINTNEXTLINE(bugprone-exception-escape): without a few bytes of memory, the waits could never end.
void Watcher::run() noexcept {
    // It lingers for the next wait of a quick exchange, and wakes now and then to see events that have gone.
    constexpr std::chrono::milliseconds lingerTime{2};
    constexpr std::chrono::milliseconds sweepPeriod{500};
    for (bool idle = false;;) {
        std::vector<EventState::Due> due;
        const bool active = notifier_->waitUntil([&] { return collect(due); },
                                                 os::Clock::now() + (idle ? lingerTime : sweepPeriod));
        for (const EventState::Due &listeners : due)
            listeners.call();
        const std::lock_guard lock(mutex_);
        idle = events_.empty();
        if (idle && !active) {
            running_ = false;
            return;
        }
    }
}

} // namespace nadir::backend
