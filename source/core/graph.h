#pragma once

#include "core/append.h"
#include "core/graph_contents.h"
#include "core/submitter.h"

#include <list>

namespace nadir::core {

class CommandList;

/// A graph's handle. It is empty, being captured into, complete, or invalid. Captures changes that, under its
/// own mutex; otherwise one thread at a time may change it.
class Graph : public Object<Graph, ze_graph_handle_t> {
public:
    static constexpr const char *noun = "a graph";

    explicit Graph(const Context &context) : context_(context.weakHandle()) {}
    /// Calls the destruction callbacks.
    ~Graph();

    uint64_t id() const { return id_; }
    WeakHandle context() const { return context_; }
    ze_context_handle_t contextHandle() const { return context_.as<ze_context_handle_t>(); }

    /// Its handle, which the application owns from now on.
    ze_graph_handle_t publish() {
        isPublished_ = true;
        return handle();
    }
    bool isPublished() const { return isPublished_; }

    void beginCapture(const CommandList &primary) noexcept;
    /// With no contents, the graph is invalid.
    void endCapture(std::shared_ptr<const GraphContents> contents) noexcept;
    /// Null if it has never been captured into.
    ze_command_list_handle_t primaryList() const { return primaryList_; }

    /// Throws if it is invalid.
    bool isEmpty() const;
    /// Throws if it is invalid or being captured into. It has no branches if it has never been captured into.
    std::shared_ptr<const GraphContents> contents() const;

    void addDestructionCallback(zex_mem_graph_free_callback_fn_t function, void *data) {
        callbacks_.emplace_back(function, data);
    }

private:
    static inline std::atomic<uint64_t> lastId{0};

    const uint64_t id_ = ++lastId;
    const WeakHandle context_;
    bool isPublished_ = false;
    bool isCapturing_ = false;
    ze_command_list_handle_t primaryList_ = nullptr;
    /// Null if it is invalid.
    std::shared_ptr<const GraphContents> contents_ = std::make_shared<GraphContents>();
    std::vector<std::pair<zex_mem_graph_free_callback_fn_t, void *>> callbacks_;
};

/// A graph that can run. Its primary branch runs on the list that it is appended to, and each other branch on
/// a queue of its own. Any thread may append it; its executions run one after another.
class ExecutableGraph : public Object<ExecutableGraph, ze_executable_graph_handle_t> {
public:
    static constexpr const char *noun = "an executable graph";

    explicit ExecutableGraph(const Graph &graph);
    ~ExecutableGraph();

    WeakHandle source() const { return source_; }
    void appendTo(CommandList &list, const Synchronization &events);

private:
    /// Throws if the application has destroyed or freed something that the graph names.
    Context &checkObjects() const;
    void checkList(const CommandList &list) const;
    /// Replaces the queues of the branches.
    void openQueues(Context &context);
    /// Returns the serial of the execution's end on the list.
    backend::Serial submit(CommandList &list, Context &context, const Synchronization &events);
    /// Enqueues all but the primary branch's last segment, which stays in `execution`.
    void addSchedule(Execution &execution, backend::Stream &primary) const;

    const WeakHandle source_;
    const WeakHandle context_;
    const std::shared_ptr<const GraphContents> contents_;
    /// Of each branch but the first.
    std::deque<Submitter> queues_;
    std::mutex mutex_;
    /// Signalled at the end of the latest execution; null before the first.
    backend::EventRef finished_;
};

/// Call it before destroying a queue that runs a part of a graph. That discards what the queue holds back,
/// which may only be waiting for another branch.
void finishBranches(WeakHandle context) noexcept;

/// The graph in Graphviz's DOT language.
std::string describeGraph(const GraphContents &graph, bool inDetail);

} // namespace nadir::core
