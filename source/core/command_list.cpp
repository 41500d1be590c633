#include "core/command_list.h"

#include "base/structures.h"
#include "entry_points.h"

namespace nadir::core {

CommandList::CommandList(Context &context, Device &device, const ze_command_list_desc_t &desc)
    : context_(context.handle()),
      device_(context.requireMember(device)),
      ordinal_(desc.commandQueueGroupOrdinal),
      flags_(desc.flags),
      recording_(std::make_shared<Recording>()) {
    queueGroup(); // Checks the ordinal.
}

CommandList::CommandList(Context &context, Device &device, const ze_command_queue_desc_t &desc)
    : context_(context.handle()),
      device_(context.requireMember(device)),
      ordinal_(desc.ordinal),
      submitter_(std::in_place, context, device, desc) {}

const Submitter &CommandList::submitter() const {
    if (!submitter_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "hCommandList is a recorded list; this needs an immediate one");
    return *submitter_;
}

std::shared_ptr<const Recording> CommandList::recording() const {
    if (submitter_)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
             "an immediate list cannot be executed by a queue or a list");
    if (!closed_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a list must be closed before it is executed");
    return recording_;
}

void CommandList::requireOpen() const {
    if (closed_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the list is closed; reset it before appending");
}

backend::EventRef CommandList::refer(const Event &event) {
    requireOpen();
    if (!recording_ || !event.tracker())
        return event.state();
    const auto [state, recorded] = event.tracker()->point();
    if (!recorded)
        return state;
    recording_->signals.emplace(recorded->first.get(), recorded);
    return recorded->first;
}

backend::Command CommandList::makeCommand(backend::Operation operation, const Synchronization &events) {
    requireOpen();
    backend::Command command{std::move(operation)};
    for (auto *handle : std::span(events.waits, events.waitCount))
        command.waits.push_back(refer(fromHandle<Event>(handle, "one of the events to wait on")));
    if (const Event *signal = events.signal)
        command.signal = signal->tracker() ? std::make_shared<backend::EventState>(signal->traits().timed)
                                           : signal->state();
    return command;
}

void CommandList::append(backend::Operation operation, const Synchronization &events) {
    backend::Command command = makeCommand(std::move(operation), events);
    if (submitter_) {
        // A thread that sees the signal may destroy the event at once.
        const auto tracker = events.signal != nullptr ? events.signal->tracker() : nullptr;
        const auto run = backend::CommandRun::of(std::move(command));
        const auto ticket = submitter_->stream()->enqueue({&run, 1});
        if (tracker)
            tracker->moveTo({run.first->signal});
        submitter_->finishIfSynchronous(ticket);
    } else {
        record(std::move(command), events);
    }
}

void CommandList::record(backend::Command command, const Synchronization &events) {
    if (events.signal == nullptr || !events.signal->tracker()) {
        recording_->add(std::move(command));
        return;
    }
    const auto recorded = std::make_shared<RecordedSignal>(command.signal, events.signal->tracker());
    recording_->signals.emplace(command.signal.get(), recorded);
    recording_->add(std::move(command));
    events.signal->tracker()->moveTo({recorded->first, recorded});
}

std::pair<backend::Command, backend::Command> CommandList::makeSpan(const Synchronization &events) {
    backend::Command opening = makeCommand(backend::Marker{}, events);
    backend::Command closing{backend::Marker{}, {}, std::exchange(opening.signal, nullptr)};
    if (closing.signal && closing.signal->timed()) {
        opening.signal = std::make_shared<backend::EventState>(true);
        closing.operation = backend::EndSpan{opening.signal};
    }
    return {std::move(opening), std::move(closing)};
}

void CommandList::submit(Execution execution, const backend::EventRef &signal,
                         const Synchronization &events) const {
    const auto tracker = events.signal != nullptr ? events.signal->tracker() : nullptr;
    const auto ticket = execution.enqueueOn(*submitter().stream());
    if (tracker)
        tracker->moveTo({signal});
    submitter().finishIfSynchronous(ticket);
}

void CommandList::appendAll(std::vector<backend::Operation> operations, const Synchronization &events) {
    auto [opening, closing] = makeSpan(events);
    if (submitter_) {
        Execution execution;
        execution.add(std::move(opening));
        for (backend::Operation &operation : operations)
            execution.add(backend::Command{std::move(operation)});
        execution.add(closing);
        submit(std::move(execution), closing.signal, events);
        return;
    }
    const size_t before = recording_->commands.size();
    try {
        recording_->add(std::move(opening));
        for (backend::Operation &operation : operations)
            recording_->add({std::move(operation)});
        record(std::move(closing), events);
    } catch (...) {
        recording_->cutTo(before);
        throw;
    }
}

void CommandList::appendLists(std::span<const ze_command_list_handle_t> lists,
                              const Synchronization &events) {
    const Submitter &target = submitter();
    auto [opening, closing] = makeSpan(events);
    Execution execution;
    execution.add(std::move(opening));
    addLists(execution, lists, target);
    execution.add(closing);
    submit(std::move(execution), closing.signal, events);
}

void CommandList::close() {
    closed_ = !submitter_;
}

void CommandList::reset() {
    if (!submitter_)
        recording_ = std::make_shared<Recording>();
    closed_ = false;
}

void addLists(Execution &execution, std::span<const ze_command_list_handle_t> lists,
              const Submitter &submitter) {
    for (auto *handle : lists) {
        const auto &list = fromHandle<CommandList>(handle, "an element of phCommandLists");
        const auto recording = list.recording();
        if (list.ordinal() != submitter.desc().ordinal)
            fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                 "a list is for queue group {}, but is to run in group {}", list.ordinal(),
                 submitter.desc().ordinal);
        if (list.contextHandle() != submitter.context() || !submitter.device().isWithin(list.device()))
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "a list was created on another context or device than it is to run on");
        execution.add(recording);
    }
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

void zeCommandListImmediateAppendCommandListsExp(CommandList &list, uint32_t count,
                                                 ze_command_list_handle_t *lists, Event *signal,
                                                 uint32_t waitCount, ze_event_handle_t *waits) {
    // The header does not list this among the errors, so the thunk has not checked it.
    if (waits == nullptr && waitCount != 0)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "phWaitEvents is null, but numWaitEvents is {}", waitCount);
    list.appendLists({lists, count}, {signal, waitCount, waits});
}

void zeCommandListImmediateAppendCommandListsWithParameters(CommandList &list, uint32_t count,
                                                            ze_command_list_handle_t *lists,
                                                            const void *chain, Event *signal,
                                                            uint32_t waitCount, ze_event_handle_t *waits) {
    refuseExtensions(chain);
    core::zeCommandListImmediateAppendCommandListsExp(list, count, lists, signal, waitCount, waits);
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
