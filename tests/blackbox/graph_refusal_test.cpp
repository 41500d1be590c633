// Wrong captures, and graphs whose lists, events, memory or context are destroyed too early.

#include "graph_test.h"

namespace {

class GraphRefusals : public GraphTest {
protected:
    void expectToRunAtOnce(List list) {
        EXPECT_FALSE(isCapturing(list));
        uint32_t &cell = newCell();
        store(list, cell, 1);
        finish(list);
        EXPECT_EQ(cell, 1);
    }

    static ze_result_t tryInstantiate(ze_graph_handle_t of) {
        Owned<Executable> executable(FROM_DRIVER(zeExecutableGraphDestroyExt));
        return FROM_DRIVER(zeGraphInstantiateExt)(of, nullptr, executable.address());
    }

    Owned<ze_graph_handle_t> graph = noGraph();
};

TEST_F(GraphRefusals, OfAForkThatIsNeverJoined) {
    begin(primary);
    link(primary, side);
    link(side, copier);
    link(side, primary);
    EXPECT_REFUSED(tryEnd(primary, graph), GRAPH_UNJOINED_FORKS, "never joined");
    EXPECT_REFUSED(tryInstantiate(graph), INVALID_GRAPH, "invalid");
    EXPECT_REFUSED(FROM_DRIVER(zeGraphIsEmptyExt)(graph), INVALID_GRAPH, "invalid");
    for (List list : {primary, side, copier})
        expectToRunAtOnce(list);
}

TEST_F(GraphRefusals, OfWorkAfterTheJoin) {
    begin(primary);
    link(primary, side);
    link(side, primary);
    store(side, newCell(), 1);
    EXPECT_REFUSED(tryEnd(primary, graph), GRAPH_UNJOINED_FORKS, "after its last join");
}

TEST_F(GraphRefusals, OfAMergeLeavesBothCapturesSound) {
    uint32_t &runs = newCell();
    ze_event_handle_t event = newEvent();
    begin(side);
    increment(side, runs, {event});
    const Executable first = capture([&] {
        EXPECT_REFUSED(tryBarrier(primary, {.waits = {event}}), GRAPH_CAPTURE_MERGE_ATTEMPT, "merge");
        increment(primary, runs);
    });
    CHECK(tryEnd(side, graph));
    execute(first);
    execute(instantiate(graph));
    EXPECT_EQ(runs, 2);
}

TEST_F(GraphRefusals, OfHostWaitsAndOutsideUsesDuringACapture) {
    ze_event_handle_t internal = newEvent(EventKind::CounterBased);
    execute(capture([&] {
        barrier(primary, {internal});
        link(primary, side);
        for (List list : {primary, side})
            EXPECT_REFUSED(zeCommandListHostSynchronize(list, forever), GRAPH_CAPTURE_UNSUPPORTED,
                           "capturing");
        EXPECT_REFUSED(zeEventHostSynchronize(internal, forever), GRAPH_CAPTURE_UNSUPPORTED, "captured");
        EXPECT_REFUSED(tryBarrier(copier, {internal}), GRAPH_INTERNAL_EVENT, "GRAPH_EXTERNAL");
        EXPECT_REFUSED(tryBarrier(createList(Group::Compute), {.waits = {internal}}), GRAPH_INTERNAL_EVENT,
                       "GRAPH_EXTERNAL");
        EXPECT_REFUSED(tryBarrier(direct, {.waits = {internal}}), INVALID_COMMAND_LIST_TYPE, "synchronous");
        expectToRunAtOnce(copier);
        link(side, primary);
    }));
}

TEST_F(GraphRefusals, OfAWrongListOrMoment) {
    const auto tryBegin = FROM_DRIVER(zeCommandListBeginGraphCaptureExt);
    const auto tryBeginInto = FROM_DRIVER(zeCommandListBeginCaptureIntoGraphExt);
    const auto recorded = createList(Group::Compute);
    EXPECT_REFUSED(tryBegin(recorded, nullptr), INVALID_ARGUMENT, "immediate");
    EXPECT_REFUSED(tryBegin(direct, nullptr), INVALID_ARGUMENT, "synchronous");
    EXPECT_REFUSED(tryEnd(primary, graph), COMMAND_LIST_NOT_CAPTURING, "not capturing");

    begin(primary);
    ze_graph_handle_t unfinished = nullptr;
    CHECK(FROM_DRIVER(zeCommandListGetGraphExt)(primary, &unfinished));
    EXPECT_REFUSED(tryBeginInto(side, unfinished, nullptr), INVALID_ARGUMENT, "another list");
    EXPECT_REFUSED(tryInstantiate(unfinished), INVALID_ARGUMENT, "still being captured");
    link(primary, side);
    EXPECT_REFUSED(tryBegin(side, nullptr), INVALID_ARGUMENT, "already");
    EXPECT_REFUSED(tryEnd(side, graph), INVALID_ARGUMENT, "fork");
    link(side, primary);
    CHECK(tryEnd(primary, graph));

    EXPECT_REFUSED(tryBeginInto(side, graph, nullptr), INVALID_ARGUMENT, "not empty");
    EXPECT_REFUSED(tryReplay(recorded, instantiate(graph)), INVALID_COMMAND_LIST_TYPE, "immediate");
    if (ordinal(Group::CopyOnly) != ordinal(Group::Compute))
        EXPECT_REFUSED(tryReplay(copier, instantiate(graph)), INVALID_COMMAND_LIST_TYPE, "queue group");
}

TEST_F(GraphRefusals, OfAGraphWhoseEventIsDestroyed) {
    for (const EventKind kind : {EventKind::Regular, EventKind::External}) {
        auto event = createEvent(kind);
        const Executable inner = capture([&] { barrier(primary, {event}); });
        const Executable outer = capture([&] { replay(primary, inner); });
        destroy(event);
        newEvent(kind); // It may get the same handle.
        EXPECT_REFUSED(tryReplay(primary, inner), INVALID_GRAPH, "an event that has been destroyed");
        EXPECT_REFUSED(tryReplay(primary, outer), INVALID_GRAPH, "an event that has been destroyed");
    }
    expectToRunAtOnce(primary);
}

TEST_F(GraphRefusals, OfAGraphWhoseMemoryIsFreed) {
    auto memory = allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 1);
    const Executable executable = capture([&] {
        link(primary, copier);
        copy(copier, memory[0], newCell());
        link(copier, primary);
    });
    execute(executable);
    memory.reset();
    const auto successor = allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 1);
    EXPECT_REFUSED(tryReplay(primary, executable), INVALID_GRAPH, "freed");
    expectToRunAtOnce(primary);
}

