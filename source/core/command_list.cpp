#include "core/command_list.h"

#include "base/structures.h"
#include "core/captures.h"
#include "core/command_resources.h"
#include "core/graph.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

/// Gives the commands of an immediate list their events. Returns the tracker that is to move to the signal.
std::shared_ptr<Tracker> setEvents(backend::Command &first, backend::Command &last,
                                   const Synchronization &events) {
    for (uint32_t i = 0; i < events.waitCount; ++i)
        first.waits.push_back(events.wait(i).state());
    const Event *signal = events.signal;
    if (signal == nullptr)
        return nullptr;
    last.signal =
        signal->tracker() ? std::make_shared<backend::EventState>(signal->traits().timed) : signal->state();
    // A copy, as a thread that sees the signal may destroy the event at once.
    return signal->tracker();
}

/// A list may name memory that has been freed since. Returns the allocations that have taken its place.
backend::Resources checkFreed(const Recording &recording, Context &context) {
    backend::Resources successors;
    for (const backend::Resource &freed : recording.findFreed(context)) {
        if (const auto successor = context.allocations().find(freed.address))
            successors.named.push_back({successor->id, freed.address, freed.use});
        else if (freed.use == backend::Resource::Use::Operand)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "a list copies or fills the memory at {}, which has been freed", freed.address);
    }
    return successors;
}

} // namespace

CommandList::CommandList(Context &context, Device &device, const ze_command_list_desc_t &desc)
    : context_(context.handle()),
      device_(context.requireMember(device)),
      ordinal_(desc.commandQueueGroupOrdinal),
      flags_(desc.flags),
      recording_(std::in_place) {
    queueGroup(); // Checks the ordinal.
    if (findInChain<const void>(desc.pNext, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC) != nullptr)
        mutableCommands_ = std::make_unique<MutableCommands>(*this, *recording_);
}

CommandList::CommandList(Context &context, Device &device, const ze_command_queue_desc_t &desc)
    : context_(context.handle()),
      device_(context.requireMember(device)),
      ordinal_(desc.ordinal),
      submitter_(std::in_place, context, device, desc) {}

CommandList::~CommandList() {
    if (Captures::areActive())
        Captures::get().forget(*this);
    if (contextOfBranches_ && submitter_ && submitter_->stream()->submitted() != submitter_->stream()->end())
        finishBranches(*contextOfBranches_);
}

const Submitter &CommandList::submitter() const {
    if (!submitter_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "hCommandList is a recorded list; this needs an immediate one");
    return *submitter_;
}

const Recording &CommandList::recordingFor(const Submitter &submitter) const {
    if (!recording_)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
             "an immediate list cannot be executed by a queue or a list");
    if (!closed_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a list must be closed before it is executed");
    if (mutableCommands_ && mutableCommands_->hasPendingUpdates())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "a list must be closed again after its commands have been updated");
    if (ordinal_ != submitter.desc().ordinal)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
             "a list is for queue group {}, but is to run in group {}", ordinal_, submitter.desc().ordinal);
    if (!submitter.device().isWithin(device_))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a list was created on another device than it is to run on");
    // Intel's driver runs the lists of any context. A free waits for indirect access only in its own.
    if (context_ != submitter.context() && recording_->list().indirectEnd() != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "a list whose kernels have indirect access must run in its own context");
    return *recording_;
}

