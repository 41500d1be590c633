#pragma once

#include "core/graph_contents.h"

namespace nadir::core {

/// Turns the commands of a capture into GraphContents, and checks that every fork is joined. It knows nothing
/// of handles or threads.
class GraphBuilder {
public:
    /// A command that others can depend on.
    struct Source {
        size_t branch;
        size_t index;
        /// For each branch, how many of its commands have finished once this one has.
        std::vector<size_t> finished;
    };

    /// The first is the primary one.
    size_t addBranch(Device &device, const ze_command_queue_desc_t &desc);

    /// Makes a command that is about to be added to `branch` wait for `source`.
    void addWait(size_t branch, const Source &source, backend::Command &command, EventLinks &links);
    /// The signal of `source`, which is made if it has none.
    std::shared_ptr<RecordedSignal> signalOf(const Source &source);
    void add(size_t branch, backend::Command command, EventLinks links = {});
    /// The last command of the branch. If that signals an event whose state outlasts an execution, it is a
    /// new marker behind it.
    Source endOf(size_t branch);

    void addRecording(size_t branch, const Recording &recording, size_t begin, size_t end);
    /// Its primary branch becomes part of `branch`.
    void addSubgraph(size_t branch, const GraphContents &subgraph);
    void addObject(WeakHandle handle, const char *noun) { contents_->objects.emplace(handle, noun); }

    bool isEmpty() const { return contents_->branches.front().recording.size() == 0; }
    /// Throws GRAPH_UNJOINED_FORKS unless the primary branch has waited for the work of all others.
    std::shared_ptr<const GraphContents> finish();

private:
    struct Progress {
        /// As in a Source, for the branch's next command.
        std::vector<size_t> finished;
        /// How many of its commands are in the schedule.
        size_t scheduled = 0;
        /// The commands from this index on only carry events.
        size_t workEnd = 0;
        /// It is a subgraph's, and was joined there.
        bool isJoined = false;
    };

    Recording &recordingOf(size_t branch) { return contents_->branches[branch].recording; }
    void schedule(size_t branch);

    const std::shared_ptr<GraphContents> contents_ = std::make_shared<GraphContents>();
    std::vector<Progress> progress_;
};

/// A graph's signal, which gets a new state in every execution, the first included.
std::shared_ptr<RecordedSignal> makeGraphSignal(bool timed, const std::shared_ptr<Tracker> &event);

} // namespace nadir::core