TEST_F(GraphRefusals, OfAGraphOfAnotherOrADestroyedContext) {
    zello::Session other;
    auto list = other.createImmediateList(Group::Compute, asynchronous);
    ze_event_handle_t event = newEvent();
    capture([&] {
        barrier(primary, {event});
        EXPECT_REFUSED(tryBarrier(list, {.waits = {event}}), INVALID_ARGUMENT, "another context");
    });
    begin(list);
    barrier(list, {});
    CHECK(tryEnd(list, graph));
    const auto executable = instantiate(graph);
    EXPECT_REFUSED(tryReplay(primary, executable), INVALID_ARGUMENT, "another context");
    destroy(list);
    destroy(other.context);
    EXPECT_REFUSED(tryInstantiate(graph), INVALID_GRAPH, "a context that has been destroyed");
}

class GraphTeardown : public GraphRefusals {
protected:
    /// A graph whose work goes back and forth between two branches, and adds 20 to `runs`.
    void appendRally() {
        for (int turn = 0; turn < 10; ++turn) {
            link(primary, side);
            increment(side, runs);
            link(side, primary);
            increment(primary, runs);
        }
    }

    uint32_t &runs = newCell();
    ze_event_handle_t gate = newEvent();
    ze_event_handle_t done = newEvent();
    Owned<List> doomed = createImmediateList(Group::Compute, asynchronous);
};

TEST_F(GraphTeardown, ACaptureEndsWithItsPrimaryList) {
    begin(doomed);
    link(doomed, side);
    destroy(doomed);
    expectToRunAtOnce(side);
}

TEST_F(GraphTeardown, ACaptureEndsWithItsGraph) {
    auto target = createGraph();
    CHECK(FROM_DRIVER(zeCommandListBeginCaptureIntoGraphExt)(primary, target, nullptr));
    link(primary, side);
    destroy(target);
    expectToRunAtOnce(primary);
    expectToRunAtOnce(side);
}

TEST_F(GraphTeardown, AReplayFinishesThoughItsGraphIsDestroyed) {
    begin(primary);
    appendRally();
    CHECK(tryEnd(primary, graph));
    for (int round = 0; round < 10; ++round)
        replay(primary, instantiate(graph));
    destroy(graph);
    finish(primary);
    EXPECT_EQ(runs, 200);
}

TEST_F(GraphTeardown, AReplayFinishesThoughItsListIsDestroyed) {
    replay(doomed, capture([&] { appendRally(); }), {done});
    destroy(doomed);
    EXPECT_EQ(zeEventQueryStatus(done), ZE_RESULT_SUCCESS);
    EXPECT_EQ(runs, 20);
}

TEST_F(GraphTeardown, AGraphRunsAgainAfterItsListIsDestroyedWithAReplayHeldBack) {
    const Executable rally = capture([&] { appendRally(); });
    replay(doomed, rally, {done, {gate}});
    destroy(doomed);
    EXPECT_REFUSED(zeEventHostSynchronize(done, patiently), DEVICE_LOST, "destroyed");
    execute(rally);
    EXPECT_EQ(runs, 20);
}

TEST_F(GraphTeardown, WaitersWakeWhenAGraphIsDestroyedWithABranchHeldBack) {
    begin(primary);
    link(primary, side);
    increment(side, runs, {.waits = {gate}});
    link(side, primary);
    CHECK(tryEnd(primary, graph));
    replay(doomed, instantiate(graph), {done});
    EXPECT_EQ(zeEventHostSynchronize(done, patiently), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_EQ(runs, 0);
}

} // namespace
