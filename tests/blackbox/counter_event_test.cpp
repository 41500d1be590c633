// Counter-based events, and recorded lists on immediate ones: what DPC++'s second adapter is built on.

#include "device_test.h"

#include <atomic>

namespace {

using zello::createEvent;
using zello::Owned;

class CounterEvent : public DeviceTest {
protected:
    Owned<ze_event_handle_t> create(ze_event_counter_based_flags_t flags = 0, const void *chain = nullptr) {
        const ze_event_counter_based_desc_t desc{
            .stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC, .pNext = chain, .flags = flags | everywhere};
        Owned event(zeEventDestroy);
        CHECK(zeEventCounterBasedCreate(context, device, &desc, event.address()));
        return event;
    }

    static void append(ze_command_list_handle_t list, ze_event_handle_t signal,
                       ze_event_handle_t wait = nullptr) {
        CHECK(zeCommandListAppendBarrier(list, signal, wait != nullptr ? 1 : 0, &wait));
    }

    static bool staysUnsignalled(ze_event_handle_t event) {
        return zeEventHostSynchronize(event, briefly) == ZE_RESULT_NOT_READY;
    }

    static constexpr ze_event_counter_based_flags_t everywhere = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE |
                                                                 ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE |
                                                                 ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE;
    const Owned<ze_event_pool_handle_t> pool = createEventPool(2, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    Owned<ze_event_handle_t> gate = createEvent(pool, 0);
    Owned<ze_event_handle_t> done = createEvent(pool, 1);
    const Owned<ze_command_list_handle_t> first = createImmediateList(Group::Compute, asynchronous);
    const Owned<ze_command_list_handle_t> second = createImmediateList(Group::Compute, asynchronous);
};

TEST_F(CounterEvent, FollowsItsLastSignalWhileEarlierWaitsKeepTheirs) {
    const ze_event_pool_counter_based_exp_desc_t counters{
        .stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC};
    const ze_event_pool_desc_t desc{
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .pNext = &counters, .count = 1};
    Owned counterPool(zeEventPoolDestroy);
    CHECK(zeEventPoolCreate(context, &desc, 0, nullptr, counterPool.address()));
    for (const auto &event : {create(), createEvent(counterPool, 0)}) {
        EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_SUCCESS);
        append(first, event, gate);
        append(second, done, event);
        EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
        append(direct, event);
        EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_SUCCESS);
        EXPECT_TRUE(staysUnsignalled(done));
        CHECK(zeEventHostSignal(gate));
        CHECK(zeEventHostSynchronize(done, forever));
        CHECK(zeEventHostReset(gate));
        CHECK(zeEventHostReset(done));
    }
}

TEST_F(CounterEvent, IsRenewedByEachExecutionOfARecordedList) {
    const auto event = create(ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP);
    auto producer = createList(Group::Compute);
    auto consumer = createList(Group::Compute);
    append(producer, event, gate);
    append(consumer, done, event);
    CHECK(zeCommandListClose(producer));
    CHECK(zeCommandListClose(consumer));
    uint64_t lastEnd = 0;
    for (int round = 0; round < 3; ++round) {
        CHECK(zeCommandListImmediateAppendCommandListsExp(first, 1, producer.address(), nullptr, 0, nullptr));
        CHECK(
            zeCommandListImmediateAppendCommandListsExp(second, 1, consumer.address(), nullptr, 0, nullptr));
        EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
        EXPECT_TRUE(staysUnsignalled(done));
        CHECK(zeEventHostSignal(gate));
        CHECK(zeEventHostSynchronize(done, forever));
        ze_kernel_timestamp_result_t times{};
        CHECK(zeEventQueryKernelTimestamp(event, &times));
        EXPECT_NE(times.global.kernelEnd, std::exchange(lastEnd, times.global.kernelEnd));
        CHECK(zeEventHostReset(gate));
        CHECK(zeEventHostReset(done));
    }
}

TEST_F(CounterEvent, WaitsForACounterThatTheApplicationWrites) {
    uint64_t &word = share<uint64_t>(1)[0];
    const ze_event_counter_based_external_sync_allocation_desc_t external{
        ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC, nullptr, &word, &word, 5};
    const auto event = create(0, &external);
    append(first, done, event);
    std::atomic_ref(word).store(4);
    EXPECT_TRUE(staysUnsignalled(done));
    std::atomic_ref(word).store(6);
    EXPECT_EQ(zeEventHostSynchronize(done, forever), ZE_RESULT_SUCCESS);
}

TEST_F(CounterEvent, AggregatesTheSignalsOfSeveralLists) {
    uint64_t &word = share<uint64_t>(1, 1)[0];
    const ze_event_counter_based_external_aggregate_storage_desc_t aggregate{
        ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC, nullptr, &word, 3, 7};
    const auto event = create(0, &aggregate);
    append(second, done, event);
    append(first, event, gate);
    append(direct, event);
    EXPECT_TRUE(staysUnsignalled(done));
    CHECK(zeEventHostSignal(gate));
    CHECK(zeEventHostSynchronize(done, forever));
    EXPECT_EQ(word, 7);
}

