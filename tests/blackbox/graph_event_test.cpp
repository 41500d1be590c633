// Events inside a graph and across its boundary.

#include "graph_test.h"

namespace {

class GraphEdges : public GraphTest, public testing::WithParamInterface<EventKind> {};

TEST_P(GraphEdges, OrderNestedForksAcrossEnginesInEveryReplay) {
    const auto cells = share<uint32_t>(5);
    const Executable graph = capture([&] {
        increment(primary, cells[0]);
        link(primary, side, GetParam());
        copy(side, cells[1], cells[0]);
        link(side, copier, GetParam());
        copy(copier, cells[2], cells[1]);
        link(copier, side, GetParam());
        copy(side, cells[3], cells[2]);
        link(side, primary, GetParam());
        copy(primary, cells[4], cells[3]);
    });
    for (uint32_t runs = 3; runs <= 15; runs += 3) {
        replay(primary, graph);
        replay(primary, graph);
        execute(graph);
        ASSERT_THAT(copyOf(cells), testing::Each(runs));
    }
}

TEST_P(GraphEdges, CarryTheTimesOfTheSameReplay) {
    const auto times = share<ze_kernel_timestamp_result_t>(1);
    ze_event_handle_t timed = newEvent(GetParam(), true);
    const Executable graph = capture([&] {
        link(primary, side);
        store(side, newCell(), 1, {timed});
        CHECK(zeCommandListAppendQueryKernelTimestamps(primary, 1, &timed, times.data(), nullptr, nullptr, 1,
                                                       &timed));
    });
    for (uint64_t round = 0, previous = 0; round < 3; ++round) {
        execute(graph);
        EXPECT_NE(times[0].global.kernelEnd, std::exchange(previous, times[0].global.kernelEnd));
        if (GetParam() == EventKind::CounterBased)
            continue;
        ze_kernel_timestamp_result_t queried{};
        CHECK(zeEventQueryKernelTimestamp(timed, &queried));
        EXPECT_EQ(queried.global.kernelEnd, previous);
    }
}

INSTANTIATE_TEST_SUITE_P(, GraphEdges,
                         testing::Values(EventKind::Regular, EventKind::CounterBased, EventKind::External),
                         testing::PrintToStringParamName());

class GraphEvents : public GraphTest {
protected:
    uint32_t &source = newCell();
    uint32_t &result = newCell();
    ze_event_handle_t gate = newEvent();
    ze_event_handle_t external = newEvent(EventKind::External);

