#include "core/mutable_commands.h"

#include "base/structures.h"
#include "base/text.h"
#include "core/command_list.h"
#include "core/command_resources.h"
#include "core/group_size.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

constexpr ze_mutable_command_exp_flags_t launchFlags =
    ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS | ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT |
    ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE | ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET;

const ze_base_desc_t *descriptorAt(const void *address) {
    return static_cast<const ze_base_desc_t *>(address);
}

/// One update may chain thousands of descriptors, so the usual limit on a chain's length does not apply.
void refuseCycle(const void *chain) {
    const void *slow = chain;
    for (const void *fast = chain; fast != nullptr && (fast = descriptorAt(fast)->pNext) != nullptr;) {
        fast = descriptorAt(fast)->pNext;
        slow = descriptorAt(slow)->pNext;
        if (fast == slow)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the chain of descriptors is cyclic");
    }
}

/// Gives a recorded signal to another counter-based event, or to none.
void redirect(const std::shared_ptr<RecordedSignal> &signal, const std::shared_ptr<Tracker> &event) {
    const std::lock_guard lock(signal->mutex);
    // The old event keeps the last execution. If there was none, it counts as signalled, as a new one does.
    if (const auto old = signal->event.lock(); old && old->point().recorded == signal)
        old->moveTo({signal->latest ? signal->latest : Event::newTracker()->point().state});
    signal->event = event;
    if (event)
        event->moveTo({signal->latest ? signal->latest : signal->first, signal});
}

} // namespace

uint64_t MutableCommands::nextId(ze_mutable_command_exp_flags_t flags,
                                 std::span<const ze_kernel_handle_t> kernels) {
    list_.requireOpen();
    if (flags == 0)
        flags = supportedFlags & ~ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
    // A new kernel needs all of its launch again.
    if ((flags & ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION) != 0)
        flags |= launchFlags;
    std::vector<WeakHandle> allowed;
    for (auto *handle : kernels) {
        const Kernel &kernel = fromHandle<Kernel>(handle, "an element of phKernels");
        list_.checkKernel(kernel);
        allowed.push_back(kernel.weakHandle());
    }

    const std::lock_guard lock(idMutex_);
    if (next_ == nullptr)
        next_ = &entries_.emplace_back();
    next_->kernels.insert(next_->kernels.end(), allowed.begin(), allowed.end());
    next_->flags |= flags;
    byId_.push_back(next_);
    return byId_.size();
}

void MutableCommands::noteAppend(size_t first, const Synchronization &events, const Origin &origin) {
    const std::lock_guard lock(idMutex_);
    if (next_ == nullptr)
        return;
    Entry &entry = *next_;
    entry.first = first;
    entry.last = recording_.size() - 1;
    entry.waitCount = events.waitCount;
    entry.signalKind.reset();
    entry.launch.reset();
    if (events.signal != nullptr)
        entry.signalKind = {events.signal->tracker() != nullptr, events.signal->traits().timed};
    if (origin.kernelState != nullptr) {
        entry.launch = {*origin.kernelState, recordedLaunch(entry).groupCount};
        if ((entry.flags & ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION) != 0)
            entry.kernels.push_back(origin.kernels.front()->weakHandle());
    }
    next_ = nullptr;
}

const backend::Launch &MutableCommands::recordedLaunch(const Entry &entry) const {
    return std::get<backend::Launch>(recording_.list().commands()[entry.first].operation);
}

MutableCommands::Entry &MutableCommands::entryOf(uint64_t id, ze_mutable_command_exp_flag_t flag,
                                                 const char *what) {
    if (id == 0 || id > byId_.size())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the list has no command with id {}", id);
    Entry &entry = *byId_[id - 1];
    if (&entry == next_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "no command has been appended for id {}", id);
    if ((entry.flags & flag) == 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the flags of command {} do not allow an update of its {}", id,
             what);
    return entry;
}

MutableCommands::LaunchState &MutableCommands::change(Changes &changes, uint64_t id,
                                                      ze_mutable_command_exp_flag_t flag, const char *what) {
    Entry &entry = entryOf(id, flag, what);
    if (!entry.launch)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "command {} is not the launch of one kernel, so it has no {}",
             id, what);
    if (flag == ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT && recordedLaunch(entry).isIndirect())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "command {} is an indirect launch, whose group count is in memory", id);
    return changes.try_emplace(&entry, *entry.launch).first->second;
}

