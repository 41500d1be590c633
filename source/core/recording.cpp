#include "core/recording.h"

namespace nadir::core {
namespace {

/// Calls `visit` with each event that the command waits for or reads.
template <class Visit>
void forEachInput(backend::Command &command, Visit visit) {
    for (backend::EventRef &event : command.waits)
        visit(event);
    if (auto *copy = std::get_if<backend::CopyEventTimes>(&command.operation))
        for (auto &entry : copy->entries)
            visit(entry.event);
}

} // namespace

void Recording::add(backend::Command command) {
    bool changes = signals.contains(command.signal.get());
    forEachInput(command,
                 [&](const backend::EventRef &event) { changes = changes || signals.contains(event.get()); });
    commands.push_back(std::move(command));
    try {
        if (changes)
            changing.push_back(commands.size() - 1);
    } catch (const std::bad_alloc &) {
        commands.pop_back();
        throw;
    }
}

void Recording::cutTo(size_t count) noexcept {
    commands.erase(commands.begin() + static_cast<ptrdiff_t>(count), commands.end());
    changing.erase(std::ranges::lower_bound(changing, count), changing.end());
}

backend::EventRef Execution::latestOf(RecordedSignal &signal) const {
    if (const auto found = latest_.find(&signal); found != latest_.end())
        return found->second;
    const std::lock_guard lock(signal.mutex);
    return signal.latest;
}

void Execution::add(const std::shared_ptr<const Recording> &recording) {
    const auto share = [&](size_t begin, size_t end) {
        if (begin != end)
            runs_.push_back({{recording, &recording->commands[begin]}, end - begin});
    };
    const auto &signals = recording->signals;
    size_t next = 0;
    for (const size_t position : recording->changing) {
        share(std::exchange(next, position + 1), position);
        backend::Command command = recording->commands[position];
        forEachInput(command, [&](backend::EventRef &event) {
            if (const auto found = signals.find(event.get()); found != signals.end())
                if (backend::EventRef latest = latestOf(*found->second))
                    event = std::move(latest);
        });
        if (const auto found = signals.find(command.signal.get()); found != signals.end()) {
            if (latestOf(*found->second))
                command.signal = std::make_shared<backend::EventState>(command.signal->timed());
            latest_[found->second.get()] = command.signal;
            signalled_.push_back({command.signal, found->second});
        }
        add(std::move(command));
    }
    share(next, recording->commands.size());
}

backend::Stream::Ticket Execution::enqueueOn(backend::Stream &stream) {
    const backend::Stream::Ticket ticket = stream.enqueue(runs_);
    for (const Tracker::Point &point : signalled_) {
        if (const auto event = point.recorded->event.lock())
            event->moveTo(point);
        const std::lock_guard lock(point.recorded->mutex);
        point.recorded->latest = point.state;
    }
    return ticket;
}

} // namespace nadir::core
