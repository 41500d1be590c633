#include "opencl/scheduler.h"

namespace nadir::opencl {

void Scheduler::hold(const Ref<Event> &event, EventList waits, uint8_t order, Action action) {
    std::list<HeldCommand> ready{{event, std::move(waits), std::move(action)}};
    HeldCommand &command = ready.front();
    command.position = ready.begin();
    Queue &queue = *event->queue();

    std::unique_lock lock(mutex_);
    command.serial = nextSerial_++;
    if ((order & Command::AfterAll) != 0)
        command.waits.insert(command.waits.end(), queue.held_.begin(), queue.held_.end());
    else if (queue.heldBarrier_ != nullptr)
        command.waits.emplace_back(queue.heldBarrier_);
    try {
        for (const Ref<Event> &wait : command.waits) {
            if (wait->isPending()) {
                wait->dependents.push_back(&command);
                ++command.pending;
            }
        }
        const std::lock_guard queueLock(queue.mutex_);
        if ((order & Command::AfterAll) != 0)
            queue.held_ = std::unordered_set{event.get()};
        else
            queue.held_.insert(event.get());
        if ((order & Command::BeforeAll) != 0)
            queue.heldBarrier_ = event.get();
    } catch (...) {
        for (const Ref<Event> &wait : command.waits)
            std::erase(wait->dependents, &command);
        throw;
    }
    if (command.pending != 0)
        held_.splice(held_.end(), ready);
    submitAll(lock, ready);
}

void Scheduler::setUserEvent(Event &event, cl_int status) {
    // A callback may release the event, and with it the context.
    const Ref<Event> kept = &event;
    std::list<HeldCommand> ready;
    std::unique_lock lock(mutex_);
    if (!event.isPending())
        refuse(CL_INVALID_OPERATION, "the event's status has been set before");
    event.setEnded(status);
    releaseDependents(event, ready);
    submitAll(lock, ready);
    event.announce();
}

bool Scheduler::freeAfterHeld(void *address, ze_context_handle_t context) {
    const std::lock_guard lock(mutex_);
    if (held_.empty())
        return false;
    lateFrees_.emplace_back() = {nextSerial_, Allocation(static_cast<std::byte *>(address), {context})};
    return true;
}

bool Scheduler::willFree(const void *address) {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(lateFrees_,
                               [&](const LateFree &late) { return late.allocation.get() == address; });
}

void Scheduler::releaseDependents(Event &event, std::list<HeldCommand> &ready) {
    for (HeldCommand *command : std::exchange(event.dependents, {}))
        if (--command->pending == 0)
            ready.splice(ready.end(), held_, command->position);
}

void Scheduler::submitAll(std::unique_lock<std::mutex> &lock, std::list<HeldCommand> &ready) {
    // The list grows meanwhile.
    for (HeldCommand &command : ready) {
        submit(command);
        releaseDependents(*command.event, ready);
    }
    std::list<LateFree> freed;
    while (!lateFrees_.empty() && (held_.empty() || lateFrees_.front().serial <= held_.front().serial))
        freed.splice(freed.end(), lateFrees_, lateFrees_.begin());
    lock.unlock();
    for (const HeldCommand &command : ready) {
        try {
            if (command.failure)
                std::rethrow_exception(command.failure);
        } catch (...) {
            reportFailure("a command that had waited", &command.event->context());
        }
        command.event->announce();
    }
}

void Scheduler::submit(HeldCommand &command) {
    Event &event = *command.event;
    Queue &queue = *event.queue();
    const std::lock_guard lock(queue.mutex_);
    try {
        if (std::ranges::any_of(command.waits, &Event::hasFailed))
            refuse(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                   "it does not run, as it depends on an event that has failed");
        queue.submit(command.action, command.waits, &event);
    } catch (...) {
        command.failure = std::current_exception();
        event.setEnded(codeOfFailure());
    }
    queue.held_.erase(&event);
    if (queue.heldBarrier_ == &event)
        queue.heldBarrier_ = nullptr;
}

} // namespace nadir::opencl
