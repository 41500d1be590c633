#pragma once

#include "common/queue/bundle_cache.h"
#include "common/queue/resource_map.h"

#include <list>
#include <mutex>

namespace nadir::backend {

/// The commands of a recorded list or of one branch of a graph, with all that lets a queue run them again
/// without looking at each: where the events are, which allocations they use, and each queue's encoding.
/// A command's index is its id.
///
/// Queues share it through CommandRun, and only read it. Its one owner may change it while nobody shares it;
/// otherwise the owner changes a copy.
class CompiledList {
public:
    CompiledList() = default;
    /// The copy is not yet known to any queue.
    CompiledList(const CompiledList &other);
    CompiledList &operator=(const CompiledList &) = delete;
    ~CompiledList() = default;

    std::span<const Command> commands() const { return commands_; }

    void reserve(size_t count) { commands_.reserve(count); }

    // After an exception from one of these, the commands are as they were.
    void append(Command &&command);
    void replaceOperation(size_t index, Operation operation, Resources resources);
    void replaceEvents(size_t index, std::vector<EventRef> waits, EventRef signal);
    /// Takes back all but the first `count` commands. No queue has seen the list yet.
    void truncate(size_t count) noexcept;

    /// Takes back all commands, and keeps the memory that they took.
    void clear() noexcept;

    /// How many commands from `index` on neither wait for an event, nor signal or reset one.
    size_t countEventless(size_t index) const;

    struct ResourceUses {
        /// With the surest of its uses.
        Resource resource{};
        size_t commands = 0;
        /// No later command uses it.
        size_t lastIndex = 0;
    };
    const ResourceMap<ResourceUses> &resources() const { return resources_; }
    /// No command from this index on has indirect access.
    size_t indirectEnd() const { return indirectEnd_; }

    /// What one queue keeps about the list. Only that queue touches it.
    struct QueueState {
        std::weak_ptr<const void> queue;
        /// Queue::prepare() has seen the first so many commands, except for those in `unprepared`.
        size_t prepared = 0;
        std::vector<size_t> unprepared;
        BundleCache bundles;
    };
    /// Any thread may call it. The result lasts as long as both the list and the queue do.
    QueueState &stateFor(const std::shared_ptr<const void> &queue) const;

private:
    void addUses(const Resources &resources, size_t index);
    void removeUses(std::span<const Resource> resources) noexcept;

    std::vector<Command> commands_;
    /// The indices of the commands that have events, in order.
    std::vector<size_t> eventful_;
    ResourceMap<ResourceUses> resources_;
    size_t indirectEnd_ = 0;

    mutable std::mutex queuesMutex_;
    mutable std::list<QueueState> queues_;
};

/// Consecutive commands, and shared ownership of whatever holds them.
struct CommandRun {
    std::shared_ptr<const Command> first;
    size_t count = 0;
    /// Null for a command that stands alone, as those of immediate lists do.
    const CompiledList *list = nullptr;
    /// The queue's own encodings of `list`, once the run has been prepared.
    BundleCache *bundles = nullptr;
    /// From EventState::takeOrder(), if the commands have events.
    uint64_t order = 0;
    /// Somebody is to wait for its end, perhaps after later commands have been submitted.
    bool endsWithFence = false;

    static CommandRun of(Command &&command) {
        return {std::make_shared<const Command>(std::move(command)), 1};
    }

    static CommandRun of(const std::shared_ptr<const CompiledList> &list, size_t begin, size_t end) {
        return {{list, list->commands().data() + begin}, end - begin, list.get()};
    }

    std::span<const Command> commands() const { return {first.get(), count}; }

    /// Of its first command, in `list`.
    size_t index() const { return static_cast<size_t>(first.get() - list->commands().data()); }

    /// How many of its commands from `offset` on have no events.
    size_t countEventless(size_t offset) const {
        if (list == nullptr)
            return offset < count && !first->hasEvents() ? 1 : 0;
        return std::min(count - offset, list->countEventless(index() + offset));
    }

    /// For commands that will never run. A queue loses all its signals before it cancels any reset: a wait
    /// that is released first would pass on the old signal that the reset was to clear.
    void loseSignals(const char *cause) const noexcept;
    void cancelResets() const noexcept;

    /// Removes the first `length` commands and returns them.
    CommandRun takeFront(size_t length) {
        count -= length;
        if (count == 0)
            return {std::move(first), length, list, bundles, order, endsWithFence};
        return {std::exchange(first, {first, first.get() + length}), length, list, bundles, order};
    }
};

} // namespace nadir::backend
