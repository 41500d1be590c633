#include "devices/intel/queue/event_times.h"

#include "common/sync/event_state.h"

namespace nadir::intel {

void EventTimes::add(const backend::EventState &event, const std::shared_ptr<Signal> &signal) {
    if (entries_.size() >= sizeToSweepAt_) {
        std::erase_if(entries_, [](const auto &entry) { return entry.second.signal.expired(); });
        sizeToSweepAt_ = 2 * entries_.size() + 64;
    }
    entries_[&event] = {signal, round_};
}

void EventTimes::reset(const backend::EventState &event) {
    if (const auto found = entries_.find(&event); found != entries_.end())
        found->second.round = 0;
}

std::optional<EventTimes::Source> EventTimes::find(backend::EventState &event) const {
    // The word of an external counter may still be short of its goal after a signal.
    if (event.counter().word)
        return std::nullopt;
    if (const auto found = entries_.find(&event); found != entries_.end())
        if (const std::shared_ptr<Signal> signal = found->second.signal.lock())
            return found->second.round == round_ && signal->ticks ? std::optional(Source{signal->ticks})
                                                                  : std::nullopt;
    if (event.pendingSignal().engine.lock() || event.hasPendingResets())
        return std::nullopt;
    const auto times = event.times();
    return times ? std::optional(Source{.times = *times}) : std::nullopt;
}

} // namespace nadir::intel
