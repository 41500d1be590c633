#pragma once

#include "common/queue/engine.h"

#include <set>

namespace nadir::backend {

/// The front of every queue: it decides when a command's waits allow it into the QueueEngine.
///
/// Level Zero lets a command wait for a signal that nobody has submitted yet. A device that waited for that
/// would tie up a thread or an engine, or deadlock. So each wait is resolved in one of four ways:
///
/// - The event is signalled already.
/// - An earlier command of this queue signals it, and the queue runs in order.
/// - Another queue has flushed the signalling command to the same GPU. The wait becomes a dependency, which
///   the device waits for. Such waits point only at older work, so they cannot form a cycle.
/// - Otherwise the command is held back, with all behind it, and the thread that signals the event submits
///   them.
///
/// Waits are judged ahead of the device, where they could see an old signal that a queue has yet to reset. So
/// a wait is judged only after every reset of its event that was enqueued before it, and that nothing holds
/// back. That includes other queues' resets: Unified Runtime relies on it, as its queues share one hardware
/// engine.
///
/// Any thread may call anything. One mutex guards it all, and is held while the engine encodes.
class Stream : public std::enable_shared_from_this<Stream> {
public:
    explicit Stream(std::unique_ptr<Queue> queue)
        : engine_(std::make_shared<QueueEngine>(std::move(queue))) {}
    Stream(const Stream &) = delete;
    Stream &operator=(const Stream &) = delete;
    ~Stream() { engine_->close(); }

    /// Returns the serial of the runs' last command. After an exception, either it has taken none of them and
    /// the queue is as it was, or the queue is lost.
    Serial enqueue(std::span<CommandRun> runs);

    /// Whether a command that only waits for the event would have no effect, if it were enqueued now. It
    /// takes no lock.
    bool canSkipWaitFor(const EventState &event) const {
        // A reset is pending only once its command has been submitted, which another thread may be doing.
        return submitted() == end() && state_ <= State::Running && !engine_->hasFailed() &&
               !event.hasPendingResets() && isOver(event);
    }

    /// The serial of the last command so far.
    Serial end() const { return enqueued_; }
    /// The serial of the last command that is not held back.
    Serial submitted() const { return submitted_; }

    /// Whether the caller is one of this queue's host functions.
    bool isOwnThread() const { return engine_->isOwnThread(); }

    /// Returns false if the deadline comes first. Throws DEVICE_LOST once the queue is lost.
    bool wait(Serial serial, os::Deadline deadline) { return engine_->wait(serial, deadline); }

    /// The last commands that can use an allocation. 0 stands for none.
    struct LastUses {
        Serial named = 0;
        Serial indirect = 0;
    };
    LastUses lastUsesOf(ResourceId id);
    /// The allocation has been freed.
    void forget(ResourceId id) noexcept;

    /// Waits for the work that can run, and discards what is held back: all who wait for that get an error.
    /// Returns how many commands it has discarded.
    uint64_t close() noexcept;

private:
    /// Whether the event is signalled by the time that the next command of this queue starts.
    bool isOver(const EventState &event) const { return event.isPromisedBy(this) || event.isSignalled(); }

    // The caller of these holds the mutex.
    void start();
    void holdBack(std::span<CommandRun> runs);
    void noteUses(const CommandRun &run, Serial before);
    /// Takes back all that is held, and unlocks.
    void withdraw(std::unique_lock<std::mutex> &lock) noexcept;
    void submitReady();
    size_t countReady(const CommandRun &run);
    bool resolveWaits(const Command &command, uint64_t order);
    bool resolveWait(EventState &event, uint64_t order);
    void abandon() noexcept;

    enum class Wakeup : uint8_t { EventReset, EventSignalled, EventLost };
    void resume(Wakeup wakeup) noexcept;
    void discardHeld(const char *cause) noexcept;

    const std::shared_ptr<QueueEngine> engine_;
    std::mutex mutex_;
    Fifo<CommandRun> held_;
    /// Keeps the threads running that watch the events for which held commands wait.
    std::set<std::shared_ptr<void>> watchers_;
    std::atomic<Serial> enqueued_{0};
    std::atomic<Serial> submitted_{0};

    /// Of the first held command: how many waits are resolved, and those that the device is to wait for.
    size_t resolvedWaits_ = 0;
    std::vector<QueueEngine::Dependency> dependencies_;

    ResourceMap<Serial> lastUses_;
    /// The last launch with indirect access, and the newest allocation that it can reach.
    Serial lastIndirectUse_ = 0;
    ResourceId newestReachable_ = 0;

    enum class State : uint8_t {
        /// The engine's thread has not been started.
        New,
        /// Nothing is held back.
        Running,
        /// The first held command waits for a call of resume().
        Blocked,
        /// It takes no more work, and what is held back will never run.
        Lost,
    };
    /// It changes only under the mutex.
    std::atomic<State> state_{State::New};
};

} // namespace nadir::backend
