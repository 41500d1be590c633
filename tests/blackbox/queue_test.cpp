#include "device_test.h"

#include <atomic>
#include <thread>

namespace {

using zello::createKernel;

constexpr ze_group_count_t oneGroup{1, 1, 1};

class Queue : public DeviceTest {
protected:
    static void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel) {
        CHECK(zeKernelSetGroupSize(kernel, 1, 1, 1));
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &oneGroup, nullptr, 0, nullptr));
        CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    }

    zello::Owned<ze_command_list_handle_t> record(ze_kernel_handle_t kernel) {
        auto list = createList(Group::Compute);
        launch(list, kernel);
        CHECK(zeCommandListClose(list));
        return list;
    }

    zello::Owned<ze_fence_handle_t> createFence(ze_command_queue_handle_t owner, ze_fence_flags_t flags = 0) {
        const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC, .flags = flags};
        zello::Owned fence(zeFenceDestroy);
        CHECK(zeFenceCreate(owner, &desc, fence.address()));
        return fence;
    }

    ze_module_handle_t basic = module("basic");
    int &cell = share<int>(1)[0];
    const zello::Owned<ze_command_queue_handle_t> queue = createQueue(Group::Compute, asynchronous);
};

TEST_F(Queue, RunsBesideTheCaller) {
    auto list = record(createKernel(basic, "wait_for_flag", &cell));
    const auto fence = createFence(queue);
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), fence));
    EXPECT_EQ(zeCommandQueueSynchronize(queue, briefly), ZE_RESULT_NOT_READY);
    EXPECT_EQ(zeFenceQueryStatus(fence), ZE_RESULT_NOT_READY);
    std::atomic_ref(cell).store(1);
    EXPECT_EQ(zeFenceHostSynchronize(fence, forever), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeCommandQueueSynchronize(queue, 0), ZE_RESULT_SUCCESS);
}

TEST_F(Queue, RunsWhatIsAppendedToAClosedListOnceThatIsClosedAgain) {
    int &flag = share<int>(1)[0];
    auto list = record(createKernel(basic, "wait_for_flag", &flag));
    const auto add = createKernel(basic, "add", &cell, 1);
    // The executions that are under way stay as they were.
    for (int round = 0; round < 4; ++round) {
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
        launch(list, add);
        EXPECT_REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr), INVALID_ARGUMENT,
                       "closed");
        CHECK(zeCommandListClose(list));
    }
    std::atomic_ref(flag).store(1);
    CHECK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(cell, 0 + 1 + 2 + 3);
}

TEST_F(Queue, MakesProgressWithoutAWait) {
    const auto list = createImmediateList(Group::Compute, asynchronous);
    launch(list, createKernel(basic, "set_flag", &cell));
    while (std::atomic_ref(cell).load() == 0)
        std::this_thread::yield();
    EXPECT_EQ(zeCommandListHostSynchronize(list, forever), ZE_RESULT_SUCCESS);
}

TEST_F(Queue, CopiesWhileAKernelRuns) {
    const auto compute = createImmediateList(Group::Compute, asynchronous);
    launch(compute, createKernel(basic, "wait_for_flag", &cell));
    const int one = 1;
    CHECK(zeCommandListAppendMemoryCopy(createImmediateList(Group::CopyOnly, synchronous), &cell, &one,
                                        sizeof one, nullptr, 0, nullptr));
    EXPECT_EQ(zeCommandListHostSynchronize(compute, forever), ZE_RESULT_SUCCESS);
}

TEST_F(Queue, HasFinishedOnReturnIfSynchronous) {
    auto list = record(createKernel(basic, "add", &cell, 1));
    const auto blocking = createQueue(Group::Compute, synchronous);
    for (int round = 1; round <= 100; ++round) {
        CHECK(zeCommandQueueExecuteCommandLists(blocking, 1, list.address(), nullptr));
        ASSERT_EQ(cell, round);
    }
}

TEST_F(Queue, RunsWhatWasRecordedUntilTheListIsReset) {
    const auto kernel = createKernel(basic, "add", &cell, 1);
    const auto list = record(kernel);
    const int later = 100;
    CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof later, &later));
    std::array<ze_command_list_handle_t, 3> thrice{list, list, list};
    CHECK(zeCommandQueueExecuteCommandLists(queue, 3, thrice.data(), nullptr));
    CHECK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(cell, 3);

    CHECK(zeCommandListReset(list));
    launch(list, kernel);
    CHECK(zeCommandListClose(list));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, thrice.data(), nullptr));
    CHECK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(cell, 103);
}

