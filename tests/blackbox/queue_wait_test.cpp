// Waits between queues, which a GPU may carry out itself while the host signals and resets the events.

#include "command_test.h"

namespace {

/// The parameter is the group of `consumer`.
class QueueWaits : public CommandTest, public testing::WithParamInterface<Group> {
protected:
    uint32_t &value = newCell();
    uint32_t &seen = newCell();
    List producer = newList();
    List consumer = newList(GetParam());
    ze_event_handle_t produced = newEvent();
    ze_event_handle_t consumed = newEvent();
};

TEST_P(QueueWaits, PassDataBackAndForth) {
    ze_event_handle_t counter = newEvent(EventKind::CounterBased);
    const auto step = kernelOf("fold_from", &value, 1U, &seen);
    uint32_t expected = 0;
    for (int round = 0; round < 300; ++round) {
        launch(producer, step, {counter, {counter}});
        copy(consumer, seen, value, {counter, {counter}});
        expected = expected * 34 + 1;
    }
    finish(counter);
    EXPECT_EQ(seen, expected);
}

TEST_P(QueueWaits, PassDataWithTwoEventsThatTheirWaitersReset) {
    const auto step = kernelOf("fold_from", &value, 1U, &seen);
    CHECK(zeEventHostSignal(consumed));
    uint32_t expected = 0;
    for (int round = 0; round < 100; ++round) {
        barrier(producer, {.waits = {consumed}});
        CHECK(zeCommandListAppendEventReset(producer, consumed));
        launch(producer, step, {produced});
        barrier(consumer, {.waits = {produced}});
        CHECK(zeCommandListAppendEventReset(consumer, produced));
        copy(consumer, seen, value, {consumed});
        expected = expected * 34 + 1;
    }
    finish(consumer);
    EXPECT_EQ(seen, expected);
    EXPECT_EQ(zeEventQueryStatus(produced), ZE_RESULT_NOT_READY);
    EXPECT_EQ(zeEventQueryStatus(consumed), ZE_RESULT_SUCCESS);
}

TEST_P(QueueWaits, ShowTheProducersSignalBeforeTheConsumers) {
    for (uint32_t round = 1; round <= 50; ++round) {
        store(producer, value, round, {produced});
        copy(consumer, seen, value, {consumed, {produced}});
        finish(consumed);
        ASSERT_EQ(zeEventQueryStatus(produced), ZE_RESULT_SUCCESS);
        ASSERT_EQ(seen, round);
        CHECK(zeEventHostReset(produced));
        CHECK(zeEventHostReset(consumed));
    }
}

TEST_P(QueueWaits, LetNoLateSignalUndoTheConsumersReset) {
    auto running = occupy(producer, {produced});
    barrier(consumer, {.waits = {produced}});
    CHECK(zeCommandListAppendEventReset(consumer, produced));
    EXPECT_TRUE(staysPending(consumer));
    running.reset();
    finish(consumer);
    finish(producer);
    EXPECT_EQ(zeEventQueryStatus(produced), ZE_RESULT_NOT_READY);
}

// Unified Runtime relies on this and the next.
TEST_P(QueueWaits, DoNotSeeASignalThatAnotherQueueIsAboutToReset) {
    CHECK(zeEventHostSignal(produced));
    auto running = occupy(producer);
    CHECK(zeCommandListAppendEventReset(producer, produced));
    copy(consumer, seen, value, {.waits = {produced}});
    EXPECT_TRUE(staysPending(consumer));
    running.reset();
    finish(producer);
    EXPECT_TRUE(staysPending(consumer));
    store(producer, value, 5, {produced});
    finish(consumer);
    EXPECT_EQ(seen, 5);
}

TEST_P(QueueWaits, DoNotSeeASignalInFlightThatARecordedListIsAboutToReset) {
    const auto resetting = createList(Group::Compute);
    CHECK(zeCommandListAppendEventReset(resetting, produced));
    CHECK(zeCommandListClose(resetting));
    auto running = occupy(producer, {produced});
    appendList(producer, resetting);
    copy(consumer, seen, value, {.waits = {produced}});
    running.reset();
    finish(producer);
    EXPECT_TRUE(staysPending(consumer));
    store(producer, value, 5, {produced});
    finish(consumer);
    EXPECT_EQ(seen, 5);
}

TEST_P(QueueWaits, OutlastTheProducersList) {
    for (uint32_t round = 1; round <= 20; ++round) {
        auto brief = createImmediateList(Group::Compute, asynchronous);
        ze_event_handle_t counter = newEvent(EventKind::CounterBased);
        store(brief, value, round, {counter});
        copy(consumer, seen, value, {.waits = {counter}});
        destroy(brief);
        finish(consumer);
        ASSERT_EQ(seen, round);
    }
}

INSTANTIATE_TEST_SUITE_P(, QueueWaits, testing::Values(Group::Compute, Group::CopyOnly),
                         [](const auto &info) {
                             return info.param == Group::Compute ? "OnOneEngine" : "AcrossEngines";
                         });

} // namespace
