#include "devices/host/metrics/roster.h"

#include <utility>

namespace nadir::host {

Roster::Entry::Entry(Roster &roster) : roster_(roster) {
    const std::lock_guard lock(roster_.mutex_);
    next_ = std::exchange(roster_.first_, this);
    if (next_ != nullptr)
        next_->previous_ = this;
    for (Watcher *watcher : roster_.watchers_)
        watcher->entered(thread_);
}

Roster::Entry::~Entry() {
    const std::lock_guard lock(roster_.mutex_);
    for (Watcher *watcher : roster_.watchers_)
        watcher->leaving(thread_);
    (previous_ != nullptr ? previous_->next_ : roster_.first_) = next_;
    if (next_ != nullptr)
        next_->previous_ = previous_;
}

void Roster::watch(Watcher &watcher) {
    const std::lock_guard lock(mutex_);
    watchers_.insert(&watcher);
    isWatched_ = true;
    for (const Entry *entry = first_; entry != nullptr; entry = entry->next_)
        watcher.entered(entry->thread_);
}

void Roster::unwatch(Watcher &watcher) noexcept {
    const std::lock_guard lock(mutex_);
    watchers_.erase(&watcher);
    isWatched_ = !watchers_.empty();
}

} // namespace nadir::host
