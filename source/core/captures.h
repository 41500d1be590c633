#pragma once

#include "core/append.h"
#include "core/graph_builder.h"

#include <list>

namespace nadir::core {

class CommandList;
class Graph;

/// The graph captures that are under way: which lists take part in each, and which events they have
/// signalled. A list joins a capture by waiting for such an event, on any thread, so one mutex guards them
/// all. While there is no capture, nothing takes it.
class Captures {
public:
    static bool areActive() { return activeCount.load(std::memory_order_relaxed) != 0; }
    static Captures &get() { return perProcess<Captures>(); }

    /// Throws unless the list can be the primary one of a capture.
    void checkPrimary(const CommandList &list);
    void begin(const CommandList &list, Graph &graph);
    /// Ends the capture of a primary list, whether or not the graph turns out valid. `result` may be null if
    /// the application has the graph's handle already.
    void end(const CommandList &list, ze_graph_handle_t *result);
    /// Null unless the list takes part in a capture.
    Graph *graphOf(const CommandList &list);
    /// Empty unless the graph is being captured into.
    std::optional<bool> isEmpty(const Graph &graph);

    /// What one append adds to a branch.
    struct Addition {
        /// The first takes the waits, and the last the signal. They are moved from.
        std::span<backend::Command> commands;
        /// Adds whole lists or a subgraph before the last command. It may be empty, and must not refuse them.
        std::function<void(GraphBuilder &, size_t branch)> between;
    };
    /// Returns false, having done nothing, if the list neither is in a capture nor joins one with these
    /// waits.
    bool append(const CommandList &list, const Addition &addition, const Synchronization &events,
                const Origin &origin);

    // These throw if the host would wait for work that is only being recorded.
    void refuseWait(const CommandList &list);
    void refuseWait(const Event &event);

    // These are for destructors. A capture that loses its primary list or its graph ends without a result.
    void forget(const CommandList &list) noexcept;
    void forget(const Graph &graph) noexcept;

private:
    struct Capture {
        Graph &graph;
        GraphBuilder builder;
        /// An append has run out of memory halfway.
        bool isDamaged = false;
    };
    struct Member {
        Capture *capture;
        size_t branch;
    };
    struct Signal {
        Capture *capture;
        GraphBuilder::Source source;
    };

    // The caller of these holds the mutex.
    const Signal *signalOf(const Event &event) const;
    /// The capture that the append belongs to, or null. Throws if its events do not allow that.
    Capture *findCapture(const CommandList &list, const Synchronization &events, const Origin &origin) const;
    void record(Member member, const Addition &addition, const Synchronization &events, const Origin &origin);
    void recordWait(Member member, const Event &event, backend::Command &command, EventLinks &links);
    void recordOperands(Member member, const Origin &origin, backend::Command &command, EventLinks &links);
    void remove(const Capture &capture) noexcept;

    static inline std::atomic<size_t> activeCount{0};

    std::mutex mutex_;
    std::list<Capture> captures_;
    std::map<const CommandList *, Member> members_;
    /// The last captured signal of each event.
    std::map<WeakHandle, Signal> signals_;
};

} // namespace nadir::core
