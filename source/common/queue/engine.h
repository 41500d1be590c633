#pragma once

#include "common/queue/compiled_list.h"
#include "common/queue/fifo.h"
#include "common/sync/event_state.h"
#include "common/sync/timeline.h"

namespace nadir::backend {

/// Takes a queue's commands from submission to retirement, for every back end. A Stream gives it only
/// commands whose waits are over, or can be left to the device. A command's serial is its position in the
/// queue, counted from 1.
///
/// A command passes through these stages, in order:
///
/// - Backlog. It waits for room in the ring, or behind a command that the host must run.
/// - Unfenced. The device has it, but nothing will tell the host that it has finished. A fence can cost as
///   much as a launch, so one is encoded only for an event, a waiter, or the next tick of the queue's thread.
/// - In flight. A fence follows it.
/// - Retired. The fence has been reached, its event has been signalled, and waiters see its serial.
///
/// A command that the host runs goes from the backlog straight to retirement, once all before it have
/// retired.
///
/// Threads. The submitting thread encodes what it can at once, and a waiting thread polls and retires, so a
/// launch and its wait involve no other thread. The queue's own thread does the rest: it encodes the backlog,
/// runs host commands, sleeps on the device for waiters that have stopped polling, and retires within
/// milliseconds what nobody waits for. It keeps the engine alive until close() has been called and all has
/// retired.
///
/// Loss. Whichever thread meets a failure records it. The queue's thread then drains the device, retires what
/// did finish, and marks all else lost: first the events, and last the queue itself. So no waiter wakes while
/// the device may still touch its memory.
///
/// Locks. `mutex_` is held while encoding, and `inFlightMutex_` never is, so a timed wait does not block
/// behind a slow device call, unless it retires a signal that releases held commands and so has to submit
/// them. The order is a Stream's mutex, `mutex_`, then `inFlightMutex_` or an event's. Events are signalled
/// with none of them held, as a signal may submit to this very queue.
class QueueEngine : public std::enable_shared_from_this<QueueEngine> {
public:
    /// Another queue's command that must finish first. The device waits for the fence, and retirement for the
    /// serial, so events are signalled in the order in which they depend on each other.
    struct Dependency {
        std::shared_ptr<QueueEngine> producer;
        Serial serial;
        FenceValue fence;
    };

    /// Called once the queue is lost and touches no more memory, on its own thread and with no lock held.
    /// `cause` may be null.
    using LossCallback = std::function<void(const char *cause)>;

    explicit QueueEngine(std::unique_ptr<Queue> queue);

    // The Stream calls these, one at a time.

    /// Starts the queue's thread. It is called until it succeeds, before any of the others.
    void start(LossCallback onLoss);
    /// See Queue::prepare(). It also points the run at this queue's bundles.
    void prepare(CommandRun &run);
    bool canWaitFor(const QueueEngine &producer) const;
    /// Takes the first `count` commands out of a prepared run, with the dependencies of the first of them. It
    /// ignores `Command::waits`. With `more`, the caller will call submit() or flush() next. After NoRoom
    /// nothing has changed; after any other exception the queue is lost.
    void submit(CommandRun &run, size_t count, std::vector<Dependency> &dependencies, bool more);
    void flush();
    /// While the Stream holds commands back, the queue's thread checks that the device is still there.
    void setHeldBack(bool heldBack) noexcept;
    /// Loses the queue once it has run what it has been given.
    void abandon() noexcept;
    /// Ends the thread once the queue has run what it has been given.
    void close() noexcept;

    // Any thread may call these.

    EventState::Help help() const { return {sharedWork_, queue_.get()}; }
    bool hasFailed() const { return hasFailed_; }
    /// Whether the caller is the queue's own thread, which runs its host functions.
    bool isOwnThread() const { return thread_ == std::this_thread::get_id(); }
    bool hasRetired(Serial serial) const { return retired_.reached() >= serial; }
    /// Waits for a serial, whether or not it has been submitted yet. Returns false if the deadline comes
    /// first. Throws DEVICE_LOST once the queue is lost.
    bool wait(Serial serial, os::Deadline deadline);
    /// The first part of a wait: polls and retires on this thread for a moment. If the deadline is still
    /// ahead then, it calls requestRetirement().
    void poll(Serial serial, os::Deadline deadline) noexcept;
    /// Has the queue's thread retire up to `serial` without delay. It takes no lock.
    void requestRetirement(Serial serial) noexcept;

private:
    /// Commands that retire together. Only the last may signal or reset an event, or have a completion.
    struct Batch {
        CommandRun run;
        std::vector<Dependency> dependencies;
        std::unique_ptr<Completion> completion;
        FenceValue fence;
    };

    /// Why the first command of the backlog has not been encoded.
    enum class Stall : uint8_t { None, RingFull, ForAnyThread, ForQueueThread };

