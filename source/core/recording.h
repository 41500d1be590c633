// Recorded commands, and what becomes of their counter-based events each time that they are executed.
#pragma once

#include "core/event.h"

namespace nadir::core {

/// A recorded command's signal of a counter-based event. Each execution gives it a new state.
struct RecordedSignal {
    RecordedSignal(backend::EventRef state, const std::shared_ptr<Tracker> &event)
        : first(std::move(state)), event(event) {}

    /// The state of the first execution. In recorded commands it stands for that of the latest.
    const backend::EventRef first;
    const std::weak_ptr<Tracker> event;
    std::mutex mutex;
    /// Null before the first execution.
    backend::EventRef latest;
};

/// Immutable once its list is closed.
struct Recording {
    std::vector<backend::Command> commands;
    /// The recorded signals, of this list or another, that the commands name; by their first state.
    std::unordered_map<const backend::EventState *, std::shared_ptr<RecordedSignal>> signals;
    /// The positions of the commands that name one.
    std::vector<size_t> changing;

    void add(backend::Command command);
    /// Takes back all but the first `count`.
    void cutTo(size_t count) noexcept;
};

/// The runs of one submission. Commands that name no recorded signal are shared, not copied.
class Execution {
public:
    void add(backend::Command command) { runs_.push_back(backend::CommandRun::of(std::move(command))); }
    void add(const std::shared_ptr<const Recording> &recording);

    /// Once the stream has taken the runs, the events stand for this execution's signals.
    backend::Stream::Ticket enqueueOn(backend::Stream &stream);

private:
    backend::EventRef latestOf(RecordedSignal &signal) const;

    std::vector<backend::CommandRun> runs_;
    /// In the order of their commands.
    std::vector<Tracker::Point> signalled_;
    std::unordered_map<const RecordedSignal *, backend::EventRef> latest_;
};

} // namespace nadir::core
