#include "core/recording.h"

#include "core/context.h"

namespace nadir::core {

std::pair<backend::EventRef, EventLinks::Input> recordInput(const Event &event) {
    if (!event.tracker())
        return {event.state(), {}};
    const auto [state, recorded] = event.tracker()->point();
    return {recorded ? recorded->first : state, {recorded}};
}

void addInput(std::vector<EventLinks::Input> &inputs, size_t before, EventLinks::Input input) {
    if (inputs.empty() && !input.signal && !input.tracker)
        return;
    inputs.resize(before);
    inputs.push_back(std::move(input));
}

EventLinks Recording::linksOf(size_t index) const {
    const auto found = links_.find(index);
    return found != links_.end() ? found->second : EventLinks{};
}

bool Recording::isShared() const {
    // Taking a reference, unlike use_count() alone, synchronizes with the queue that has dropped the last
    // other.
    const auto counted = list_;
    return counted.use_count() > 2;
}

backend::CompiledList &Recording::unshared() {
    if (isShared())
        list_ = std::make_shared<backend::CompiledList>(*list_);
    return *list_;
}

void Recording::add(backend::Command &&command, EventLinks &&links) {
    if (!links.empty())
        links_.emplace_hint(links_.end(), size(), std::move(links));
    try {
        list_->append(std::move(command));
    } catch (const std::bad_alloc &) {
        links_.erase(size());
        throw;
    }
}

void Recording::replaceOperation(size_t index, backend::Operation operation, backend::Resources resources) {
    unshared().replaceOperation(index, std::move(operation), std::move(resources));
}

void Recording::replaceEvents(size_t index, std::vector<backend::EventRef> waits, backend::EventRef signal,
                              EventLinks links) {
    std::map<size_t, EventLinks> added;
    if (!links.empty())
        added.emplace(index, std::move(links));
    unshared().replaceEvents(index, std::move(waits), std::move(signal));
    links_.erase(index);
    links_.merge(added);
}

void Recording::truncate(size_t count) noexcept {
    list_->truncate(count);
    links_.erase(links_.lower_bound(count), links_.end());
}

void Recording::clear() {
    // A list that is reset is mostly recorded again, at much the same length.
    constexpr size_t mostKept = 4096;
    if (isShared() || std::max(size(), list_->resources().size()) > mostKept) {
        auto empty = std::make_shared<backend::CompiledList>();
        empty->reserve(std::min(size(), mostKept));
        list_ = std::move(empty);
    } else {
        list_->clear();
    }
    links_.clear();
}

std::vector<backend::Resource> Recording::findFreed(Context &context) const {
    std::vector<backend::Resource> freed;
    const uint64_t frees = context.driver().freeCount();
    if (frees == checkedFrees_.load(std::memory_order_relaxed))
        return freed;
    for (const auto &[id, uses] : list_->resources())
        if (!context.allocations().holds(uses.resource) && !context.driver().anyContextHolds(uses.resource))
            freed.push_back(uses.resource);
    if (freed.empty())
        checkedFrees_.store(frees, std::memory_order_relaxed);
    return freed;
}

backend::EventRef Execution::latestOf(RecordedSignal &signal) const {
    if (const auto found = latest_.find(&signal); found != latest_.end())
        return found->second;
    const std::lock_guard lock(signal.mutex);
    return signal.latest;
}

backend::EventRef Execution::latestOf(const std::shared_ptr<Tracker> &event) const {
    const auto found = unmoved_.find(event);
    return found != unmoved_.end() ? found->second : event->point().state;
}

void Execution::resolve(backend::EventRef &event, const EventLinks::Input &input) const {
    if (input.tracker)
        event = latestOf(input.tracker);
    else if (backend::EventRef latest = input.signal ? latestOf(*input.signal) : nullptr)
        event = std::move(latest);
}

void Execution::add(const Recording &recording, size_t begin, size_t end) {
    const auto shareUpTo = [&](size_t index) {
        if (begin != index)
            runs_.push_back(backend::CommandRun::of(recording.list_, begin, index));
        begin = index + 1;
    };
    for (auto entry = recording.links_.lower_bound(begin);
         entry != recording.links_.end() && entry->first < end; ++entry) {
        const auto &[index, links] = *entry;
        shareUpTo(index);
        backend::Command command = recording.list_->commands()[index];
        for (size_t i = 0; i < links.waits.size(); ++i)
            resolve(command.waits[i], links.waits[i]);
        for (size_t i = 0; i < links.timeSources.size(); ++i)
            resolve(std::get<backend::CopyEventTimes>(command.operation).entries[i].event,
                    links.timeSources[i]);
        if (links.signal) {
            if (latestOf(*links.signal))
                command.signal = std::make_shared<backend::EventState>(command.signal->timed());
            latest_[links.signal.get()] = command.signal;
            signalled_.push_back({command.signal, links.signal});
            const std::lock_guard lock(links.signal->mutex);
            if (auto event = links.signal->event.lock())
                unmoved_[std::move(event)] = command.signal;
        }
        add(std::move(command));
    }
    shareUpTo(end);
}

backend::Serial Execution::enqueueOn(backend::Stream &stream) {
    const backend::Serial serial = stream.enqueue({runs_.data(), runs_.size()});
    for (const Tracker::Point &point : signalled_) {
        const std::lock_guard lock(point.recorded->mutex);
        if (const auto event = point.recorded->event.lock())
            event->moveTo(point);
        point.recorded->latest = point.state;
    }
    runs_.clear();
    signalled_.clear();
    unmoved_.clear();
    return serial;
}

} // namespace nadir::core