MutableCommands &CommandList::mutableCommands() const {
    if (!mutableCommands_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the list was not created with a ze_mutable_command_list_exp_desc_t");
    return *mutableCommands_;
}

void CommandList::requireOpen() const {
    if (closed_ && mutableCommands_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the mutable list is closed; reset it before appending");
}

void CommandList::checkKernel(const Kernel &kernel) const {
    if ((queueGroup().flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == 0)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, "the list is for queue group {}, which only copies",
             ordinal_);
    if (!device_.isWithin(kernel.device()))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the kernel's module was built for another device than the list");
}

void CommandList::checkCooperative(const backend::Extent &groupCount) const {
    if ((queueGroup().flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS) == 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "queue group {} has no cooperative launches", ordinal_);
    const auto [x, y, z] = groupCount;
    if (const uint32_t most = device_.description().cooperativeGroups;
        backend::countGroups(groupCount) > most)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the launch has {} x {} x {} groups; at most {} can cooperate on this device", x, y, z, most);
}

void CommandList::append(backend::Operation &&operation, const Synchronization &events,
                         const Origin &origin) {
    backend::Command command{std::move(operation)};
    const bool hasIndirectAccess = origin.kernelState != nullptr && origin.kernelState->indirectAccess() != 0;
    command.resources = findResources(command.operation, context(), hasIndirectAccess, origin.source);
    appendCommands({&command, 1}, events, origin);
}

bool CommandList::canSkipWaits(const Synchronization &events) const {
    if (!submitter_ || Captures::areActive())
        return false;
    context(); // Throws if it is gone, as any append does.
    const backend::Stream &stream = *submitter_->stream();
    for (uint32_t i = 0; i < events.waitCount; ++i)
        if (!events.wait(i).withState([&](const auto &state) { return stream.canSkipWaitFor(state); }))
            return false;
    return true;
}

void CommandList::appendMarker(const Synchronization &events) {
    // A marker without events is kept: programs append one to learn whether the device is lost.
    if (events.signal != nullptr || events.waitCount == 0 || !canSkipWaits(events))
        append(backend::Marker{}, events);
}

void CommandList::appendAll(std::vector<backend::Operation> operations, const Synchronization &events,
                            const Origin &origin) {
    const bool hasIndirectAccess = std::ranges::any_of(
        origin.kernels, [](const Kernel *kernel) { return kernel->state().indirectAccess() != 0; });
    auto [opening, closing] = makeSpan(events.signal);
    std::vector<backend::Command> commands{std::move(opening)};
    for (backend::Operation &operation : operations) {
        backend::Command &command = commands.emplace_back(backend::Command{std::move(operation)});
        command.resources = findResources(command.operation, context(), hasIndirectAccess);
    }
    commands.push_back(std::move(closing));
    appendCommands(commands, events, origin);
}

void CommandList::appendCommands(std::span<backend::Command> commands, const Synchronization &events,
                                 const Origin &origin) {
    requireOpen();
    if (Captures::areActive() && Captures::get().append(*this, {commands}, events, origin))
        return;
    if (recording_)
        record(commands, events, origin);
    else
        submit(commands, events, origin);
}

void CommandList::submit(std::span<backend::Command> commands, const Synchronization &events,
                         const Origin &origin) const {
    if (auto *copy = std::get_if<backend::CopyEventTimes>(&commands.front().operation))
        for (size_t i = 0; i < origin.events.size(); ++i)
            copy->entries[i].event = origin.events[i]->state();
    const auto tracker = setEvents(commands.front(), commands.back(), events);
    const backend::EventRef signal = tracker ? commands.back().signal : nullptr;

    backend::Stream &stream = *submitter().stream();
    backend::Serial end = 0;
    if (commands.size() == 1) {
        backend::CommandRun run = backend::CommandRun::of(std::move(commands.front()));
        end = stream.enqueue({&run, 1});
    } else {
        Execution execution;
        for (backend::Command &command : commands)
            execution.add(std::move(command));
        end = execution.enqueueOn(stream);
    }
    if (tracker)
        tracker->moveTo({signal});
    submitter().finishIfSynchronous(end);
}

backend::Serial CommandList::submitBetween(const Synchronization &events,
                                           const std::function<void(Execution &)> &body) const {
    auto [opening, closing] = makeSpan(events.signal);
    const auto tracker = setEvents(opening, closing, events);
    const backend::EventRef signal = closing.signal;
    Execution execution;
    if (opening.hasEvents())
        execution.add(std::move(opening));
    body(execution);
    if (closing.hasEvents())
        execution.add(std::move(closing));
    const backend::Serial end = execution.enqueueOn(*submitter().stream());
    if (tracker)
        tracker->moveTo({signal});
    return end;
}

void CommandList::record(std::span<backend::Command> commands, const Synchronization &events,
                         const Origin &origin) {
    Recording &recording = recording_.value(); // NOLINT(bugprone-unchecked-optional-access)
    EventLinks links;
    for (uint32_t i = 0; i < events.waitCount; ++i) {
        auto [state, input] = recordInput(events.wait(i));
        addInput(links.waits, i, std::move(input));
        commands.front().waits.push_back(std::move(state));
    }
    if (auto *copy = std::get_if<backend::CopyEventTimes>(&commands.front().operation)) {
        for (size_t i = 0; i < origin.events.size(); ++i) {
            auto [state, input] = recordInput(*origin.events[i]);
            addInput(links.timeSources, i, std::move(input));
            copy->entries[i].event = std::move(state);
        }
    }
    std::shared_ptr<RecordedSignal> signal;
    if (events.signal != nullptr && events.signal->tracker())
        signal = std::make_shared<RecordedSignal>(events.signal->traits().timed, events.signal->tracker());
    if (events.signal != nullptr)
        commands.back().signal = signal ? signal->first : events.signal->state();

    if (closed_)
        recording.detach();
    const size_t before = recording.size();
    try {
        for (backend::Command &command : commands.first(commands.size() - 1))
            recording.add(std::move(command), std::exchange(links, {}));
        links.signal = signal;
        recording.add(std::move(commands.back()), std::move(links));
        if (mutableCommands_)
            mutableCommands_->noteAppend(before, events, origin);
    } catch (...) {
        recording.truncate(before);
        throw;
    }
    closed_ = false;
    if (signal)
        events.signal->tracker()->moveTo({signal->first, signal});
}

void CommandList::close() {
    if (mutableCommands_)
        mutableCommands_->applyUpdates();
    closed_ = !submitter_;
}

void CommandList::reset() {
    if (recording_)
        recording_->clear();
    if (mutableCommands_)
        mutableCommands_->clear();
    closed_ = false;
}

std::array<backend::Command, 2> makeSpan(const Event *signal) {
    std::array<backend::Command, 2> span;
    if (signal != nullptr && signal->traits().timed) {
        span.front().signal = std::make_shared<backend::EventState>(true);
        span.back().operation = backend::EndSpan{span.front().signal};
    }
    return span;
}

void addLists(Execution &execution, std::span<const ze_command_list_handle_t> lists,
              const Submitter &submitter) {
    for (auto *handle : lists) {
        const auto &list = fromHandle<CommandList>(handle, "an element of phCommandLists");
        const Recording &recording = list.recordingFor(submitter);
        backend::Resources successors = checkFreed(recording, list.context());
        execution.add(recording, 0, recording.size());
        if (!successors.named.empty())
            execution.add({.resources = std::move(successors)});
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
    const Submitter &submitter = list.submitter();
    const Synchronization events{signal, waitCount, waits};
    if (Captures::areActive()) {
        std::vector<const Recording *> recordings;
        for (auto *handle : std::span(lists, count))
            recordings.push_back(
                &fromHandle<CommandList>(handle, "an element of phCommandLists").recordingFor(submitter));
        const auto addRecordings = [&](GraphBuilder &builder, size_t branch) {
            for (const Recording *recording : recordings)
                builder.addRecording(branch, *recording, 0, recording->size());
        };
        if (auto span = makeSpan(signal); Captures::get().append(list, {span, addRecordings}, events, {}))
            return;
    }
    submitter.finishIfSynchronous(
        list.submitBetween(list.canSkipWaits(events) ? Synchronization{signal} : events,
                           [&](Execution &execution) { addLists(execution, {lists, count}, submitter); }));
}

void zeCommandListImmediateAppendCommandListsWithParameters(CommandList &list, uint32_t count,
                                                            ze_command_list_handle_t *lists,
                                                            const void *chain, Event *signal,
                                                            uint32_t waitCount, ze_event_handle_t *waits) {
    refuseExtensions(chain);
    core::zeCommandListImmediateAppendCommandListsExp(list, count, lists, signal, waitCount, waits);
}

ze_result_t zeCommandListHostSynchronize(CommandList &list, uint64_t timeout) {
    if (Captures::areActive())
        Captures::get().refuseWait(list);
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
