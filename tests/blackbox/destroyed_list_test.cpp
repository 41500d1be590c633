// A list or queue is destroyed while it holds commands back. Whoever waits for them wakes with an error.

#include "command_test.h"

#include <future>

namespace {

class DestroyedList : public CommandTest, public testing::WithParamInterface<EventKind> {
protected:
    /// Starts a wait on another thread, and gives it time to block.
    static std::future<ze_result_t> startWaiting(const std::function<ze_result_t()> &wait) {
        auto waiter = std::async(std::launch::async, wait);
        EXPECT_EQ(waiter.wait_for(std::chrono::nanoseconds(briefly)), std::future_status::timeout);
        return waiter;
    }

    static constexpr ze_result_t lost = ZE_RESULT_ERROR_DEVICE_LOST;
    uint32_t &cell = newCell();
    ze_event_handle_t gate = newEvent();
    ze_event_handle_t held = newEvent(GetParam());
    Owned<List> doomed = createImmediateList(Group::Compute, asynchronous);
};

TEST_P(DestroyedList, RunsWhatItCanAndFailsTheRest) {
    ze_event_handle_t earlier = newEvent(GetParam());
    store(doomed, cell, 1, {earlier});
    store(doomed, cell, 2, {held, {gate}});
    auto waiter = startWaiting([&] { return zeEventHostSynchronize(held, patiently); });
    destroy(doomed);
    EXPECT_EQ(waiter.get(), lost);
    EXPECT_EQ(zeEventQueryStatus(earlier), ZE_RESULT_SUCCESS);
    CHECK(zeEventHostSignal(gate));
    EXPECT_REFUSED(zeEventQueryStatus(held), DEVICE_LOST, "destroyed");
    EXPECT_EQ(cell, 1);
}

TEST_P(DestroyedList, FailsAChainOfWaitersAndLeavesTheDeviceUsable) {
    barrier(doomed, {held, {gate}});
    List list = nullptr;
    ze_event_handle_t last = held;
    for (const Group group : {Group::CopyOnly, Group::Compute, Group::CopyOnly}) {
        ze_event_handle_t previous = std::exchange(last, newEvent(GetParam()));
        store(list = newList(group), cell, 2, {last, {previous}});
    }
    auto onEvent = startWaiting([&] { return zeEventHostSynchronize(last, patiently); });
    auto onList = startWaiting([&] { return zeCommandListHostSynchronize(list, patiently); });
    destroy(doomed);
    EXPECT_EQ(onEvent.get(), lost);
    EXPECT_EQ(onList.get(), lost);
    EXPECT_EQ(cell, 0);

    EXPECT_EQ(zeDeviceGetStatus(device), ZE_RESULT_SUCCESS);
    if (GetParam() == EventKind::Regular)
        CHECK(zeEventHostReset(held));
    store(newList(), cell, 3, {held});
    finish(held);
    EXPECT_EQ(cell, 3);
}

TEST_P(DestroyedList, FailsAWaitThatIsAppendedLater) {
    barrier(doomed, {held, {gate}});
    destroy(doomed);
    EXPECT_EQ(tryBarrier(direct, {.waits = {held}}), lost);
}

TEST_P(DestroyedList, DiscardsItsResets) {
    barrier(direct, {held});
    ze_event_handle_t signalled = newEvent();
    CHECK(zeEventHostSignal(signalled));
    barrier(doomed, {.waits = {held, gate}});
    CHECK(zeCommandListAppendEventReset(doomed, signalled));
    destroy(doomed);
    List other = newList();
    barrier(other, {.waits = {signalled}});
    finish(other);
}

TEST_P(DestroyedList, IsAQueueWhoseFencesAndEventsFail) {
    auto queue = createQueue(Group::Compute, asynchronous);
    const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    Owned<ze_fence_handle_t> fence(zeFenceDestroy);
    CHECK(zeFenceCreate(queue, &desc, fence.address()));
    auto recorded = createList(Group::Compute);
    store(recorded, cell, 1, {held, {gate}});
    CHECK(zeCommandListClose(recorded));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, recorded.address(), fence));
    auto onFence = startWaiting([&] { return zeFenceHostSynchronize(fence, patiently); });
    auto onEvent = startWaiting([&] { return zeEventHostSynchronize(held, patiently); });
    destroy(queue);
    EXPECT_EQ(onFence.get(), lost);
    EXPECT_EQ(onEvent.get(), lost);

    // The recorded list is unharmed.
    CHECK(zeEventHostSignal(gate));
    if (GetParam() == EventKind::Regular)
        CHECK(zeEventHostReset(held));
    appendList(direct, recorded);
    finish(held);
    EXPECT_EQ(cell, 1);
}

TEST_P(DestroyedList, IsARecordedOneWhoseExecutionStillRuns) {
    auto recorded = createList(Group::Compute);
    store(recorded, cell, 1, {held, {gate}});
    CHECK(zeCommandListClose(recorded));
    appendList(doomed, recorded);
    destroy(recorded);
    CHECK(zeEventHostSignal(gate));
    finish(held);
    EXPECT_EQ(cell, 1);
}

INSTANTIATE_TEST_SUITE_P(, DestroyedList, testing::Values(EventKind::Regular, EventKind::CounterBased),
                         testing::PrintToStringParamName());

} // namespace
