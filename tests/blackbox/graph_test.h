// A fixture for tests of record-and-replay graphs.
#pragma once

#include "command_test.h"

class GraphTest : public CommandTest {
protected:
    using Executable = ze_executable_graph_handle_t;

    static void begin(List list) { CHECK(FROM_DRIVER(zeCommandListBeginGraphCaptureExt)(list, nullptr)); }

    static Owned<ze_graph_handle_t> noGraph() {
        return Owned<ze_graph_handle_t>(FROM_DRIVER(zeGraphDestroyExt));
    }

    Owned<ze_graph_handle_t> createGraph() const {
        auto graph = noGraph();
        CHECK(FROM_DRIVER(zeGraphCreateExt)(context, nullptr, graph.address()));
        return graph;
    }

    static ze_result_t tryEnd(List list, Owned<ze_graph_handle_t> &graph) {
        return FROM_DRIVER(zeCommandListEndGraphCaptureExt)(list, nullptr, graph.address());
    }

    static Owned<ze_graph_handle_t> end(List list) {
        auto graph = noGraph();
        CHECK(tryEnd(list, graph));
        return graph;
    }

    static Owned<Executable> instantiate(ze_graph_handle_t graph) {
        Owned<Executable> executable(FROM_DRIVER(zeExecutableGraphDestroyExt));
        CHECK(FROM_DRIVER(zeGraphInstantiateExt)(graph, nullptr, executable.address()));
        return executable;
    }

    /// Captures what `body` appends, with `primary` as the primary list. The result lasts as long as the
    /// test.
    Executable capture(const std::function<void()> &body) {
        begin(primary);
        body();
        return executables_.emplace_back(instantiate(graphs_.emplace_back(end(primary))));
    }

    /// Makes what is appended to `to` from now on wait for all that `from` has. It forks and joins.
    void link(List from, List to, EventKind kind = EventKind::CounterBased) {
        ze_event_handle_t event = newEvent(kind);
        barrier(from, {event});
        barrier(to, {.waits = {event}});
    }

    static ze_result_t tryReplay(List list, Executable graph, Events events = {}) {
        return FROM_DRIVER(zeCommandListAppendGraphExt)(list, graph, nullptr, events.signal, events.count(),
                                                        events.data());
    }
    static void replay(List list, Executable graph, Events events = {}) {
        CHECK(tryReplay(list, graph, std::move(events)));
    }

    void execute(Executable graph) const {
        replay(primary, graph);
        finish(primary);
    }

    static bool isCapturing(List list) {
        return FROM_DRIVER(zeCommandListIsGraphCaptureEnabledExt)(list) == ZE_RESULT_QUERY_TRUE;
    }

    /// Appends a host function that adds 1.
    static void increment(List list, uint32_t &cell, Events events = {}) {
        CHECK(FROM_DRIVER(zeCommandListAppendHostFunction)(
            list, [](void *data) { ++*static_cast<uint32_t *>(data); }, &cell, nullptr, events.signal,
            events.count(), events.data()));
    }

    List primary = newList();
    List side = newList();
    List copier = newList(Group::CopyOnly);

private:
    std::deque<Owned<ze_graph_handle_t>> graphs_;
    std::deque<Owned<Executable>> executables_;
};