    // In engine_encoding.cpp. The caller holds `mutex_`.
    void flushLocked();
    void encodeBacklog(size_t mostCommands);
    /// Encodes one Batch, and returns whether it could.
    bool encodeBatch(Encoder &encoder, size_t &mostCommands);
    bool encodeDependencies(Encoder &encoder, const Batch &batch);
    size_t encodeCommands(Encoder &encoder, const CommandRun &run, size_t &mostCommands,
                          std::unique_ptr<Completion> &completion);
    void setFence(const FenceValue &fence);
    void publishFenced();
    void fenceEncoded();

    // In engine_retirement.cpp.
    void pollOnce(Serial serial, bool mayBlock) noexcept;
    void retire() noexcept;
    bool mayRetire(const std::vector<Dependency> &dependencies) noexcept;
    void retire(CommandRun &run, Timestamps times) noexcept;
    bool canRunOnHost() const;
    void runFrontOnHost(std::unique_lock<std::mutex> &lock);
    void runHostBatches();
    static void awaitDependencies(const std::vector<Dependency> &dependencies);
    /// Called in a catch block.
    void recordFailure() noexcept;
    void finishLoss() noexcept;
    /// Retires all that a drained device has finished, and leaves `isRetiring_` set for good.
    void retireLast() noexcept;

    // In engine_thread.cpp.
    void serve() noexcept;
    void serveHostQueue();
    void awaitHostWork();
    void dropSpent() noexcept;
    bool serveHardwareQueue();
    void awaitOldest(std::optional<FenceValue> roomAt, HardwareQueue::WaitMode mode);
    bool idle(std::unique_lock<std::mutex> &lock);
    bool sleep(std::unique_lock<std::mutex> &lock, os::Deadline deadline);
    bool isUrgent() const { return !hasRetired(wanted_) || !backlog_.empty() || closed_ || abandoned_; }
    void wake() noexcept;

    const std::unique_ptr<Queue> queue_;
    /// Null where the queue's thread runs every command.
    HardwareQueue *const hardware_;
    SharedWork *const sharedWork_;
    const HardwareQueue::Tuning tuning_;
    LossCallback onLoss_;
    std::atomic<std::thread::id> thread_;

    alignas(64) std::mutex mutex_;
    Fifo<Batch> backlog_;
    /// The launches of a host queue's last round, of which each submission frees one. Its thread then finds
    /// their memory in its own allocator's cache, and no other core touches their reference counts.
    std::vector<std::shared_ptr<const Command>> returned_;
    /// Something has changed that the queue's thread should look at.
    std::atomic<bool> hasNews_{false};
    Notifier doorbell_;
    bool closed_ = false;
    bool abandoned_ = false;
    /// Encoded, and not yet in flight. While encoding, the first `fencedBatches_` have their fences.
    Fifo<Batch> unfenced_;
    size_t fencedBatches_ = 0;
    /// Of the backlog's first command: how many of its dependencies are encoded, and how many commands from
    /// it on are known to have no bundle.
    size_t encodedDependencies_ = 0;
    size_t unbundled_ = 0;
    FenceValue roomAt_;
    /// A thread has taken `hostBatches_`, and nothing is encoded until it has finished.
    bool isRunningOnHost_ = false;
    // These are written under the mutex, and waiters read them without it.
    std::atomic<Stall> stall_{Stall::None};
    std::atomic<Serial> encoded_{0};
    std::atomic<Serial> fenced_{0};
    /// The queue's thread sleeps without a time-out.
    std::atomic<bool> isAsleep_{false};

    alignas(64) std::mutex inFlightMutex_;
    Fifo<Batch> inFlight_;
    /// Commands retire in order, so one thread at a time retires them.
    std::atomic<bool> isRetiring_{false};
    Fifo<Batch> hostBatches_;
    /// On their way to `returned_`. Neither grows.
    std::vector<std::shared_ptr<const Command>> spent_;
    /// The length of the next sleep while work is in flight that nobody waits for.
    os::Clock::duration tick_{};

    alignas(64) Timeline retired_;
    /// Somebody sleeps until this serial has retired.
    std::atomic<Serial> wanted_{0};

    alignas(64) std::atomic<bool> hasFailed_{false};
    /// Events may have been marked lost already, and `retired_` is about to be.
    std::atomic<bool> isReportingLoss_{false};
    std::atomic<const char *> causeOfFailure_{nullptr};
    std::atomic<bool> isHeldBack_{false};
    /// A thread has waited for a host queue since that last took commands.
    alignas(64) std::atomic<bool> hasWaiter_{false};
};

/// The host had no memory for a step, which has left everything as it was.
struct NoRoom : std::bad_alloc {};

} // namespace nadir::backend
