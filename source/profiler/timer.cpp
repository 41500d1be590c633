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

void Timer::noteTimestamps(const void *poolOrEvent, bool has) {
    const std::lock_guard lock(mutex_);
    timestamped_.erase(poolOrEvent);
    if (has)
        timestamped_.insert(poolOrEvent);
}

void Timer::addEvent(ze_event_pool_handle_t pool, ze_event_handle_t event) {
    const std::lock_guard lock(mutex_);
    timestamped_.erase(event);
    if (timestamped_.contains(pool))
        timestamped_.insert(event);
}

void Timer::clearList(ze_command_list_handle_t list) {
    const std::lock_guard lock(mutex_);
    const auto known = lists_.find(list);
    if (known == lists_.end())
        return;
    for (const Timed &command : std::exchange(known->second.recorded, {}))
        if (command.lender != nullptr) {
            runs_.settle(command.event);
            runs_.giveBack(command);
        }
}

void Timer::settle(ze_event_handle_t event) {
    const std::lock_guard lock(mutex_);
    runs_.settle(event);
}

void Timer::dropEvent(ze_event_handle_t event) {
    const std::lock_guard lock(mutex_);
    runs_.settle(event);
    timestamped_.erase(event);
}

void Timer::dropContext(ze_context_handle_t context) {
    const std::lock_guard lock(mutex_);
    runs_.dropContext(context);
    std::erase_if(lists_, [&](const auto &list) { return list.second.context == context; });
}

std::optional<Timed> Timer::prepare(ze_command_list_handle_t list, Work work, ze_event_handle_t signal) {
    const std::lock_guard lock(mutex_);
    const auto known = lists_.find(list);
    const auto kernel = kernels_.find(work.kernel);
    if (known == lists_.end() || (work.transfer == nullptr && kernel == kernels_.end()))
        return std::nullopt;
    const uint32_t name =
        work.transfer != nullptr ? nameId(Record::Kind::Transfer, work.transfer) : kernel->second;
    if (timestamped_.contains(signal)) {
        if (known->second.immediate)
            runs_.settle(signal);
        return Timed{name, signal};
    }
    if (ze_event_handle_t own = runs_.borrow(known->second.context))
        return Timed{name, own, known->second.context};
    journal_.add({Record::Kind::Untimed, name});
    return std::nullopt;
}

void Timer::conclude(ze_command_list_handle_t list, const Timed &command, bool appended) {
    const std::lock_guard lock(mutex_);
    if (!appended)
        runs_.giveBack(command);
    else if (List &known = lists_.at(list); !known.immediate)
        known.recorded.push_back(command);
    // Another thread may have seen the program's event signalled, and destroyed it.
    else if (command.lender != nullptr || timestamped_.contains(command.event))
        runs_.expect(command, trackOf(list), true);
}

std::vector<Timed> Timer::recordedIn(std::span<const ze_command_list_handle_t> lists) const {
    std::vector<Timed> commands;
    for (auto *list : lists)
        if (const auto known = lists_.find(list); known != lists_.end())
            commands.insert(commands.end(), known->second.recorded.begin(), known->second.recorded.end());
    return commands;
}

void Timer::prepareLists(std::span<const ze_command_list_handle_t> lists) {
    // An event holds the times of one run, so a list waits for its last. That may depend on something that
    // the program has yet to do.
    constexpr uint64_t patience = std::nano::den;
    bool patient = true;
    std::unique_lock lock(mutex_);
    for (const Timed &command : recordedIn(lists)) {
        if (command.lender != nullptr && patient && runs_.expects(command.event)) {
            lock.unlock();
            patient = ze().Event.pfnHostSynchronize(command.event, patience) == ZE_RESULT_SUCCESS;
            lock.lock();
        }
        runs_.settle(command.event);
        if (command.lender != nullptr && patient)
            ze().Event.pfnHostReset(command.event);
    }
}

void Timer::concludeLists(const void *executor, std::span<const ze_command_list_handle_t> lists) {
    const std::lock_guard lock(mutex_);
    if (!executors_.contains(executor))
        return;
    for (const Timed &command : recordedIn(lists))
        if (command.lender != nullptr || timestamped_.contains(command.event))
            runs_.expect(command, trackOf(executor), false);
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
