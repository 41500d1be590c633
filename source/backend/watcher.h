#pragma once

#include "backend/event_state.h"

#include <map>

namespace nadir::backend {

/// Calls the listeners of events that can be signalled behind the driver's back: by another process, or by a
/// store to a counter. It has a thread only while one of them has listeners.
class Watcher : public std::enable_shared_from_this<Watcher> {
public:
    /// `notifier` is told of every change of these events, or else polls.
    explicit Watcher(std::shared_ptr<Notifier> notifier) : notifier_(std::move(notifier)) {}

    Notifier &notifier() const { return *notifier_; }

    /// Call it after adding a listener.
    void watch(const EventRef &event);

private:
    void run() noexcept;
    /// Forgets the events that have no listeners left. Returns whether there were any such.
    bool collect(std::vector<EventState::Due> &due);

    const std::shared_ptr<Notifier> notifier_;
    std::mutex mutex_;
    std::map<const EventState *, std::weak_ptr<EventState>> events_;
    bool running_ = false;
};

} // namespace nadir::backend