    /// Expects the graph to copy `source` to `result`, but only after the gate has opened.
    void expectCopyBehindGate(Executable graph, const std::function<void()> &beforeEachReplay = [] {}) {
        for (int round = 0; round < 3; ++round) {
            CHECK(zeEventHostReset(gate));
            beforeEachReplay();
            replay(primary, graph);
            EXPECT_TRUE(staysPending(primary));
            ++source;
            CHECK(zeEventHostSignal(gate));
            finish(primary);
            EXPECT_EQ(result, source);
        }
    }
};

TEST_F(GraphEvents, ARegularOneIsAwaitedSignalledAndResetInEachReplay) {
    ze_event_handle_t done = newEvent();
    const Executable graph = capture([&] {
        link(primary, side);
        copy(side, result, source, {done, {gate}});
        CHECK(zeCommandListAppendEventReset(side, gate));
        link(side, primary);
    });
    expectCopyBehindGate(graph, [&] { CHECK(zeEventHostReset(done)); });
    EXPECT_EQ(zeEventQueryStatus(done), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeEventQueryStatus(gate), ZE_RESULT_NOT_READY);
}

TEST_F(GraphEvents, AnInternalOneMayBeReusedOrDestroyedAfterTheCapture) {
    auto internal = createEvent(EventKind::CounterBased);
    const Executable graph = capture([&] {
        increment(primary, source, {internal});
        copy(side, result, source, {internal, {internal}});
        barrier(primary, {.waits = {internal}});
    });
    barrier(copier, {internal, {gate}});
    execute(graph);
    EXPECT_TRUE(staysPending(internal));
    CHECK(zeEventHostSignal(gate));
    destroy(internal);
    execute(graph);
    EXPECT_EQ(result, 2);
}

TEST_F(GraphEvents, AnExternalOneStandsForTheLatestReplay) {
    const Executable graph = capture([&] {
        link(primary, side);
        increment(side, source, {external, {gate}});
        link(side, primary);
    });
    for (uint32_t round = 1; round <= 3; ++round) {
        CHECK(zeEventHostReset(gate));
        replay(primary, graph);
        copy(copier, result, source, {.waits = {external}});
        EXPECT_TRUE(staysPending(external));
        CHECK(zeEventHostSignal(gate));
        finish(copier);
        EXPECT_EQ(result, round);
    }
}

TEST_F(GraphEvents, AnExternalOneIsAwaitedAsItStandsAtTheReplayThoughTheGraphSignalsItLater) {
    List outside = newList();
    const Executable graph = capture([&] {
        link(primary, side);
        copy(side, result, source, {.waits = {external}});
        barrier(primary, {external});
        link(primary, copier);
        link(copier, primary);
        link(side, primary);
    });
    expectCopyBehindGate(graph, [&] { barrier(outside, {external, {gate}}); });
}

TEST_F(GraphEvents, AnExternalOneOrdersSubgraphsOnTwoBranches) {
    const Executable producer = capture([&] { barrier(primary, {external, {gate}}); });
    const Executable consumer = capture([&] { copy(primary, result, source, {.waits = {external}}); });
    List third = newList();
    expectCopyBehindGate(capture([&] {
        link(primary, side);
        link(primary, third);
        replay(side, producer);
        replay(third, consumer);
        link(third, primary);
        link(side, primary);
    }));
}

TEST_F(GraphEvents, ACounterBasedOneOrdersRecordedListsOnTwoBranches) {
    const auto producer = createList(Group::Compute);
    const auto consumer = createList(Group::Compute);
    ze_event_handle_t between = newEvent(EventKind::CounterBased);
    barrier(producer, {between, {gate}});
    copy(consumer, result, source, {.waits = {between}});
    CHECK(zeCommandListClose(producer));
    CHECK(zeCommandListClose(consumer));
    List third = newList();
    expectCopyBehindGate(capture([&] {
        link(primary, side);
        link(primary, third);
        appendList(side, producer);
        appendList(third, consumer);
        link(third, primary);
        link(side, primary);
    }));
}

TEST_F(GraphEvents, AnAggregateOneIsAwaitedUntilEveryBranchHasSignalledIt) {
    uint64_t &counter = share<uint64_t>(1)[0];
    const ze_event_counter_based_external_aggregate_storage_desc_t storage{
        .stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC,
        .deviceAddress = &counter,
        .incrementValue = 1,
        .completionValue = 2};
    const ze_event_counter_based_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
                                             .pNext = &storage};
    Owned<ze_event_handle_t> aggregate(zeEventDestroy);
    CHECK(zeEventCounterBasedCreate(context, device, &desc, aggregate.address()));
    const Executable graph = capture([&] {
        link(primary, side);
        link(primary, copier);
        barrier(side, {aggregate, {gate}});
        barrier(copier, {aggregate});
        copy(primary, result, source, {.waits = {aggregate}});
        link(side, primary);
    });
    expectCopyBehindGate(graph, [&] { std::atomic_ref(counter).store(0); });
}

TEST_F(GraphEvents, ThoseOfAReplayEncloseAllBranches) {
    ze_event_handle_t start = newEvent();
    ze_event_handle_t done = newEvent(EventKind::Regular, true);
    const Executable graph = capture([&] {
        link(primary, copier);
        copy(copier, result, source);
        link(copier, primary);
        // A wait after the join is no work, but it belongs to the graph.
        barrier(copier, {.waits = {gate}});
    });
    replay(primary, graph, {done, {start}});
    EXPECT_TRUE(staysPending(done));
    source = 5;
    CHECK(zeEventHostSignal(start));
    EXPECT_TRUE(staysPending(done));
    CHECK(zeEventHostSignal(gate));
    finish(done);
    EXPECT_EQ(result, 5);
    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(done, &times));
    EXPECT_NE(times.global.kernelStart, times.global.kernelEnd);
}

} // namespace
