#include "work_test.h"

#include <atomic>

namespace {

constexpr auto lowPriority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW;
constexpr auto normalPriority = ZE_COMMAND_QUEUE_PRIORITY_NORMAL;
constexpr auto highPriority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH;

/// All of its lists are on the first compute engine.
struct PriorityBench : Bench {
    zello::Owned<ze_command_list_handle_t> listAt(ze_command_queue_priority_t priority) const {
        const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .ordinal = ordinal(Group::Compute),
                                           .mode = asynchronous,
                                           .priority = priority};
        zello::Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreateImmediate(context, device, &desc, list.address()));
        return list;
    }

    /// Whether a launch on `second` ends within `time`, while an earlier one on `first` is still running.
    bool overtakes(ze_command_list_handle_t second, ze_command_list_handle_t first, uint64_t time) {
        const auto flag = zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
        launch(first, "wait_for_flag", 1, nullptr, flag.get());
        launch(second, "add", 1, nullptr, sum.get(), 1);
        const ze_result_t result = zeCommandListHostSynchronize(second, time);
        std::atomic_ref(flag[0]).store(1);
        CHECK(zeCommandListHostSynchronize(first, forever));
        CHECK(zeCommandListHostSynchronize(second, forever));
        return result == ZE_RESULT_SUCCESS;
    }

    const zello::Buffer<int> sum = zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
};

/// In nanoseconds. Only a failure takes this long, and it is within i915's limit for a batch.
constexpr uint64_t patiently = 15'000'000'000;

EMULATED_TEST(Priority, AHigherQueueGoesFirstAndALowerOneWaits, EVERY_MACHINE) {
    PriorityBench bench;
    const std::array lists{bench.listAt(lowPriority), bench.listAt(normalPriority),
                           bench.listAt(highPriority)};
    for (size_t lower = 0; lower < lists.size(); ++lower) {
        for (size_t higher = lower + 1; higher < lists.size(); ++higher) {
            ASSERT_TRUE(bench.overtakes(lists[higher], lists[lower], patiently)) << higher << ", " << lower;
            EXPECT_FALSE(bench.overtakes(lists[lower], lists[higher], briefly)) << lower << ", " << higher;
        }
    }
    EXPECT_THAT(bench.read(bench.sum.get(), 1), testing::Each(6));
}

EMULATED_TEST(Priority, WithoutPrivilegesHighIsNormalAndLowIsStillLow, EVERY_MACHINE) {
    control::actAs(control::User::unprivileged);
    PriorityBench bench;
    const auto high = bench.listAt(highPriority);
    const auto normal = bench.listAt(normalPriority);
    EXPECT_FALSE(bench.overtakes(high, normal, briefly));
    EXPECT_FALSE(bench.overtakes(normal, high, briefly));
    EXPECT_TRUE(bench.overtakes(high, bench.listAt(lowPriority), patiently));
}

// A batch that stayed at its doorbell would take the next launch too, and keep lower contexts off the engine.
EMULATED_TEST(Priority, AContextAboveAnotherEndsEveryBatch, "b580", "max1550x2") {
    constexpr uint64_t launches = 200;
    PriorityBench bench;
    const auto batchesOf = [&](ze_command_list_handle_t list) {
        const uint64_t before = card.executed("ccs0").batches;
        for (uint64_t i = 0; i < launches; ++i) {
            bench.launch(list, "add", 1, nullptr, bench.sum.get(), 1);
            CHECK(zeCommandListHostSynchronize(list, forever));
        }
        return card.executed("ccs0").batches - before;
    };
    // Whether the batches at either end are counted depends on when the engine gets to them.
    const auto oneEach = testing::Ge(launches - 1);
    const auto normal = bench.listAt(normalPriority);
    EXPECT_THAT(batchesOf(bench.listAt(highPriority)), oneEach);
    EXPECT_THAT(batchesOf(normal), testing::Not(oneEach));
    const auto low = bench.listAt(lowPriority);
    EXPECT_THAT(batchesOf(normal), oneEach);
    EXPECT_THAT(batchesOf(low), testing::Not(oneEach));
}

} // namespace
