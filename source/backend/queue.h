// What the queue engine (common/queue/engine.h) needs of a back end. The engine owns the backlog, retirement,
// events, loss and the queue's thread, so a back end only says how commands reach its device.
#pragma once

#include "backend/command.h"
#include "base/error.h"

#include <chrono>
#include <optional>

namespace nadir::backend {

/// A point in a queue's work that the host can see the device pass.
struct FenceValue {
    /// A value for each hardware engine that the queue feeds. They never fall within one queue.
    std::array<uint64_t, 4> counters{};
    /// Whether nothing followed it in the same submission to the kernel driver.
    bool endsBatch = false;
};

/// When a command started and ended, on the device's clock.
struct Timestamps {
    uint64_t start = 0;
    uint64_t end = 0;
};

/// What an encoded command holds while it runs, such as a buffer for printf or for its timestamps.
class Completion {
public:
    virtual ~Completion() = default;
    /// Called once, after the command has finished and before its event is signalled.
    virtual Timestamps finish() noexcept = 0;
};

/// Consecutive commands that are encoded once, for one queue, and then run any number of times. It may
/// outlive its queue, and be destroyed on any thread.
class Bundle {
public:
    virtual ~Bundle() = default;
    /// How many commands it holds.
    virtual size_t size() const = 0;
};

/// Thrown when a kernel reports a fault. Its queue is lost, and the device is unharmed.
struct KernelFailure {
    /// A sentence that lasts as long as the process.
    const char *cause;
};

/// Who carries out a command. Host threads start only when all earlier commands of the queue have finished.
enum class Executor : uint8_t {
    Device,
    /// The queue's thread, or one that is waiting for the queue without a time-out.
    AnyThread,
    /// The queue's thread alone, as for the application's own functions.
    QueueThread,
};

/// For the arms of a visitor that Encoder::executorOf() rules out.
[[noreturn]] inline void failWrongExecutor() {
    fail(ZE_RESULT_ERROR_UNKNOWN, "a command has reached an executor that cannot run it");
}

class HardwareQueue;

/// Writes commands to a device. No function waits for the device: one that returns false has found the ring
/// full. It is called again with the same arguments, at the latest once roomAt() has been reached, and only
/// fences and flushes come between. Throwing loses the queue.
class Encoder {
public:
    /// If the answer depends on more than the operation, it stays `Device` until that or a wait has been
    /// encoded, and otherwise the same for the life of this encoder.
    virtual Executor executorOf(const Operation &operation) = 0;

    /// Writes an operation whose executor is the device. It sets `completion` if `timed`, and may otherwise.
    virtual bool encode(const Operation &operation, bool timed, std::unique_ptr<Completion> &completion) = 0;
    /// Follows encode() for a command that signals or resets an event. `completion` is from there.
    virtual void noteEvents(const Command & /*command*/, Completion * /*completion*/) {}
    /// Holds later commands until `producer`, which HardwareQueue::canWaitFor() accepts, reaches `fence`.
    /// If that has become unsafe since, it may return false until the fence has been reached.
    virtual bool encodeWait(const HardwareQueue &producer, const FenceValue &fence) = 0;
    virtual FenceValue roomAt() const = 0;

    /// Returns a fence that is reached when everything encoded so far has finished, and the host can see its
    /// writes. There is always room for it.
    virtual FenceValue encodeFence() = 0;
    /// Hands all that has been encoded to the device. Returns a fence behind it, if that costs nothing.
    virtual std::optional<FenceValue> flush() = 0;

    /// Whether the operation is encoded alike each time, and leaves the host nothing to do.
    virtual bool canBundle(const Operation &operation) = 0;
    /// Bundles at least the first of these commands. Returns null if there is no room or memory for that now.
    virtual std::unique_ptr<Bundle> createBundle(std::span<const Command> commands) = 0;
    /// Replaces a command of a bundle that is not running. Returns false if the bundle must be made anew.
    virtual bool updateBundle(Bundle &bundle, size_t index, const Operation &operation) = 0;
    virtual bool encodeBundle(const Bundle &bundle) = 0;

protected:
    ~Encoder() = default;
};

/// The part of a queue that runs on a device beside the CPU. Any thread may call anything, except where a
/// function says otherwise.
class HardwareQueue {
public:
    struct Tuning {
        /// A waiter polls for this long before it leaves the waiting to the queue's thread and sleeps.
        std::chrono::microseconds pollTime;
        /// For this much of that time it does not yield the CPU.
        std::chrono::microseconds spinTime;
        /// A submitting thread encodes at most so many commands. The queue's thread encodes the rest.
        size_t mostInlineCommands;
        size_t leastBundledCommands;
        size_t mostBundledCommands;
    };
    virtual Tuning tuning() const = 0;

    /// Calls `body`, which ends with Encoder::flush(). Calls overlap neither each other nor runOnHost().
    virtual void withEncoder(const std::function<void(Encoder &)> &body) = 0;

    /// Whether the device can wait for the flushed work of another queue of this back end, without holding up
    /// a third.
    virtual bool canWaitFor(const HardwareQueue &producer) const = 0;

    /// Reads memory, and makes no system call.
    virtual bool hasReached(const FenceValue &fence) const noexcept = 0;

    enum class WaitMode : uint8_t { Poll, Block };
    /// For a fence that has been flushed. Throws DEVICE_LOST if it will never be reached.
    virtual void wait(const FenceValue &fence, WaitMode mode) = 0;

    /// Throws DEVICE_LOST if the device is gone, although this queue has given it no work.
    virtual void checkHealth() = 0;
    /// The queue has been idle for some milliseconds, so the device may save power.
    virtual void park() noexcept {}
    /// After a failure: returns once the device touches no more memory for this queue.
    virtual void drain() noexcept = 0;

protected:
    ~HardwareQueue() = default;
};

class Queue;

/// The work of queues that run on the host, which a thread may take part in while it waits for them. It lives
/// as long as the process.
class SharedWork {
public:
    struct Wait {
        /// It is only compared, so it may be gone.
        const Queue *queue;
        /// The wait cannot end before the command that the queue is running does.
        bool outlastsCommand;
        std::function<bool()> isOver;
    };

    /// Returns once the wait is over, or after a brief spin with nothing to do. It may overrun a time-out.
    virtual void helpDuring(const Wait &wait) noexcept = 0;

protected:
    ~SharedWork() = default;
};

/// One in-order queue of a device. It may be destroyed on any thread, so its destructor must not wait.
class Queue {
public:
    virtual ~Queue() = default;

    /// Null where the queue's thread runs every command. Otherwise it lives as long as the queue.
    virtual HardwareQueue *hardware() = 0;

    /// Null where waiting threads cannot help.
    virtual SharedWork *sharedWork() { return nullptr; }

    /// Starts the queue's thread. It is called before the first prepare(), until it succeeds.
    virtual void startThread(std::function<void()> body) = 0;

    /// Acquires whatever these commands will need, on the application's thread, while an error can still be
    /// returned. Throwing refuses the commands and leaves the queue usable. Calls do not overlap each other,
    /// but do overlap encoding. The commands of a recorded list are prepared once for each queue.
    virtual void prepare(std::span<const Command> commands) = 0;

    /// Carries out an operation whose executor is not the device, and returns when the host can see its
    /// writes. The result matters only if `timed`. Throwing loses the queue.
    virtual Timestamps runOnHost(const Operation &operation, bool timed) = 0;
};

} // namespace nadir::backend
