// A wait for another engine may lie in an engine's ring, where it must hold up no queue but its own.

#include "work_test.h"

#include <atomic>

namespace {

/// A copy waits for a kernel that runs until its flag is set.
struct WaitingBench : Bench {
    void startWaiting() {
        flag[0] = 0;
        CHECK(zeEventHostReset(finished));
        launch(producer, "wait_for_flag", 1, finished, flag.get());
        CHECK(zeCommandListAppendMemoryCopy(consumer, seen.get(), flag.get(), sizeof(int), nullptr, 1,
                                            finished.address()));
        EXPECT_EQ(zeCommandListHostSynchronize(consumer, briefly), ZE_RESULT_NOT_READY);
    }

    zello::Owned<ze_command_list_handle_t> copierAt(ze_command_queue_priority_t priority) const {
        const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .ordinal = ordinal(Group::CopyOnly),
                                           .mode = asynchronous,
                                           .priority = priority};
        zello::Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreateImmediate(context, device, &desc, list.address()));
        return list;
    }

    /// Only `list` can end the kernel, so it must get past the wait.
    void expectToBeReleasedBy(ze_command_list_handle_t list) {
        // In nanoseconds. Only a failure takes this long, and it is within i915's limit for a batch.
        constexpr uint64_t limit = 15'000'000'000;
        const char one = 1;
        CHECK(zeCommandListAppendMemoryFill(list, flag.get(), &one, 1, 1, nullptr, 0, nullptr));
        EXPECT_EQ(zeCommandListHostSynchronize(consumer, limit), ZE_RESULT_SUCCESS);
        std::atomic_ref(flag[0]).store(1);
        CHECK(zeCommandListHostSynchronize(consumer, forever));
        CHECK(zeCommandListHostSynchronize(list, forever));
        EXPECT_EQ(std::exchange(seen[0], 0), 1);
    }

    const zello::Buffer<int> flag = allocate<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const zello::Buffer<int> seen = allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    const zello::Owned<ze_event_pool_handle_t> pool = createEventPool(1);
    zello::Owned<ze_event_handle_t> finished = zello::createEvent(pool, 0);
    const zello::Owned<ze_command_list_handle_t> producer = createImmediateList(Group::Compute, asynchronous);
    const zello::Owned<ze_command_list_handle_t> consumer =
        createImmediateList(Group::CopyOnly, asynchronous);
};

EMULATED_TEST(WaitAcrossEngines, DoesNotHoldUpAQueueThatIsCreatedMeanwhile, EVERY_MACHINE) {
    WaitingBench bench;
    for (int round = 0; round < 3; ++round) {
        bench.startWaiting();
        bench.expectToBeReleasedBy(bench.createImmediateList(Group::CopyOnly, asynchronous));
    }
}

EMULATED_TEST(WaitAcrossEngines, DoesNotHoldUpAnOlderQueueOfItsEngine, EVERY_MACHINE) {
    WaitingBench bench;
    const auto neighbour = bench.createImmediateList(Group::CopyOnly, asynchronous);
    bench.startWaiting();
    bench.expectToBeReleasedBy(neighbour);
}

EMULATED_TEST(WaitAcrossEngines, DoesNotHoldUpANewQueueOfHigherPriority, EVERY_MACHINE) {
    WaitingBench bench;
    bench.startWaiting();
    bench.expectToBeReleasedBy(bench.copierAt(ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH));
}

// One that is created during the wait does not get the engine until that ends, as behind any other work.
EMULATED_TEST(WaitAcrossEngines, DoesNotHoldUpAnOlderQueueOfLowerPriority, EVERY_MACHINE) {
    WaitingBench bench;
    const auto low = bench.copierAt(ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW);
    bench.startWaiting();
    bench.expectToBeReleasedBy(low);
}

} // namespace
