#include "backend/event_state.h"

#include "base/error.h"

namespace nadir::backend {
namespace {

using Status = EventRecord::Status;

bool isSignalledOrFail(Status status) {
    if (status == Status::Lost)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the queue that was to signal the event has failed");
    return status == Status::Signalled;
}

} // namespace

void EventState::signal(uint64_t startTicks, uint64_t endTicks) noexcept {
    record_->startTicks.store(startTicks, std::memory_order_relaxed);
    record_->endTicks.store(endTicks, std::memory_order_relaxed);
    finish(Status::Signalled);
}

void EventState::markLost() noexcept {
    finish(Status::Lost);
}

void EventState::finish(Status status) noexcept {
    std::vector<Listener> listeners;
    {
        const std::lock_guard lock(mutex_);
        record_->status = status;
        listeners.swap(listeners_);
    }
    changed_.notifyAll();
    for (const Listener &listener : listeners)
        listener(status == Status::Signalled);
}

void EventState::reset() noexcept {
    record_->status = Status::Waiting;
}

bool EventState::wait(os::Deadline deadline) {
    Status seen = Status::Waiting;
    changed_.waitUntil([&] { return (seen = record_->status) != Status::Waiting; }, deadline);
    return isSignalledOrFail(seen);
}

std::optional<ze_kernel_timestamp_result_t> EventState::times() const {
    if (!isSignalled())
        return std::nullopt;
    const ze_kernel_timestamp_data_t span{record_->startTicks, record_->endTicks};
    return ze_kernel_timestamp_result_t{span, span};
}

bool EventState::listen(Listener listener) {
    const std::lock_guard lock(mutex_);
    if (isSignalledOrFail(record_->status))
        return false;
    listeners_.push_back(std::move(listener));
    return true;
}

} // namespace nadir::backend
