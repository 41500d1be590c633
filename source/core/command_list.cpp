#include "core/command_list.h"

#include "base/error.h"
#include "entry_points.h"

namespace nadir::core {

CommandList::CommandList(Context &context, Device &device, const ze_command_list_desc_t &desc)
    : context_(context.handle()),
      device_(context.requireMember(device)),
      ordinal_(desc.commandQueueGroupOrdinal),
      flags_(desc.flags) {
    queueGroup(); // Checks the ordinal.
}

CommandList::CommandList(Context &context, Device &device, const ze_command_queue_desc_t &desc)
    : context_(context.handle()),
      device_(context.requireMember(device)),
      ordinal_(desc.ordinal),
      submitter_(std::in_place, device, desc) {}

const Submitter &CommandList::submitter() const {
    if (!submitter_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "hCommandList is a recorded list; this needs an immediate one");
    return *submitter_;
}

backend::CommandRun CommandList::recording() const {
    if (submitter_)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, "an immediate list cannot be executed on a queue");
    if (!closed_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a list must be closed before it is executed");
    return backend::CommandRun::of(closed_);
}

void CommandList::append(backend::Operation operation, const Synchronization &events) {
    if (closed_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the list is closed; reset it before appending");
    backend::Command command{
        std::move(operation), {}, events.signal != nullptr ? events.signal->state() : nullptr};
    for (auto *handle : std::span(events.waits, events.waitCount))
        command.waits.push_back(fromHandle<Event>(handle, "one of the events to wait on").state());
    if (submitter_) {
        const auto run = backend::CommandRun::of(std::move(command));
        submitter_->finishIfSynchronous(submitter_->stream()->enqueue({&run, 1}));
    } else {
        open_.push_back(std::move(command));
    }
}

void CommandList::close() {
    if (!submitter_ && !closed_)
        closed_ = std::make_shared<const std::vector<backend::Command>>(std::move(open_));
}

void CommandList::reset() {
    open_.clear();
    closed_.reset();
}

void zeCommandListCreate(Context &context, Device &device, const ze_command_list_desc_t &desc,
                         ze_command_list_handle_t &list) {
    list = createObject<CommandList>(context, device, desc);
}

void zeCommandListCreateImmediate(Context &context, Device &device, const ze_command_queue_desc_t &desc,
                                  ze_command_list_handle_t &list) {
    list = createObject<CommandList>(context, device, desc);
}

void zeCommandListDestroy(CommandList &list) {
    destroyObject(list);
}

void zeCommandListClose(CommandList &list) {
    list.close();
}

void zeCommandListReset(CommandList &list) {
    list.reset();
}

ze_result_t zeCommandListHostSynchronize(CommandList &list, uint64_t timeout) {
    return readiness(list.submitter().synchronize(timeout));
}

void zeCommandListGetDeviceHandle(CommandList &list, ze_device_handle_t &device) {
    device = list.device().handle();
}

void zeCommandListGetContextHandle(CommandList &list, ze_context_handle_t &context) {
    context = list.contextHandle();
}

void zeCommandListGetOrdinal(CommandList &list, uint32_t &ordinal) {
    ordinal = list.ordinal();
}

void zeCommandListGetFlags(CommandList &list, ze_command_list_flags_t &flags) {
    flags = list.flags();
}

void zeCommandListIsImmediate(CommandList &list, ze_bool_t &immediate) {
    immediate = list.isImmediate();
}

void zeCommandListImmediateGetIndex(CommandList &list, uint32_t &index) {
    index = list.submitter().desc().index;
}

void zeCommandListImmediateGetFlags(CommandList &list, ze_command_queue_flags_t &flags) {
    flags = list.submitter().desc().flags;
}

void zeCommandListImmediateGetMode(CommandList &list, ze_command_queue_mode_t &mode) {
    mode = list.submitter().desc().mode;
}

void zeCommandListImmediateGetPriority(CommandList &list, ze_command_queue_priority_t &priority) {
    priority = list.submitter().desc().priority;
}

} // namespace nadir::core