void MutableCommands::applyDescriptor(Changes &changes, const ze_base_desc_t &descriptor) {
    switch (static_cast<uint32_t>(descriptor.stype)) {
    case ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC: {
        const auto &desc = reinterpret_cast<const ze_mutable_kernel_argument_exp_desc_t &>(descriptor);
        change(changes, desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS, "arguments")
            .kernel.setArgument(desc.argIndex, desc.argSize, desc.pArgValue);
        return;
    }
    case ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC: {
        const auto &desc = reinterpret_cast<const ze_mutable_group_count_exp_desc_t &>(descriptor);
        if (desc.pGroupCount == nullptr)
            fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "pGroupCount is null for command {}", desc.commandId);
        change(changes, desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT, "group count").groupCount = {
            desc.pGroupCount->groupCountX, desc.pGroupCount->groupCountY, desc.pGroupCount->groupCountZ};
        return;
    }
    case ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC: {
        const auto &desc = reinterpret_cast<const ze_mutable_group_size_exp_desc_t &>(descriptor);
        change(changes, desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE, "group size")
            .kernel.setGroupSize({desc.groupSizeX, desc.groupSizeY, desc.groupSizeZ});
        return;
    }
    case ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC: {
        const auto &desc = reinterpret_cast<const ze_mutable_global_offset_exp_desc_t &>(descriptor);
        change(changes, desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET, "global offset")
            .kernel.setGlobalOffset({desc.offsetX, desc.offsetY, desc.offsetZ});
        return;
    }
    default:
        // Skipping it would leave the application with a list that it believes to be updated.
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the chain has a structure of type {:#x}, which is no update that Nadir supports",
             static_cast<uint32_t>(descriptor.stype));
    }
}

void MutableCommands::commit(Changes &changes) {
    for (const auto &[entry, state] : changes) {
        checkGroupCount(state.groupCount, state.kernel.device().description().compute);
        state.kernel.checkLocalBytes(state.kernel.localBytes());
        if (recordedLaunch(*entry).cooperative)
            list_.checkCooperative(state.groupCount);
    }
    if (pending_.size() + changes.size() > pending_.capacity())
        pending_.reserve(entries_.size() + changes.size());
    for (auto &[entry, state] : changes) {
        entry->launch = std::move(state);
        if (!std::exchange(entry->isPending, true))
            pending_.push_back(entry);
    }
}

void MutableCommands::update(const void *chain) {
    refuseCycle(chain);
    Changes changes;
    for (; chain != nullptr; chain = descriptorAt(chain)->pNext)
        applyDescriptor(changes, *descriptorAt(chain));
    commit(changes);
}

void MutableCommands::updateKernels(std::span<const uint64_t> ids, const ze_kernel_handle_t *kernels) {
    constexpr auto flag = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
    Changes changes;
    for (size_t i = 0; i < ids.size(); ++i) {
        const Kernel &kernel = fromHandle<Kernel>(kernels[i], "an element of phKernels");
        LaunchState &state = change(changes, ids[i], flag, "kernel");
        if (std::ranges::count(entryOf(ids[i], flag, "kernel").kernels, kernel.weakHandle()) == 0)
            fail(ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE,
                 "kernel {} was not given to zeCommandListGetNextCommandIdWithKernelsExp for command {}",
                 quote(kernel.info().name), ids[i]);
        // The launch takes the kernel's present arguments and offset, and keeps its groups where it can.
        KernelState switched = kernel.state();
        try {
            switched.setGroupSize(state.kernel.groupSize());
        } catch (const Error &error) {
            rethrowIfExhausted(error);
        }
        state.kernel = std::move(switched);
    }
    commit(changes);
}

void MutableCommands::applyUpdates() {
    std::vector<backend::Command> updated;
    updated.reserve(pending_.size());
    for (const Entry *entry : pending_) {
        const LaunchState &state = entry->launch.value(); // NOLINT(bugprone-unchecked-optional-access)
        backend::Launch launch = state.kernel.launch(state.groupCount);
        launch.indirect = recordedLaunch(*entry).indirect;
        launch.cooperative = recordedLaunch(*entry).cooperative;
        backend::Command &command = updated.emplace_back(backend::Command{std::move(launch)});
        command.resources =
            findResources(command.operation, list_.context(), state.kernel.indirectAccess() != 0);
    }
    for (; !pending_.empty(); pending_.pop_back(), updated.pop_back()) {
        recording_.replaceOperation(pending_.back()->first, std::move(updated.back().operation),
                                    std::move(updated.back().resources));
        pending_.back()->isPending = false;
    }
}

