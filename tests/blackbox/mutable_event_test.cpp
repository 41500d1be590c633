// Updates of the events in a mutable command list.

#include "mutable_test.h"

namespace {

class MutableEvents : public MutableTest, public testing::WithParamInterface<EventKind> {
protected:
    ze_result_t updateSignal(uint64_t id, ze_event_handle_t event) const {
        return zeCommandListUpdateMutableCommandSignalEventExp(list, id, event);
    }
    ze_result_t updateWaits(uint64_t id, Events events) const {
        return zeCommandListUpdateMutableCommandWaitEventsExp(list, id, events.count(), events.data());
    }

    uint64_t recordStore(Events events) {
        const uint64_t id = nextId(list);
        store(list, cell, 1, std::move(events));
        return id;
    }

    /// Makes the event pending until the host signals the result.
    ze_event_handle_t holdBack(ze_event_handle_t event) {
        ze_event_handle_t gate = newEvent();
        barrier(newList(), {event, {gate}});
        return gate;
    }

    uint32_t &cell = newCell();
    ze_event_handle_t first = newEvent(GetParam());
    ze_event_handle_t second = newEvent(GetParam());
};

TEST_P(MutableEvents, ACommandSignalsItsNewEventAndNotItsOld) {
    const uint64_t id = recordStore({first});
    execute();
    const bool isRegular = GetParam() == EventKind::Regular;
    if (isRegular)
        CHECK(zeEventHostReset(first));
    CHECK(updateSignal(id, second));
    ze_event_handle_t gate = newEvent();
    barrier(runner, {.waits = {gate}});
    cell = 0;
    start();
    EXPECT_TRUE(staysPending(second));
    EXPECT_EQ(staysPending(first), isRegular);
    CHECK(zeEventHostSignal(gate));
    finish(second);
    EXPECT_EQ(cell, 1);
    EXPECT_EQ(staysPending(first), isRegular);
}

TEST_P(MutableEvents, ASignalIsAddedAndRemoved) {
    const uint64_t id = recordStore({});
    execute();
    CHECK(updateSignal(id, first));
    cell = 0;
    start();
    finish(first);
    EXPECT_EQ(cell, 1);

    CHECK(updateSignal(id, nullptr));
    ze_event_handle_t gate = holdBack(first);
    if (GetParam() == EventKind::Regular)
        CHECK(zeEventHostReset(first));
    execute();
    EXPECT_TRUE(staysPending(first));
    CHECK(zeEventHostSignal(gate));
}

TEST_P(MutableEvents, ACommandWaitsForItsNewEventsAndNotItsOld) {
    ze_event_handle_t firstGate = holdBack(first);
    ze_event_handle_t secondGate = holdBack(second);
    const uint64_t id = recordStore({.waits = {first, first}});
    CHECK(updateWaits(id, {.waits = {nullptr, second}}));
    start();
    EXPECT_TRUE(staysPending(runner));
    CHECK(zeEventHostSignal(secondGate));
    finish(runner);

    CHECK(updateWaits(id, {.waits = {second, first}}));
    CHECK(updateWaits(id, {}));
    execute();
    CHECK(updateWaits(id, {.waits = {second, first}}));
    start();
    EXPECT_TRUE(staysPending(runner));
    CHECK(zeEventHostSignal(firstGate));
    finish(runner);
}

TEST_P(MutableEvents, ACommandMayWaitForTheEventThatItOnceWasToSignal) {
    const uint64_t id = recordStore({first, {second}});
    CHECK(updateSignal(id, second));
    CHECK(updateWaits(id, {.waits = {first}}));
    if (GetParam() == EventKind::Regular)
        CHECK(zeEventHostSignal(first));
    start();
    finish(second);
    EXPECT_EQ(cell, 1);
}

TEST_P(MutableEvents, TwoListsStayInOrderWhenTheEventBetweenThemIsReplaced) {
    const auto consumer = createMutableList();
    uint32_t &result = newCell();
    const uint64_t producing = recordStore({first});
    const uint64_t consuming = nextId(consumer);
    copy(consumer, result, cell, {.waits = {first}});
    List other = newList();
    for (ze_event_handle_t event : {first, second, first, second}) {
        CHECK(updateSignal(producing, event));
        CHECK(zeCommandListUpdateMutableCommandWaitEventsExp(consumer, consuming, 1, &event));
        CHECK(zeCommandListClose(consumer));
        if (GetParam() == EventKind::Regular)
            CHECK(zeEventHostReset(event));
        cell = result = 0;
        ze_event_handle_t gate = newEvent();
        barrier(runner, {.waits = {gate}});
        start();
        appendList(other, consumer);
        EXPECT_TRUE(staysPending(other));
        CHECK(zeEventHostSignal(gate));
        finish(other);
        EXPECT_EQ(result, 1);
    }
}

TEST_P(MutableEvents, ANewSignalGetsTheTimesOfItsCommand) {
    const uint64_t id = recordStore({newEvent(GetParam(), true)});
    execute();
    ze_event_handle_t timed = newEvent(GetParam(), true);
    CHECK(updateSignal(id, timed));
    execute();
    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(timed, &times));
    EXPECT_NE(times.global.kernelEnd, 0);
}

TEST_P(MutableEvents, AWrongKindOrNumberIsRefusedAndChangesNothing) {
    ze_event_handle_t gate = newEvent();
    const uint64_t id = recordStore({first, {gate}});
    const EventKind otherKind =
        GetParam() == EventKind::Regular ? EventKind::CounterBased : EventKind::Regular;
    EXPECT_REFUSED(updateSignal(id, newEvent(otherKind)), INVALID_ARGUMENT, "counter-based");
    EXPECT_REFUSED(updateSignal(id, newEvent(GetParam(), true)), INVALID_ARGUMENT, "no timestamps");
    EXPECT_REFUSED(updateSignal(id + 1, second), INVALID_ARGUMENT, "no command");
    EXPECT_REFUSED(updateWaits(id, {.waits = {second, second}}), INVALID_SIZE, "appended with 1");
    ze_event_handle_t destroyed = createEvent();
    EXPECT_REFUSED(updateWaits(id, {.waits = {destroyed}}), INVALID_NULL_HANDLE, "phWaitEvents");
    start();
    EXPECT_TRUE(staysPending(first));
    CHECK(zeEventHostSignal(gate));
    finish(first);
}

INSTANTIATE_TEST_SUITE_P(, MutableEvents, testing::Values(EventKind::Regular, EventKind::CounterBased),
                         testing::PrintToStringParamName());

} // namespace
