#pragma once

#include "backend/command.h"
#include "common/sync/notifier.h"

#include <level_zero/ze_api.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace nadir::backend {

class Stream;
class Watcher;

/// The part of an event that lives in its pool's memory, where a device can reach it. It starts as zeros.
struct EventRecord {
    /// Devices store 64 bits.
    enum class Status : uint64_t { Waiting, Signalled, Lost }; // NOLINT(performance-enum-size)

    std::atomic<Status> status{Status::Waiting};
    /// On the device's clock; written before the status.
    std::atomic<uint64_t> startTicks{0};
    std::atomic<uint64_t> endTicks{0};
};

/// A queue that notices a finished command within milliseconds, and at once only if somebody asks it to.
/// `count` is as Queue::wait() has it.
class Signaller {
public:
    virtual ~Signaller() = default;
    /// Looks on this thread for a moment, but not past the deadline. Then it does as hurry(), unless the
    /// deadline has passed.
    virtual void approach(uint64_t count, os::Deadline deadline) = 0;
    /// Takes no lock.
    virtual void hurry(uint64_t count) noexcept = 0;
};

/// An event, shared by its handle and by the commands that name it. Any thread may call anything.
class EventState : public std::enable_shared_from_this<EventState> {
public:
    /// A word of somebody else's that says when the event is signalled.
    struct Counter {
        std::shared_ptr<uint64_t> word;
        /// The event is signalled while the word holds at least this.
        uint64_t goal = 0;
        /// What signal() adds to the word.
        uint64_t increment = 0;
    };

    /// With a record of its own. A `timed` event asks the device for its command's times.
    explicit EventState(bool timed) : timed_(timed) {}
    /// `record` keeps its pool's memory alive. There is a `watcher` if other processes can change it.
    EventState(std::shared_ptr<EventRecord> record, bool timed, std::shared_ptr<Watcher> watcher);
    EventState(Counter counter, bool timed, std::shared_ptr<Watcher> watcher);

    bool timed() const { return timed_; }
    /// Its word is null where the event has none.
    const Counter &counter() const { return counter_; }

    /// Whoever sets an event, or sees a device set it, calls this: it releases the work that waits.
    void signal(uint64_t startTicks = 0, uint64_t endTicks = 0) noexcept;
    /// The command that was to signal it will never run. Waits throw DEVICE_LOST, as those of a Timeline do.
    void markLost(const char *cause = nullptr) noexcept;
    void reset() noexcept;

    /// Says that a command which signals it is on its way through the queue of `stream`. The signal ends
    /// that.
    void promise(const Stream *stream) noexcept {
        if (!watcher_)
            promisedBy_.store(stream, std::memory_order_relaxed);
    }
    bool isPromisedBy(const Stream *stream) const {
        return promisedBy_.load(std::memory_order_relaxed) == stream;
    }

    /// Says who is to signal it. Returns whether somebody is waiting already, or may without a word.
    bool expect(std::weak_ptr<Signaller> signaller, uint64_t count);

    /// Returns false if the deadline comes first.
    bool wait(os::Deadline deadline);
    bool isSignalled() const { return status() == EventRecord::Status::Signalled; }

    /// Empty until it is signalled.
    std::optional<ze_kernel_timestamp_result_t> times() const;

    /// Gets true for a signal and false for a loss. It runs on the signalling thread, and must not throw.
    using Listener = std::function<void(bool signalled)>;

    /// While the result lives, listen() has no thread to start. Null where it has none anyway.
    std::shared_ptr<void> holdWatcher() const {
        return watcher_ && !isSignalled() ? startWatcher() : nullptr;
    }
    /// Calls `listener` at the next signal. Returns false instead if the event is signalled already.
    bool listen(Listener listener);

private:
    friend Watcher;

    /// Listeners whose time has come.
    struct Due {
        std::vector<Listener> listeners;
        bool signalled = false;

        void call() const noexcept;
    };

    EventRecord::Status status() const {
        if (counter_.word && std::atomic_ref(*counter_.word) >= counter_.goal)
            return EventRecord::Status::Signalled;
        return record_.status;
    }
    bool isSignalledOrFail(EventRecord::Status status) const;
    std::shared_ptr<void> startWatcher() const;
    std::pair<std::shared_ptr<Signaller>, uint64_t> findSignaller();
    /// The caller holds the mutex.
    Due takeDue(EventRecord::Status status) noexcept;
    void finish(EventRecord::Status status) noexcept;

    EventRecord ownRecord_;
    std::shared_ptr<EventRecord> poolRecord_;
    EventRecord &record_ = ownRecord_;
    Counter counter_;
    std::shared_ptr<Watcher> watcher_;
    bool timed_;
    std::atomic<const Stream *> promisedBy_{nullptr};
    std::atomic<const char *> causeOfLoss_{nullptr};
    Notifier ownNotifier_;
    Notifier &changed_ = ownNotifier_;
    std::mutex mutex_;
    std::vector<Listener> listeners_;
    std::weak_ptr<Signaller> signaller_;
    uint64_t signallerCount_ = 0;
    std::atomic<bool> hasSignaller_{false};
    std::atomic<uint32_t> waiters_{0};
};

} // namespace nadir::backend
