// Capturing and replaying graphs, with commands that need no kernel.

#include "graph_test.h"

#include <future>

namespace {

using testing::Each;

using GraphCapture = GraphTest;

TEST_F(GraphCapture, RunsNothingUntilEachReplay) {
    uint32_t &from = newCell(1);
    uint32_t &to = newCell();
    const Executable graph = capture([&] {
        EXPECT_TRUE(isCapturing(primary));
        copy(primary, to, from);
    });
    EXPECT_FALSE(isCapturing(primary));
    finish(primary);
    EXPECT_EQ(to, 0);
    for (from = 1; from < 5; ++from) {
        execute(graph);
        EXPECT_EQ(to, from);
    }
}

TEST_F(GraphCapture, KnowsItsGraphAndItsPrimaryList) {
    const auto graph = createGraph();
    EXPECT_EQ(FROM_DRIVER(zeGraphIsEmptyExt)(graph), ZE_RESULT_QUERY_TRUE);
    CHECK(FROM_DRIVER(zeCommandListBeginCaptureIntoGraphExt)(primary, graph, nullptr));
    EXPECT_FALSE(isCapturing(side));
    link(primary, side);
    EXPECT_TRUE(isCapturing(side));
    ze_graph_handle_t found = nullptr;
    CHECK(FROM_DRIVER(zeCommandListGetGraphExt)(side, &found));
    EXPECT_EQ(found, graph);
    link(side, primary);
    CHECK(FROM_DRIVER(zeCommandListEndGraphCaptureExt)(primary, nullptr, &found));
    EXPECT_EQ(found, graph);
    EXPECT_FALSE(isCapturing(side));
    EXPECT_EQ(FROM_DRIVER(zeGraphIsEmptyExt)(graph), ZE_RESULT_QUERY_FALSE);

    List list = nullptr;
    CHECK(FROM_DRIVER(zeGraphGetPrimaryCommandListExt)(graph, &list));
    EXPECT_EQ(list, primary);
    CHECK(FROM_DRIVER(zeExecutableGraphGetSourceGraphExt)(instantiate(graph), &found));
    EXPECT_EQ(found, graph);
}

TEST_F(GraphCapture, AnEmptyGraphStillWaitsAndSignals) {
    const auto neverCaptured = createGraph();
    const auto instance = instantiate(neverCaptured);
    for (const Executable graph : {static_cast<Executable>(instance), capture([] {})}) {
        ze_event_handle_t gate = newEvent();
        ze_event_handle_t done = newEvent();
        replay(primary, capture([&] { replay(primary, graph); }));
        replay(primary, graph, {done, {gate}});
        EXPECT_TRUE(staysPending(done));
        CHECK(zeEventHostSignal(gate));
        finish(done);
    }
}

TEST_F(GraphCapture, CallsEachDestructionCallbackOnce) {
    const auto count = [](void *calls) { ++*static_cast<int *>(calls); };
    int calls = 0;
    auto graph = createGraph();
    CHECK(FROM_DRIVER(zeGraphSetDestructionCallbackExt)(graph, count, &calls, nullptr));
    CHECK(FROM_DRIVER(zeGraphSetDestructionCallbackExt)(graph, count, &calls, nullptr));
    instantiate(graph);
    EXPECT_EQ(calls, 0);
    destroy(graph);
    EXPECT_EQ(calls, 2);
}

TEST_F(GraphCapture, ReplaysOfOneInstanceRunInTurnAndOfTwoIndependently) {
    uint32_t &runs = newCell();
    begin(primary);
    link(primary, side);
    increment(side, runs);
    link(side, primary);
    const auto graph = end(primary);
    const auto one = instantiate(graph);
    const auto other = instantiate(graph);

    ze_event_handle_t gate = newEvent();
    replay(primary, one, {.waits = {gate}});
    replay(side, one);
    replay(direct, other);
    EXPECT_TRUE(staysPending(side));
    EXPECT_EQ(runs, 1);
    CHECK(zeEventHostSignal(gate));
    finish(side);
    EXPECT_EQ(runs, 3);
}

TEST_F(GraphCapture, HoldsSubgraphsThatForkAndOutlivesThem) {
    uint32_t &runs = newCell();
    uint32_t &seen = newCell();
    begin(primary);
    link(primary, side);
    increment(side, runs);
    link(side, copier);
    copy(copier, seen, runs);
    link(copier, primary);
    auto inner = end(primary);
    auto subgraph = instantiate(inner);
    const Executable twice = capture([&] {
        replay(primary, subgraph);
        link(primary, side);
        replay(side, subgraph);
        link(side, primary);
    });
    destroy(subgraph);
    destroy(inner);
    const Executable fourTimes = capture([&] {
        replay(primary, twice);
        replay(primary, twice);
    });
    for (int round = 0; round < 3; ++round)
        replay(primary, fourTimes);
    finish(primary);
    EXPECT_EQ(runs, 12);
    EXPECT_EQ(seen, 12);
}

TEST_F(GraphCapture, HoldsACopyOfARecordedList) {
    uint32_t &runs = newCell();
    auto recorded = createList(Group::Compute);
    increment(recorded, runs);
    CHECK(zeCommandListClose(recorded));
    const Executable graph = capture([&] {
        ze_event_handle_t fork = newEvent(EventKind::CounterBased);
        appendList(primary, recorded, {fork});
        appendList(side, recorded, {.waits = {fork}});
        link(side, primary);
    });
    destroy(recorded);
    execute(graph);
    execute(graph);
    EXPECT_EQ(runs, 4);
}

TEST_F(GraphCapture, OutlivesTheListsThatItWasCapturedOn) {
    uint32_t &runs = newCell();
    const Executable graph = capture([&] {
        const auto fork = createImmediateList(Group::Compute, asynchronous);
        link(primary, fork);
        increment(fork, runs);
        link(fork, primary);
    });
    execute(graph);
    EXPECT_EQ(runs, 1);
}

TEST_F(GraphCapture, IsIndependentOfOtherThreadsCaptures) {
    const auto counts = share<uint32_t>(4);
    std::vector<std::future<void>> threads;
    for (uint32_t &count : counts) {
        threads.push_back(std::async(std::launch::async, [&count, own = newList(), fork = newList(),
                                                          event = newEvent(EventKind::CounterBased)] {
            for (int round = 0; round < 20; ++round) {
                begin(own);
                increment(own, count, {event});
                increment(fork, count, {event, {event}});
                barrier(own, {.waits = {event}});
                const auto graph = end(own);
                const auto executable = instantiate(graph);
                replay(own, executable, {event});
                increment(fork, count, {.waits = {event}});
                finish(fork);
            }
        }));
    }
    for (std::future<void> &thread : threads)
        thread.get();
    EXPECT_THAT(copyOf(counts), Each(60));
}

} // namespace