void MutableCommands::clear() noexcept {
    entries_.clear();
    byId_.clear();
    next_ = nullptr;
    pending_.clear();
}

void MutableCommands::updateSignal(uint64_t id, const Event *signal) {
    Entry &entry = entryOf(id, ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT, "signal event");
    const std::shared_ptr<Tracker> tracker = signal != nullptr ? signal->tracker() : nullptr;
    std::optional<SignalKind> kind = entry.signalKind;
    if (signal != nullptr)
        kind = {tracker != nullptr, signal->traits().timed};
    if (entry.signalKind && kind != entry.signalKind)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "command {} needs a signal event that is {}counter-based and has {}timestamps", id,
             entry.signalKind->isCounterBased ? "" : "not ", entry.signalKind->timed ? "" : "no ");

    // Commands that wait for this one through a counter-based event go on doing so, so its signal stays.
    EventLinks links = recording_.linksOf(entry.last);
    if (!links.signal) {
        backend::EventRef state = signal != nullptr ? signal->state() : nullptr;
        if (tracker) {
            links.signal = std::make_shared<RecordedSignal>(signal->traits().timed, tracker);
            state = links.signal->first;
        }
        recording_.replaceEvents(entry.last, recording_.list().commands()[entry.last].waits, state, links);
    }
    if (links.signal)
        redirect(links.signal, tracker);
    entry.signalKind = kind;
}

void MutableCommands::updateWaits(uint64_t id, uint32_t count, const ze_event_handle_t *waits) {
    const Entry &entry = entryOf(id, ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS, "wait events");
    if (waits != nullptr && count != entry.waitCount)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "numWaitEvents is {}, but command {} was appended with {}", count,
             id, entry.waitCount);
    EventLinks links = recording_.linksOf(entry.first);
    links.waits.clear();
    std::vector<backend::EventRef> states;
    for (auto *handle : std::span(waits, waits != nullptr ? count : 0)) {
        if (const Event *event = fromOptionalHandle<Event>(handle, "an element of phWaitEvents")) {
            auto [state, input] = recordInput(*event);
            addInput(links.waits, states.size(), std::move(input));
            states.push_back(std::move(state));
        }
    }
    recording_.replaceEvents(entry.first, std::move(states), recording_.list().commands()[entry.first].signal,
                             std::move(links));
}

void zeCommandListIsMutableExp(CommandList &list, ze_bool_t &isMutable) {
    isMutable = list.isMutable();
}

void zeCommandListGetNextCommandIdExp(CommandList &list, const ze_mutable_command_id_exp_desc_t &desc,
                                      uint64_t &id) {
    id = list.mutableCommands().nextId(desc.flags, {});
}

void zeCommandListGetNextCommandIdWithKernelsExp(CommandList &list,
                                                 const ze_mutable_command_id_exp_desc_t &desc, uint32_t count,
                                                 ze_kernel_handle_t *kernels, uint64_t &id) {
    if (kernels == nullptr && count != 0)
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "phKernels is null, but numKernels is {}", count);
    id = list.mutableCommands().nextId(desc.flags, {kernels, count});
}

void zeCommandListUpdateMutableCommandsExp(CommandList &list, const ze_mutable_commands_exp_desc_t &desc) {
    if (desc.flags != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "desc->flags is {:#x}; it is reserved, and must be 0",
             desc.flags);
    list.mutableCommands().update(desc.pNext);
}

void zeCommandListUpdateMutableCommandKernelsExp(CommandList &list, uint32_t count, uint64_t *ids,
                                                 ze_kernel_handle_t *kernels) {
    list.mutableCommands().updateKernels({ids, count}, kernels);
}

void zeCommandListUpdateMutableCommandSignalEventExp(CommandList &list, uint64_t id, Event *signal) {
    list.mutableCommands().updateSignal(id, signal);
}

void zeCommandListUpdateMutableCommandWaitEventsExp(CommandList &list, uint64_t id, uint32_t count,
                                                    ze_event_handle_t *waits) {
    list.mutableCommands().updateWaits(id, count, waits);
}

} // namespace nadir::core