TEST_F(CounterEvent, GivesACounterAndAHandleThatOutliveIt) {
    needSharing();
    uint64_t goal = 0;
    uint64_t address = 0;
    Owned opened(zeEventCounterBasedCloseIpcHandle);
    {
        const auto event = create(ZE_EVENT_COUNTER_BASED_FLAG_IPC);
        append(first, event, gate);
        CHECK(zeEventCounterBasedGetDeviceAddress(event, &goal, &address));
        ze_ipc_event_counter_based_handle_t handle{};
        CHECK(zeEventCounterBasedGetIpcHandle(event, &handle));
        CHECK(zeEventCounterBasedOpenIpcHandle(context, handle, opened.address()));
    }
    const auto counter = [&] {
        uint64_t value = 0;
        CHECK(zeCommandListAppendMemoryCopy(direct, &value, std::bit_cast<void *>(address), sizeof value,
                                            nullptr, 0, nullptr));
        return value;
    };
    append(second, done, opened);
    EXPECT_TRUE(staysUnsignalled(done));
    EXPECT_LT(counter(), goal);
    CHECK(zeEventHostSignal(gate));
    CHECK(zeEventHostSynchronize(done, forever));
    EXPECT_GE(counter(), goal);
}

TEST_F(CounterEvent, RefusesMisuse) {
    const auto event = create();
    EXPECT_REFUSED(zeEventHostSignal(event), INVALID_SYNCHRONIZATION_OBJECT, "counter-based");
    EXPECT_REFUSED(zeEventHostReset(event), INVALID_SYNCHRONIZATION_OBJECT, "counter-based");
    EXPECT_REFUSED(zeCommandListAppendEventReset(first, event), INVALID_SYNCHRONIZATION_OBJECT,
                   "counter-based");
    ze_ipc_event_counter_based_handle_t handle{};
    EXPECT_REFUSED(zeEventCounterBasedGetIpcHandle(event, &handle), INVALID_SYNCHRONIZATION_OBJECT,
                   "FLAG_IPC");
    EXPECT_REFUSED(zeEventCounterBasedGetIpcHandle(gate, &handle), INVALID_SYNCHRONIZATION_OBJECT,
                   "not counter-based");
    ze_event_handle_t none = nullptr;
    EXPECT_REFUSED(zeCommandListAppendBarrier(first, event, 1, &none), INVALID_NULL_HANDLE, "is null");
    EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_SUCCESS);
}

using ImmediateList = CounterEvent;

TEST_F(ImmediateList, WaitsForNoEventsAndRefusesAMissingArray) {
    EXPECT_REFUSED(zeCommandListAppendWaitOnEvents(first, 1, nullptr), INVALID_NULL_POINTER,
                   "numEvents is 1");
    CHECK(zeCommandListAppendWaitOnEvents(first, 0, nullptr));
    CHECK(zeCommandListHostSynchronize(first, forever));
}

TEST_F(ImmediateList, RunsRecordedListsBetweenItsEventsAndTimesThemAll) {
    const auto clock = share<uint64_t>(1);
    auto recorded = createList(Group::Compute);
    CHECK(zeCommandListAppendWriteGlobalTimestamp(recorded, clock.data(), nullptr, 0, nullptr));
    EXPECT_REFUSED(
        zeCommandListImmediateAppendCommandListsExp(first, 1, recorded.address(), done, 0, nullptr),
        INVALID_ARGUMENT, "closed");
    CHECK(zeCommandListClose(recorded));
    EXPECT_REFUSED(
        zeCommandListImmediateAppendCommandListsExp(recorded, 1, recorded.address(), done, 0, nullptr),
        INVALID_ARGUMENT, "immediate");
    CHECK(zeCommandListImmediateAppendCommandListsWithParameters(first, 1, recorded.address(), nullptr, done,
                                                                 1, gate.address()));
    EXPECT_TRUE(staysUnsignalled(done));
    EXPECT_EQ(clock[0], 0);
    CHECK(zeEventHostSignal(gate));
    CHECK(zeEventHostSynchronize(done, forever));
    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(done, &times));
    const uint64_t valid = UINT64_MAX >> (64 - deviceProperties().kernelTimestampValidBits);
    EXPECT_LE((clock[0] - times.global.kernelStart) & valid,
              (times.global.kernelEnd - times.global.kernelStart) & valid);
}

TEST_F(ImmediateList, CallsAHostFunctionInItsTurn) {
    // Not yet in the loader that the tests link with.
    const auto appendCall =
        zello::findInLoader<decltype(zeCommandListAppendHostFunction)>("zeCommandListAppendHostFunction");
    if (appendCall == nullptr)
        GTEST_SKIP() << "this loader has no host functions";
    int &cell = share<int>(1)[0];
    const int value = 21;
    CHECK(zeCommandListAppendMemoryFill(first, &cell, &value, sizeof value, sizeof value, nullptr, 1,
                                        gate.address()));
    CHECK(appendCall(
        first, [](void *data) { *static_cast<int *>(data) *= 2; }, &cell, nullptr, done, 0, nullptr));
    CHECK(zeEventHostSignal(gate));
    CHECK(zeEventHostSynchronize(done, forever));
    EXPECT_EQ(cell, 42);
}

} // namespace
