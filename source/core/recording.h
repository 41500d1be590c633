// Recorded commands, and what becomes of their counter-based events each time that they are executed.
#pragma once

#include "common/queue/stream.h"
#include "core/event.h"

#include <boost/container/small_vector.hpp>
#include <map>
#include <unordered_map>

namespace nadir::core {

class Context;

/// A recorded command's signal, which gets a new state in each execution. It is the signal of a counter-based
/// event, or an edge between two branches of a graph.
struct RecordedSignal {
    /// `event` is null for an edge.
    RecordedSignal(bool timed, const std::shared_ptr<Tracker> &event)
        : first(std::make_shared<backend::EventState>(timed)), event(event) {}

    /// The state of the first execution, which can be waited for before that.
    const backend::EventRef first;
    /// It guards the two below.
    std::mutex mutex;
    std::weak_ptr<Tracker> event;
    /// Null before the first execution.
    backend::EventRef latest;
};

/// How the events of one recorded command are found anew for each execution.
struct EventLinks {
    /// An event that the command waits for, or reads the times of. With neither member, it never changes.
    struct Input {
        /// It stands for the latest execution of this signal.
        std::shared_ptr<RecordedSignal> signal;
        /// Or for whatever this event stands for then.
        std::shared_ptr<Tracker> tracker;
    };
    /// Each of these two is empty, or has an element for each of the command's.
    std::vector<Input> waits;
    std::vector<Input> timeSources;
    std::shared_ptr<RecordedSignal> signal;

    bool empty() const { return waits.empty() && timeSources.empty() && !signal; }
};

/// How a recorded list refers to an event that it waits for or reads.
std::pair<backend::EventRef, EventLinks::Input> recordInput(const Event &event);

/// Adds an event to a command's, and keeps `inputs` as EventLinks describes it. `before` is how many it has.
void addInput(std::vector<EventLinks::Input> &inputs, size_t before, EventLinks::Input input);

/// The commands of a recorded list, or of one branch of a graph. One thread at a time may change it, while
/// none adds it to an Execution. A change never reaches an execution that is under way.
class Recording {
public:
    const backend::CompiledList &list() const { return *list_; }
    size_t size() const { return list_->commands().size(); }
    /// Empty for most commands.
    EventLinks linksOf(size_t index) const;

    // After an exception from one of these, the commands are as they were.
    void add(backend::Command &&command, EventLinks &&links = {});
    void replaceOperation(size_t index, backend::Operation operation, backend::Resources resources);
    void replaceEvents(size_t index, std::vector<backend::EventRef> waits, backend::EventRef signal,
                       EventLinks links);
    /// Takes back all but the first `count`, before the first execution.
    void truncate(size_t count) noexcept;
    void clear();
    /// Goes on with a copy that no queue has seen, so that commands can be added after an execution.
    void detach() { list_ = std::make_shared<backend::CompiledList>(*list_); }

    /// The uses of allocations that have been freed since the commands were recorded.
    std::vector<backend::Resource> findFreed(Context &context) const;

private:
    friend class Execution;

    /// Whether a queue still has the commands.
    bool isShared() const;
    backend::CompiledList &unshared();

    std::shared_ptr<backend::CompiledList> list_ = std::make_shared<backend::CompiledList>();
    /// By the index of the command.
    std::map<size_t, EventLinks> links_;
    /// Driver::freeCount() when nothing was found freed.
    mutable std::atomic<uint64_t> checkedFrees_{0};
};

/// Collects the runs of one submission. Commands without links are shared with their recording, not copied.
class Execution {
public:
    void add(backend::Command &&command) { runs_.push_back(backend::CommandRun::of(std::move(command))); }
    void add(const Recording &recording, size_t begin, size_t end);

    /// Lets a waiter see the end of what has been added without waiting for anything later.
    void addFence() {
        if (runs_.empty())
            add({});
        runs_.back().endsWithFence = true;
    }

    /// Gives the stream what has been added since the last call, and returns the serial of its end. The
    /// events then stand for this execution's signals.
    backend::Serial enqueueOn(backend::Stream &stream);

private:
    backend::EventRef latestOf(RecordedSignal &signal) const;
    backend::EventRef latestOf(const std::shared_ptr<Tracker> &event) const;
    void resolve(backend::EventRef &event, const EventLinks::Input &input) const;

    boost::container::small_vector<backend::CommandRun, 4> runs_;
    /// In the order of their commands.
    std::vector<Tracker::Point> signalled_;
    /// What their events will stand for once they have been enqueued.
    std::unordered_map<std::shared_ptr<Tracker>, backend::EventRef> unmoved_;
    std::unordered_map<const RecordedSignal *, backend::EventRef> latest_;
};

} // namespace nadir::core