TEST_F(Queue, SignalsAFenceAgainAfterItsReset) {
    const auto fence = createFence(queue, ZE_FENCE_FLAG_SIGNALED);
    auto list = record(createKernel(basic, "add", &cell, 1));
    for (int round = 1; round <= 3; ++round) {
        EXPECT_EQ(zeFenceQueryStatus(fence), ZE_RESULT_SUCCESS);
        CHECK(zeFenceReset(fence));
        EXPECT_EQ(zeFenceHostSynchronize(fence, 1000), ZE_RESULT_NOT_READY);
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), fence));
        CHECK(zeFenceHostSynchronize(fence, forever));
        EXPECT_EQ(cell, round);
    }
}

TEST_F(Queue, IsIndependentOfOtherThreadsQueues) {
    constexpr size_t items = 512;
    const int rounds = isHost() ? 100 : 10;
    const auto values = share<int>(100 * items);
    // One queue is stuck meanwhile.
    const auto pool = createEventPool(1);
    auto gate = zello::createEvent(pool, 0);
    const auto stuck = createImmediateList(Group::Compute, asynchronous);
    CHECK(zeCommandListAppendWaitOnEvents(stuck, 1, gate.address()));
    std::vector<std::jthread> threads;
    for (size_t first = 0; first < values.size(); first += items) {
        threads.emplace_back([&, first] {
            const auto kernel = createKernel(basic, "add", &values[first], 1);
            const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
            const auto list = createImmediateList(Group::Compute, synchronous);
            for (int round = 0; round < rounds; ++round)
                CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
        });
    }
    threads.clear();
    CHECK(zeEventHostSignal(gate));
    EXPECT_THAT(copyOf(values), testing::Each(rounds));
}

TEST_F(Queue, RunsAListOfAnotherContextUnlessItHasIndirectAccess) {
    const zello::Session other;
    auto memory = other.allocate<int>(ZE_MEMORY_TYPE_SHARED, 1);
    int &flag = share<int>(1)[0];
    memory[0] = 5;
    auto list = other.createList(Group::Compute);
    launch(list, createKernel(basic, "wait_for_flag", &flag));
    CHECK(zeCommandListAppendMemoryCopy(list, &cell, memory.get(), sizeof cell, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    // The free knows of the copy, so the next allocation lies elsewhere.
    memory.reset();
    memory = other.allocate<int>(ZE_MEMORY_TYPE_SHARED, 1);
    memory[0] = 6;
    std::atomic_ref(flag).store(1);
    CHECK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(cell, 5);

    const auto indirect = createKernel(basic, "add", &cell, 1);
    CHECK(zeKernelSetIndirectAccess(indirect, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));
    CHECK(zeCommandListReset(list));
    launch(list, indirect);
    CHECK(zeCommandListClose(list));
    EXPECT_REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr), INVALID_ARGUMENT,
                   "own context");
}

TEST_F(Queue, RefusesMisuseAndRunsNoneOfTheCall) {
    zello::Owned other(zeCommandQueueDestroy);
    ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 99};
    EXPECT_REFUSED(zeCommandQueueCreate(context, device, &desc, other.address()), INVALID_ARGUMENT,
                   "ordinal is 99");
    desc = {.stype = desc.stype, .index = UINT32_MAX};
    EXPECT_REFUSED(zeCommandQueueCreate(context, device, &desc, other.address()), INVALID_ARGUMENT, "index");
    desc.index = 0;
    CHECK(zeCommandQueueCreate(context, device, &desc, other.address()));

    auto good = record(createKernel(basic, "add", &cell, 1));
    const auto open = createList(Group::Compute);
    std::array<ze_command_list_handle_t, 2> lists{good, open};
    EXPECT_REFUSED(zeCommandQueueExecuteCommandLists(queue, 2, lists.data(), nullptr), INVALID_ARGUMENT,
                   "closed");
    lists[1] = direct;
    EXPECT_REFUSED(zeCommandQueueExecuteCommandLists(queue, 2, lists.data(), nullptr),
                   INVALID_COMMAND_LIST_TYPE, "immediate");
    EXPECT_REFUSED(zeCommandQueueExecuteCommandLists(queue, 0, lists.data(), nullptr), INVALID_SIZE, "is 0");
    EXPECT_REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, lists.data(), createFence(other)),
                   INVALID_SYNCHRONIZATION_OBJECT, "another queue");

    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, lists.data(), nullptr));
    CHECK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(cell, 1);
}

} // namespace
