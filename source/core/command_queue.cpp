#include "core/command_queue.h"

#include "base/error.h"
#include "core/command_list.h"
#include "entry_points.h"

namespace nadir::core {

void Fence::signalAt(backend::Serial serial) {
    const std::lock_guard lock(mutex_);
    serial_ = serial;
    submitted_.notifyAll();
}

bool Fence::wait(os::Deadline deadline) {
    backend::Serial serial = unset;
    if (!submitted_.waitUntil([&] { return (serial = serial_) != unset; }, deadline))
        return false;
    {
        const std::lock_guard signalAtHasReturned(mutex_);
    }
    return stream_->wait(serial, deadline);
}

void zeCommandQueueCreate(Context &context, Device &device, const ze_command_queue_desc_t &desc,
                          ze_command_queue_handle_t &queue) {
    queue = createObject<CommandQueue>(context, device, desc);
}

void zeCommandQueueDestroy(CommandQueue &queue) {
    destroyObject(queue);
}

void zeCommandQueueExecuteCommandLists(CommandQueue &queue, uint32_t listCount,
                                       ze_command_list_handle_t *lists, Fence *fence) {
    if (fence != nullptr && !fence->belongsTo(queue))
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "hFence was created on another queue");
    Execution execution;
    addLists(execution, {lists, listCount}, queue.submitter());
    if (fence != nullptr)
        execution.addFence();
    const auto serial = execution.enqueueOn(*queue.submitter().stream());
    if (fence != nullptr)
        fence->signalAt(serial);
    queue.submitter().finishIfSynchronous(serial);
}

ze_result_t zeCommandQueueSynchronize(CommandQueue &queue, uint64_t timeout) {
    return readiness(queue.submitter().synchronize(timeout));
}

void zeCommandQueueGetOrdinal(CommandQueue &queue, uint32_t &ordinal) {
    ordinal = queue.submitter().desc().ordinal;
}

void zeCommandQueueGetIndex(CommandQueue &queue, uint32_t &index) {
    index = queue.submitter().desc().index;
}

void zeCommandQueueGetFlags(CommandQueue &queue, ze_command_queue_flags_t &flags) {
    flags = queue.submitter().desc().flags;
}

void zeCommandQueueGetMode(CommandQueue &queue, ze_command_queue_mode_t &mode) {
    mode = queue.submitter().desc().mode;
}

void zeCommandQueueGetPriority(CommandQueue &queue, ze_command_queue_priority_t &priority) {
    priority = queue.submitter().desc().priority;
}

void zeFenceCreate(CommandQueue &queue, const ze_fence_desc_t &desc, ze_fence_handle_t &fence) {
    fence = createObject<Fence>(queue, (desc.flags & ZE_FENCE_FLAG_SIGNALED) != 0);
}

void zeFenceDestroy(Fence &fence) {
    destroyObject(fence);
}

ze_result_t zeFenceHostSynchronize(Fence &fence, uint64_t timeout) {
    return readiness(fence.wait(os::deadlineAfter(timeout)));
}

ze_result_t zeFenceQueryStatus(Fence &fence) {
    return core::zeFenceHostSynchronize(fence, 0);
}

void zeFenceReset(Fence &fence) {
    fence.reset();
}

} // namespace nadir::core
