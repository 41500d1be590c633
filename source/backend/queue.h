#pragma once

#include "backend/command.h"
#include "base/error.h"
#include "os_interface/clock.h"

namespace nadir::backend {

/// The host has no memory for a step, which has left everything as it was.
struct NoRoom : std::bad_alloc {};

/// Runs commands on a device, one after another, beside the caller. Only a Stream uses it: prepare() and
/// submit() never overlap, while wait() may be called from any thread at any time.
///
/// It may be destroyed on any thread, its own included, so its destructor must not wait.
class Queue {
public:
    virtual ~Queue() = default;

    /// Called before the first prepare(), until it succeeds. The queue calls `reportLoss` if the device
    /// fails, on any thread but one that is in submit().
    virtual void start(std::function<void()> reportLoss) = 0;

    /// Acquires whatever these commands will need, on the application's thread, while an error can still be
    /// returned. Throwing refuses the commands and leaves the queue usable. Commands that come
    /// again may not be prepared again.
    virtual void prepare(std::span<const Command> commands) = 0;

    /// Commands are held back, perhaps for long. With them there will have been `count`.
    virtual void noteHeldBack(uint64_t /*count*/) noexcept {}

    /// Starts prepared commands whose waits are over; it ignores `Command::waits`. A command's effects are
    /// visible to the host before its event is signalled, and that happens before it counts as finished.
    /// It never signals an event before it returns, on this thread. Throwing loses the queue, unless it is
    /// NoRoom.
    virtual void submit(CommandRun run) = 0;

    /// Waits until `count` commands have finished, whether or not so many have been submitted yet.
    /// Returns false if the deadline comes first. Throws DEVICE_LOST once the queue is lost.
    virtual bool wait(uint64_t count, os::Deadline deadline) = 0;

    /// Loses the queue. Its waiters wake once it touches no more memory, as they may then free that.
    virtual void markLost() noexcept = 0;
};

} // namespace nadir::backend
