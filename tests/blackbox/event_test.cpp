#include "device_test.h"

#include <thread>

namespace {

using zello::createEvent;

class Event : public DeviceTest {
protected:
    void store(ze_command_list_handle_t on, int value, ze_event_handle_t signal,
               std::vector<ze_event_handle_t> waits) {
        CHECK(zeCommandListAppendMemoryFill(on, &cell, &value, sizeof value, sizeof value, signal,
                                            static_cast<uint32_t>(waits.size()), waits.data()));
    }

    int &cell = share<int>(1)[0];
    const zello::Owned<ze_event_pool_handle_t> pool = createEventPool(3, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    zello::Owned<ze_event_handle_t> first = createEvent(pool, 0);
    zello::Owned<ze_event_handle_t> second = createEvent(pool, 1);
    zello::Owned<ze_event_handle_t> done = createEvent(pool, 2);
    const zello::Owned<ze_command_list_handle_t> list = createImmediateList(Group::Compute, asynchronous);
};

TEST_F(Event, IsSignalledAndResetByTheHostOrByAList) {
    EXPECT_EQ(zeEventQueryStatus(first), ZE_RESULT_NOT_READY);
    CHECK(zeEventHostSignal(first));
    EXPECT_EQ(zeEventQueryStatus(first), ZE_RESULT_SUCCESS);
    CHECK(zeCommandListAppendEventReset(direct, first));
    EXPECT_EQ(zeEventQueryStatus(first), ZE_RESULT_NOT_READY);
    CHECK(zeCommandListAppendSignalEvent(direct, first));
    EXPECT_EQ(zeEventQueryStatus(first), ZE_RESULT_SUCCESS);
    CHECK(zeEventHostReset(first));
    EXPECT_EQ(zeEventHostSynchronize(first, 1000), ZE_RESULT_NOT_READY);
}

TEST_F(Event, HoldsACommandBackUntilAllItsWaitsAreOver) {
    store(list, 1, done, {first, second});
    CHECK(zeEventHostSignal(second));
    EXPECT_EQ(zeEventHostSynchronize(done, briefly), ZE_RESULT_NOT_READY);
    EXPECT_EQ(cell, 0);
    CHECK(zeEventHostSignal(first));
    CHECK(zeEventHostSynchronize(done, forever));
    EXPECT_EQ(cell, 1);
}

TEST_F(Event, MayBeSignalledByWorkThatIsSubmittedLater) {
    const auto copy = createImmediateList(Group::CopyOnly, asynchronous);
    store(list, 2, done, {first});
    store(copy, 1, first, {});
    CHECK(zeEventHostSynchronize(done, forever));
    EXPECT_EQ(cell, 2);
}

TEST_F(Event, IsWaitedForAgainAfterAResetInTheSameList) {
    CHECK(zeEventHostSignal(first));
    CHECK(zeCommandListAppendWaitOnEvents(list, 1, second.address()));
    CHECK(zeCommandListAppendEventReset(list, first));
    store(list, 1, done, {first});
    CHECK(zeEventHostSignal(second));
    while (zeEventQueryStatus(first) == ZE_RESULT_SUCCESS)
        std::this_thread::yield();
    EXPECT_EQ(zeEventHostSynchronize(done, briefly), ZE_RESULT_NOT_READY);
    CHECK(zeEventHostSignal(first));
    EXPECT_EQ(zeEventHostSynchronize(done, forever), ZE_RESULT_SUCCESS);
}

TEST_F(Event, WakesEveryWaitingThread) {
    std::vector<std::jthread> threads(4);
    for (std::jthread &thread : threads)
        thread = std::jthread([&] { EXPECT_EQ(zeEventHostSynchronize(done, forever), ZE_RESULT_SUCCESS); });
    EXPECT_EQ(zeEventHostSynchronize(done, briefly), ZE_RESULT_NOT_READY);
    store(list, 1, done, {});
}

TEST_F(Event, CarriesTheTimesOfItsLatestRun) {
    const auto values = share<int>(1 << 16);
    const auto kernel = zello::createKernel(module("basic"), "add", values.data(), 1);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, static_cast<uint32_t>(values.size()));
    const uint64_t valid = UINT64_MAX >> (64 - deviceProperties().kernelTimestampValidBits);
    const auto clock = share<uint64_t>(2);
    const auto queried = share<ze_kernel_timestamp_result_t>(1);
    for (int round = 0; round < 2; ++round) {
        ze_kernel_timestamp_result_t times{};
        EXPECT_EQ(zeEventQueryKernelTimestamp(done, &times), ZE_RESULT_NOT_READY);
        CHECK(zeCommandListAppendWriteGlobalTimestamp(direct, clock.data(), nullptr, 0, nullptr));
        CHECK(zeCommandListAppendLaunchKernel(direct, kernel, &groups, done, 0, nullptr));
        CHECK(zeCommandListAppendQueryKernelTimestamps(direct, 1, done.address(), queried.data(), nullptr,
                                                       nullptr, 0, nullptr));
        uint64_t host = 0;
        CHECK(zeDeviceGetGlobalTimestamps(device, &host, &clock[1]));
        CHECK(zeEventQueryKernelTimestamp(done, &times));

        const auto since = [&](uint64_t ticks) { return (ticks - clock[0]) & valid; };
        EXPECT_LT(since(times.global.kernelStart), since(times.global.kernelEnd));
        EXPECT_LE(since(times.global.kernelEnd), since(clock[1]));
        EXPECT_EQ(queried[0].global.kernelEnd, times.global.kernelEnd);
        CHECK(zeEventHostReset(done));
    }
}

TEST_F(Event, GivesItsTimesOnTheHostsClock) {
    const auto mapped = createEventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP);
    const auto event = createEvent(mapped, 0);
    ze_synchronized_timestamp_result_ext_t times{};
    ze_event_query_kernel_timestamps_results_ext_properties_t results{
        .stype = ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_RESULTS_EXT_PROPERTIES,
        .pSynchronizedTimestampsBuffer = &times};
    uint32_t count = 9;
    EXPECT_EQ(zeEventQueryKernelTimestampsExt(event, device, &count, &results), ZE_RESULT_NOT_READY);
    uint64_t before = 0;
    uint64_t after = 0;
    uint64_t ticks = 0;
    CHECK(zeDeviceGetGlobalTimestamps(device, &before, &ticks));
    store(direct, 1, event, {});
    CHECK(zeDeviceGetGlobalTimestamps(device, &after, &ticks));
    // The query compares the two clocks, and can be off by as long as that takes.
    const auto start = std::chrono::steady_clock::now();
    CHECK(zeEventQueryKernelTimestampsExt(event, device, &count, &results));
    const uint64_t error = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    EXPECT_EQ(count, 1);
    EXPECT_TRUE(std::ranges::is_sorted(
        std::array{before - error, times.global.kernelStart, times.global.kernelEnd, after + error}));
}

TEST_F(Event, RefusesMisuse) {
    ze_event_handle_t event = nullptr;
    const ze_event_desc_t pastTheEnd{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 3};
    EXPECT_REFUSED(zeEventCreate(pool, &pastTheEnd, &event), INVALID_ARGUMENT, "has 3 events");
    ze_event_pool_handle_t empty = nullptr;
    const ze_event_pool_desc_t ofNone{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC};
    EXPECT_REFUSED(zeEventPoolCreate(context, &ofNone, 0, nullptr, &empty), INVALID_SIZE, "count is 0");
    EXPECT_REFUSED(zeCommandListAppendBarrier(list, nullptr, 2, nullptr), INVALID_SIZE,
                   "phWaitEvents is null");
    EXPECT_REFUSED(zeCommandListAppendBarrier(list, nullptr, 1, &event), INVALID_NULL_HANDLE, "is null");
    ze_kernel_timestamp_result_t times{};
    EXPECT_REFUSED(zeEventQueryKernelTimestamp(createEvent(createEventPool(1), 0), &times),
                   INVALID_SYNCHRONIZATION_OBJECT, "KERNEL_TIMESTAMP");
}

} // namespace
