#pragma once

#include "common/sync/event_state.h"

#include <map>

namespace nadir::backend {

/// Calls the listeners of events that can be signalled behind the driver's back: by another process, or by a
/// store to a counter. It has a thread only while one of them has listeners, or is about to.
class Watcher : public std::enable_shared_from_this<Watcher> {
public:
    /// `notifier` is told of every change of these events, or else polls.
    explicit Watcher(std::shared_ptr<Notifier> notifier) : notifier_(std::move(notifier)) {}

    Notifier &notifier() const { return *notifier_; }

    /// Watches the event, if `addListener` returns true. Returns that.
    bool watch(const EventRef &event, const std::function<bool()> &addListener);
    /// Starts the thread, and keeps it while the result lives.
    std::shared_ptr<void> hold();

private:
    /// The caller holds the mutex.
    void start();
    void run() noexcept;
    /// Takes the listeners of one event that is due, and forgets events that have none left. Returns whether
    /// it has forgotten any.
    bool collect(EventState::Due &due) noexcept;

    const std::shared_ptr<Notifier> notifier_;
    std::mutex mutex_;
    std::map<const EventState *, std::weak_ptr<EventState>> events_;
    std::weak_ptr<void> hold_;
    bool running_ = false;
};

} // namespace nadir::backend
