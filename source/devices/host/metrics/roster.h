#pragma once

#include "os_interface/thread.h"

#include <mutex>
#include <set>
#include <vector>

namespace nadir::host {

/// The threads whose work counts as that of one device without parts. They enter and leave it themselves, so
/// metrics follow them from outside, and add nothing to the path of a command.
class Roster {
public:
    /// It is called on the thread itself, but for those that are there when the watch starts.
    class Watcher {
    public:
        virtual ~Watcher() = default;
        virtual void entered(os::ThreadId thread) noexcept = 0;
        virtual void leaving(os::ThreadId thread) noexcept = 0;
    };

    /// The calling thread is on the roster while this lives.
    class Entry {
    public:
        explicit Entry(Roster &roster);
        Entry(const Entry &) = delete;
        Entry &operator=(const Entry &) = delete;
        ~Entry();

    private:
        friend Roster;
        Roster &roster_;
        const os::ThreadId thread_ = os::currentThread();
        /// A list, so that a new thread allocates nothing and cannot fail.
        Entry *previous_ = nullptr;
        Entry *next_ = nullptr;
    };

    void watch(Watcher &watcher);
    void unwatch(Watcher &watcher) noexcept;
    bool isWatched() const { return isWatched_; }

private:
    std::mutex mutex_;
    Entry *first_ = nullptr;
    std::set<Watcher *> watchers_;
    std::atomic<bool> isWatched_{false};
};

/// Those of a device's parts at the lowest level, or its own. Never empty.
using Rosters = std::vector<Roster *>;

} // namespace nadir::host
