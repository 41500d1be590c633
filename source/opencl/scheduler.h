#pragma once

#include "opencl/queue.h"

#include <list>

namespace nadir::opencl {

struct HeldCommand {
    Ref<Event> event;
    /// The application's wait list, and the held commands of its queue that it may not pass.
    EventList waits;
    Action action;
    /// How many of `waits` are pending.
    size_t pending = 0;
    uint64_t serial = 0;
    /// Why the driver has refused it.
    std::exception_ptr failure;
    std::list<HeldCommand>::iterator position;
};

/// Holds back the commands of a context that depend on a user event which has not been set, directly or
/// through other commands.
///
/// The driver could hold them too, but only in order, and it cannot cancel them. OpenCL lets a command of an
/// out-of-order queue pass one that waits, and a user event that is set to an error fails all that depend on
/// it.
///
/// The thread that sets the event submits the commands. The scheduler's mutex is taken before a queue's. No
/// callback is called and no object is released under it.
class Scheduler {
public:
    /// Submits or fails the command at once if nothing is pending any more. `order` has bits of
    /// Command::Order.
    void hold(const Ref<Event> &event, EventList waits, uint8_t order, Action action);
    void setUserEvent(Event &event, cl_int status);

    /// If commands are held back, it returns true, and frees the allocation once those have been submitted.
    bool freeAfterHeld(void *address, ze_context_handle_t context);
    bool willFree(const void *address);

private:
    struct LateFree {
        uint64_t serial;
        Allocation allocation;
    };

    /// Moves the commands that waited for nothing else to `ready`.
    void releaseDependents(Event &event, std::list<HeldCommand> &ready);
    /// Submits those of `ready`, and all that this releases. It unlocks.
    void submitAll(std::unique_lock<std::mutex> &lock, std::list<HeldCommand> &ready);
    static void submit(HeldCommand &command);

    std::mutex mutex_;
    /// In the order of their serials.
    std::list<HeldCommand> held_;
    uint64_t nextSerial_ = 0;
    /// Each waits for the held commands whose serials are less than its own.
    std::list<LateFree> lateFrees_;
};

} // namespace nadir::opencl
