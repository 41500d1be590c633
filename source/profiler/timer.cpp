#include "profiler/timer.h"

#include "profiler/driver.h"

namespace nadir::profiler {

void Timer::addList(ze_command_list_handle_t list, ze_context_handle_t context, ze_device_handle_t device,
                    bool immediate) {
    const std::lock_guard lock(mutex_);
    lists_[list] = {context, immediate};
    executors_[list] = {device, "immediate list"};
}

void Timer::addQueue(ze_command_queue_handle_t queue, ze_device_handle_t device) {
    const std::lock_guard lock(mutex_);
    executors_[queue] = {device, "queue"};
}

uint32_t Timer::nameId(Record::Kind kind, const char *name) {
    const auto [known, isNew] = names_.try_emplace({kind, name}, names_.size());
    if (isNew)
        journal_.add({kind, known->second}, {name});
    return known->second;
}

uint32_t Timer::trackOf(const void *executor) {
    Executor &known = executors_.at(executor);
    if (!known.track)
        known.track = runs_.addTrack(known.device, known.kind);
    return *known.track;
}

void Timer::addKernel(ze_kernel_handle_t kernel, const char *name) {
    const std::lock_guard lock(mutex_);
    kernels_[kernel] = nameId(Record::Kind::Kernel, name);
}

void Timer::addPlain(const void *poolOrEvent) {
    const std::lock_guard lock(mutex_);
    plain_.insert(poolOrEvent);
}

void Timer::addEvent(ze_event_pool_handle_t pool, ze_event_handle_t event) {
    const std::lock_guard lock(mutex_);
    if (plain_.contains(pool))
        plain_.insert(event);
    else
        plain_.erase(event);
}

void Timer::addCommandId(ze_command_list_handle_t list, uint64_t id, ze_mutable_command_exp_flags_t flags) {
    const std::lock_guard lock(mutex_);
    List &known = lists_.at(list);
    known.nextIds.push_back(id);
    known.nextKeepsSignal =
        known.nextKeepsSignal || flags == 0 || (flags & ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT) != 0;
}

void Timer::switchKernel(ze_command_list_handle_t list, uint64_t id, ze_kernel_handle_t kernel) {
    const std::lock_guard lock(mutex_);
    List &known = lists_.at(list);
    if (const auto position = known.positions.find(id); position != known.positions.end())
        known.recorded.at(position->second).name = kernels_.at(kernel);
}

void Timer::beginCapture(ze_command_list_handle_t primary) {
    const std::lock_guard lock(mutex_);
    capturing_.insert(primary);
}

void Timer::endCapture(ze_command_list_handle_t primary) {
    const std::lock_guard lock(mutex_);
    capturing_.erase(primary);
}

// Any wait may make an immediate list join a capture.
bool Timer::mayBeCaptured(ze_command_list_handle_t list, bool waits) const {
    const auto known = lists_.find(list);
    return !capturing_.empty() && known != lists_.end() && known->second.immediate &&
           (waits || ze().CommandList.pfnIsGraphCaptureEnabledExt(list) == ZE_RESULT_QUERY_TRUE);
}

void Timer::resetEvent(ze_event_handle_t event) {
    const std::lock_guard lock(mutex_);
    runs_.release(event);
}

void Timer::dropEvent(ze_event_handle_t event) {
    const std::lock_guard lock(mutex_);
    runs_.release(event);
    plain_.erase(event);
}

void Timer::dropPool(ze_event_pool_handle_t pool) {
    const std::lock_guard lock(mutex_);
    runs_.releaseAll();
    plain_.erase(pool);
}

void Timer::clearList(ze_command_list_handle_t list) {
    const std::lock_guard lock(mutex_);
    const auto known = lists_.find(list);
    if (known == lists_.end())
        return;
    known->second.worthWaitingFor = true;
    known->second.nextIds.clear();
    known->second.nextKeepsSignal = false;
    known->second.positions.clear();
    for (const Timed &command : std::exchange(known->second.recorded, {})) {
        if (command.event == nullptr)
            continue;
        runs_.settle(command.event);
        runs_.giveBack(command);
    }
}

void Timer::dropContext(ze_context_handle_t context) {
    const std::lock_guard lock(mutex_);
    runs_.dropContext(context);
    std::erase_if(lists_, [&](const auto &list) { return list.second.context == context; });
}

std::optional<Timed> Timer::prepare(ze_command_list_handle_t list, Work work, ze_event_handle_t signal,
                                    bool waits) {
    const std::lock_guard lock(mutex_);
    const auto known = lists_.find(list);
    const auto kernel = kernels_.find(work.kernel);
    if (known == lists_.end() || (work.transfer == nullptr && kernel == kernels_.end()))
        return std::nullopt;
    const uint32_t name =
        work.transfer != nullptr ? nameId(Record::Kind::Transfer, work.transfer) : kernel->second;
    if (mayBeCaptured(list, waits))
        return std::nullopt;
    ze_context_handle_t context = known->second.context;
    const bool betweenBarriers = signal != nullptr && !plain_.contains(signal);
    if (!known->second.nextIds.empty() &&
        (std::exchange(known->second.nextKeepsSignal, false) || betweenBarriers)) {
        for (const uint64_t id : std::exchange(known->second.nextIds, {}))
            known->second.positions[id] = known->second.recorded.size();
        known->second.recorded.push_back({name, context});
        return std::nullopt;
    }
    Timed command{name, context, runs_.borrow(context), betweenBarriers ? runs_.borrow(context) : nullptr};
    if (command.event != nullptr && betweenBarriers == (command.opening != nullptr)) {
        if (betweenBarriers && known->second.immediate) {
            command.programs = signal;
            runs_.watch(command);
        }
        return command;
    }
    runs_.giveBack(command);
    journal_.add({Record::Kind::Untimed, name});
    return std::nullopt;
}

void Timer::conclude(ze_command_list_handle_t list, const Timed &command, bool appended) {
    const std::lock_guard lock(mutex_);
    // A barrier may yet signal the opening.
    if (!appended) {
        runs_.giveBack({command.name, command.context, command.event});
    } else if (List &known = lists_.at(list); known.immediate) {
        runs_.expect(command, trackOf(list), true);
    } else {
        for (const uint64_t id : std::exchange(known.nextIds, {}))
            known.positions[id] = known.recorded.size();
        known.recorded.push_back(command);
    }
}

void Timer::prepareList(ze_command_list_handle_t list) {
    std::unique_lock lock(mutex_);
    const auto known = lists_.find(list);
    if (known == lists_.end())
        return;
    // An event holds the times of one run, so a list waits for its last. But that may be waiting for
    // something that the program has yet to do.
    bool patient = known->second.worthWaitingFor;
    for (const Timed &command : std::vector(known->second.recorded)) {
        if (command.event == nullptr)
            continue;
        bool isOver = !runs_.expects(command.event);
        if (!isOver) {
            lock.unlock();
            isOver = ze().Event.pfnHostSynchronize(command.event, patient ? std::nano::den : 0) ==
                     ZE_RESULT_SUCCESS;
            lock.lock();
            patient = patient && isOver;
        }
        runs_.settle(command.event);
        if (isOver)
            command.resetEvents();
    }
    lists_.at(list).worthWaitingFor = patient;
}

void Timer::prepareLists(std::span<const ze_command_list_handle_t> lists) {
    for (auto *list : lists)
        prepareList(list);
}

void Timer::concludeLists(void *executor, std::span<const ze_command_list_handle_t> lists) {
    const std::lock_guard lock(mutex_);
    const bool isCaptured = mayBeCaptured(static_cast<ze_command_list_handle_t>(executor), false);
    for (auto *list : lists) {
        const auto known = lists_.find(list);
        if (known == lists_.end() || !executors_.contains(executor))
            continue;
        for (Timed &command : known->second.recorded) {
            // A graph now has copies that signal these events, so they are never used again.
            if (isCaptured)
                command = {command.name, command.context};
            else if (command.event != nullptr)
                runs_.expect(command, trackOf(executor), false);
            else
                journal_.add({Record::Kind::Untimed, command.name});
        }
    }
}

void Timer::collect() {
    const std::lock_guard lock(mutex_);
    runs_.collect();
}

void Timer::finish() {
    const std::lock_guard lock(mutex_);
    runs_.settleAll();
}

} // namespace nadir::profiler
