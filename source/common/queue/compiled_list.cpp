#include "common/queue/compiled_list.h"

#include "common/sync/event_state.h"

#include <algorithm>
#include <cassert>

namespace nadir::backend {
namespace {

template <class T>
void reserveOneMore(std::vector<T> &items) {
    if (items.size() == items.capacity())
        items.reserve(std::max<size_t>(2 * items.size(), 4));
}

} // namespace

CompiledList::CompiledList(const CompiledList &other)
    : commands_(other.commands_),
      eventful_(other.eventful_),
      resources_(other.resources_),
      indirectEnd_(other.indirectEnd_) {}

void CompiledList::addUses(const Resources &resources, size_t index) {
    size_t added = 0;
    try {
        for (const Resource &resource : resources.named) {
            ResourceUses &uses = resources_[resource.id];
            if (uses.commands++ == 0 || resource.use > uses.resource.use)
                uses.resource = resource;
            uses.lastIndex = std::max(uses.lastIndex, index);
            ++added;
        }
    } catch (const std::bad_alloc &) {
        removeUses({resources.named.data(), added});
        throw;
    }
    if (resources.indirect)
        indirectEnd_ = std::max(indirectEnd_, index + 1);
}

void CompiledList::removeUses(std::span<const Resource> resources) noexcept {
    for (const Resource &resource : resources) {
        ResourceUses *uses = resources_.find(resource.id);
        assert(uses != nullptr);
        if (--uses->commands == 0)
            resources_.erase(resource.id);
    }
}

void CompiledList::append(Command &&command) {
    reserveOneMore(commands_);
    if (command.hasEvents())
        reserveOneMore(eventful_);
    addUses(command.resources, commands_.size());
    if (command.hasEvents())
        eventful_.push_back(commands_.size());
    commands_.push_back(std::move(command));
}

void CompiledList::truncate(size_t count) noexcept {
    assert(queues_.empty());
    for (; commands_.size() > count; commands_.pop_back())
        removeUses({commands_.back().resources.named.data(), commands_.back().resources.named.size()});
    eventful_.erase(std::ranges::lower_bound(eventful_, count), eventful_.end());
}

void CompiledList::clear() noexcept {
    queues_.clear();
    commands_.clear();
    eventful_.clear();
    resources_.clear();
    indirectEnd_ = 0;
}

void CompiledList::replaceOperation(size_t index, Operation operation, Resources resources) {
    Command &command = commands_[index];
    assert(!std::holds_alternative<ResetEvent>(operation) &&
           !std::holds_alternative<ResetEvent>(command.operation));
    for (QueueState &state : queues_) {
        // A queue that does not run the list between its updates is not to collect them without bound.
        if (state.unprepared.size() >= commands_.size()) {
            state.unprepared.clear();
            state.prepared = 0;
        }
        if (index < state.prepared)
            state.unprepared.push_back(index);
        state.bundles.markChanged(index);
    }
    addUses(resources, index);
    removeUses({command.resources.named.data(), command.resources.named.size()});
    command.operation = std::move(operation);
    command.resources = std::move(resources);
}

void CompiledList::replaceEvents(size_t index, std::vector<EventRef> waits, EventRef signal) {
    reserveOneMore(eventful_);
    Command &command = commands_[index];
    const bool hadEvents = command.hasEvents();
    command.waits = std::move(waits);
    command.signal = std::move(signal);
    if (command.hasEvents() == hadEvents)
        return;
    const auto place = std::ranges::lower_bound(eventful_, index);
    if (hadEvents)
        eventful_.erase(place);
    else
        eventful_.insert(place, index);
    for (QueueState &state : queues_)
        state.bundles.clear();
}

size_t CompiledList::countEventless(size_t index) const {
    if (index >= commands_.size() || (!eventful_.empty() && commands_[index].hasEvents()))
        return 0;
    const auto next = std::ranges::lower_bound(eventful_, index);
    return (next != eventful_.end() ? *next : commands_.size()) - index;
}

CompiledList::QueueState &CompiledList::stateFor(const std::shared_ptr<const void> &queue) const {
    const std::lock_guard lock(queuesMutex_);
    for (QueueState &state : queues_)
        if (!state.queue.owner_before(queue) && !queue.owner_before(state.queue))
            return state;
    queues_.remove_if([](const QueueState &state) { return state.queue.expired(); });
    return queues_.emplace_back(QueueState{.queue = queue});
}

void CommandRun::loseSignals(const char *cause) const noexcept {
    for (const Command &command : commands())
        if (command.signal)
            command.signal->markLost(cause);
}

void CommandRun::cancelResets() const noexcept {
    for (const Command &command : commands())
        if (const auto *reset = std::get_if<ResetEvent>(&command.operation))
            reset->event->finishReset(order, false);
}

} // namespace nadir::backend
