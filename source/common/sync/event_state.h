#pragma once

#include "backend/queue.h"
#include "common/sync/timeline.h"

#include <level_zero/ze_api.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace nadir::backend {

class QueueEngine;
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

/// An event, shared by its handle and by the commands that name it. It is Waiting, Signalled or Lost, and
/// only the host changes that: a queue signals it when it retires the command. A GPU's queue retires promptly
/// only when asked to, so the event remembers which queue has its signal in flight, and waiters poll that
/// queue.
///
/// Any thread may call anything. The mutex guards the listeners and what is pending, and is never held
/// while a listener runs.
class EventState : public std::enable_shared_from_this<EventState> {
public:
    /// A word of somebody else's that says when the event is signalled.
    struct Counter {
        std::shared_ptr<uint64_t> word;
        /// The event is signalled while the word holds at least this.
        uint64_t goal = 0;
        /// What signal() adds to the word.
        uint64_t increment = 0;
        /// Reads a second word, which releases waiting commands too once it holds the goal. It may be empty.
        /// It may be slow, so only the watcher calls it, and it must not throw.
        std::function<uint64_t()> readDeviceWord;
    };

    /// With a record of its own. A `timed` event asks the device for its command's times.
    explicit EventState(bool timed) : timed_(timed) {}
    /// `record` keeps its pool's memory alive. There is a `watcher` if other processes can change it.
    EventState(std::shared_ptr<EventRecord> record, bool timed, std::shared_ptr<Watcher> watcher);
    EventState(Counter counter, bool timed, std::shared_ptr<Watcher> watcher);

    bool timed() const { return timed_; }
    /// Its word is null where the event has none.
    const Counter &counter() const { return counter_; }

    /// The host's own signal, which has no times. It releases the work that waits.
    void signal() noexcept;
    /// The command that was to signal it will never run. Waits throw DEVICE_LOST, as those of a Timeline do.
    void markLost(const char *cause = nullptr) noexcept;
    void reset() noexcept;

    /// Where a thread that waits for the event can be of use.
    struct Help {
        SharedWork *work = nullptr;
        const Queue *queue = nullptr;
    };
    /// Says that a command which signals it is on its way through the queue of `stream`. The signal ends
    /// that.
    void promise(const Stream *stream, Help help) noexcept {
        if (watcher_)
            return;
        promisedBy_.store(stream, std::memory_order_relaxed);
        helpedQueue_.store(help.queue, std::memory_order_relaxed);
        sharedWork_.store(help.work, std::memory_order_release);
    }
    bool isPromisedBy(const Stream *stream) const {
        return promisedBy_.load(std::memory_order_relaxed) == stream;
    }

    /// A signalling command that a GPU has been given.
    struct PendingSignal {
        std::weak_ptr<QueueEngine> engine;
        Serial serial = 0;
        /// Empty if an earlier command may signal the event first.
        std::optional<FenceValue> fence;
    };
    /// Returns whether the signal must be prompt: somebody waits for it already, or another process may.
    bool expect(PendingSignal signal);
    /// Its engine is null if there is none.
    PendingSignal pendingSignal();
    /// A queue's signal(), as it retires `serial`.
    void signalFrom(const QueueEngine &engine, Serial serial, Timestamps times) noexcept;

    /// Returns a number that rises with each enqueue, on any queue, of commands that have events.
    static uint64_t takeOrder() noexcept { return nextOrder.fetch_add(1, std::memory_order_relaxed); }
    /// A queue has been given a reset of the event that nothing holds back. `order` is its CommandRun's.
    void expectReset(uint64_t order);
    /// That reset has retired, or else never will. It does not clear a loss that came after it was enqueued:
    /// the lost signal may be the one that was to follow it, and waiters would never wake.
    void finishReset(uint64_t order, bool hasRetired) noexcept;

    /// Returns false if the deadline comes first.
    bool wait(os::Deadline deadline);
    /// Whether it is signalled or lost.
    bool isOver() const { return status() != EventRecord::Status::Waiting; }
    bool isSignalled() const { return status() == EventRecord::Status::Signalled; }
    bool isLost() const { return status() == EventRecord::Status::Lost; }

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
    bool hasPendingResets() const { return hasPendingResets_; }
    /// Calls `listener` after the next finishReset(). Returns false instead if no reset is pending whose
    /// order is at most `order`.
    bool listenForReset(uint64_t order, Listener listener);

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
    /// The caller holds the mutex.
    Due takeDue(EventRecord::Status status) noexcept;
    /// Ends the pending signal too, if that is `serial` of `engine`.
    void finish(EventRecord::Status status, const QueueEngine *engine = nullptr, Serial serial = 0) noexcept;

    static inline std::atomic<uint64_t> nextOrder{1};

    EventRecord ownRecord_;
    std::shared_ptr<EventRecord> poolRecord_;
    EventRecord &record_ = ownRecord_;
    Counter counter_;
    std::shared_ptr<Watcher> watcher_;
    bool timed_;
    std::atomic<const Stream *> promisedBy_{nullptr};
    std::atomic<SharedWork *> sharedWork_{nullptr};
    std::atomic<const Queue *> helpedQueue_{nullptr};
    std::atomic<const char *> causeOfLoss_{nullptr};
    Notifier ownNotifier_;
    Notifier &changed_ = ownNotifier_;
    std::mutex mutex_;
    std::vector<Listener> listeners_;
    std::vector<uint64_t> pendingResets_;
    std::atomic<bool> hasPendingResets_{false};
    std::vector<Listener> resetListeners_;
    /// Resets with a lower order were enqueued before the event was last lost.
    uint64_t orderOfLoss_ = 0;
    PendingSignal pending_;
    /// The engine of `pending_`, or null if no signal is pending.
    std::atomic<const QueueEngine *> pendingEngine_{nullptr};
    std::atomic<uint32_t> waiters_{0};
};

} // namespace nadir::backend
