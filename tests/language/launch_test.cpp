#include "language_test.h"

#include <atomic>
#include <numeric>
#include <thread>

namespace {

using testing::ElementsAre;

class Launch : public LanguageTest {
protected:
    template <class... Arguments>
    zello::Owned<ze_kernel_handle_t> kernel(const char *name, Arguments... arguments) {
        return zello::createKernel(module("launches"), name, arguments...);
    }

    void execute(ze_command_list_handle_t list) const {
        const auto queue = createQueue(Group::Compute, synchronous);
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr));
    }
};

TEST_F(Launch, AGlobalOffsetMovesIdsButNotTheLinearId) {
    const auto out = share<uint64_t>(size_t{6} * 32 * 2 * 3);
    const auto record = kernel("record_ids", out.data());
    const Extent offset{UINT32_MAX - 3, 20, 300};
    CHECK(zeKernelSetGlobalOffsetExp(record, offset[0], offset[1], offset[2]));
    run(record, {16, 2, 1}, {2, 1, 3});
    for (uint64_t i = 0; i < out.size() / 6; ++i)
        ASSERT_THAT(copyOf(out.subspan(6 * i, 6)),
                    ElementsAre(offset[0] + i % 32, offset[1] + i / 32 % 2, offset[2] + i / 64, offset[0],
                                offset[1], offset[2]));
}

TEST_F(Launch, IndirectCountsAreReadEachTimeItRuns) {
    const auto total = share<int>(1);
    const auto groups = share<ze_group_count_t>(1);
    const auto list = createList(Group::Compute);
    CHECK(zeCommandListAppendLaunchKernelIndirect(list, kernel("count_groups", total.data(), 1),
                                                  groups.data(), nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));
    for (const ze_group_count_t count : {ze_group_count_t{2, 3, 4}, {5, 0, 1}, {100, 1, 1}}) {
        groups[0] = count;
        execute(list);
    }
    EXPECT_EQ(total[0], 124);
}

TEST_F(Launch, OfSeveralKernelsOnlyTheCountedOnesRun) {
    const auto total = share<int>(1);
    const auto count = share<uint32_t>(1);
    const auto groups = share<ze_group_count_t>({{1, 1, 1}, {2, 1, 1}, {3, 1, 1}});
    const std::array owned{kernel("count_groups", total.data(), 1), kernel("count_groups", total.data(), 10),
                           kernel("count_groups", total.data(), 100)};
    std::array<ze_kernel_handle_t, 3> kernels{owned[0], owned[1], owned[2]};
    const auto pool = createEventPool(1);
    const auto done = zello::createEvent(pool, 0);
    const auto list = createList(Group::Compute);
    CHECK(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 3, kernels.data(), count.data(),
                                                           groups.data(), done, 0, nullptr));
    CHECK(zeCommandListClose(list));
    for (const int expected : {0, 1, 21, 321}) {
        total[0] = 0;
        CHECK(zeEventHostReset(done));
        execute(list);
        EXPECT_EQ(total[0], expected);
        EXPECT_EQ(zeEventQueryStatus(done), ZE_RESULT_SUCCESS);
        ++count[0];
    }
}

TEST_F(Launch, OfSeveralKernelsIsTimedAsAWhole) {
    skipIf(!isHost(), "a GPU's kernel timestamps may have fewer bits than its clock");
    const auto flags = share<int>(2);
    const auto arrive = zello::createKernel(module("basic"), "set_flag", &flags[0]);
    const auto stay = zello::createKernel(module("basic"), "wait_for_flag", &flags[1]);
    std::array<ze_kernel_handle_t, 3> kernels{arrive, stay, stay};
    const auto pool = createEventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto done = zello::createEvent(pool, 0);
    const auto list = createImmediateList(Group::Compute, asynchronous);
    CHECK(zeCommandListAppendLaunchMultipleKernelsIndirect(
        list, 3, kernels.data(), share<uint32_t>(1, 2).data(), share<ze_group_count_t>(3, {1, 1, 1}).data(),
        done, 0, nullptr));
    while (std::atomic_ref(flags[0]) == 0)
        std::this_thread::yield();
    uint64_t onHost = 0;
    uint64_t meanwhile = 0;
    CHECK(zeDeviceGetGlobalTimestamps(device, &onHost, &meanwhile));
    std::atomic_ref<int>(flags[1]).store(1);
    CHECK(zeEventHostSynchronize(done, forever));
    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(done, &times));
    EXPECT_LE(times.global.kernelStart, meanwhile);
    EXPECT_GE(times.global.kernelEnd, meanwhile);
}

TEST_F(Launch, AKernelsUuidTellsItsModule) {
    const auto uuidOf = [](ze_module_handle_t module) {
        ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
        CHECK(zeKernelGetProperties(zello::createKernel(module, "count_groups"), &properties));
        return std::bit_cast<std::array<uint8_t, sizeof properties.uuid>>(properties.uuid);
    };
    EXPECT_EQ(uuidOf(module("launches")), uuidOf(createModule("launches")));
    EXPECT_NE(uuidOf(module("launches")), uuidOf(module("launches", "-g")));
}

TEST_F(Launch, TakesItsArgumentsWithIt) {
    const auto values = share<int16_t>({1, 2, 3, 4, 5, 6});
    int16_t *pointer = values.data();
    size_t localBytes = 6;
    int16_t bias = 10;
    std::array<void *, 3> arguments{static_cast<void *>(&pointer), &localBytes, &bias};
    const auto reverse = kernel("reverse");
    const auto launch = [&](void **given) {
        return zeCommandListAppendLaunchKernelWithArguments(direct, reverse, {2, 1, 1}, {3, 1, 1}, given,
                                                            nullptr, nullptr, 0, nullptr);
    };
    CHECK(launch(arguments.data()));
    EXPECT_THAT(copyOf(values), ElementsAre(13, 12, 11, 16, 15, 14));
    EXPECT_REFUSED(launch(nullptr), INVALID_NULL_POINTER, "3 arguments");
    arguments[1] = nullptr;
    EXPECT_REFUSED(launch(arguments.data()), INVALID_NULL_POINTER, "local memory");
}

TEST_F(Launch, CooperatingGroupsWaitForEachOther) {
    constexpr uint32_t size = 40;
    constexpr int rounds = 51;
    uint32_t most = 0;
    CHECK(zeKernelSuggestMaxCooperativeGroupCount(kernel("rotate_across_groups"), &most));
    const size_t items = size_t{most} * size;
    const ze_group_count_t groups{most, 1, 1};
    const ze_command_list_append_launch_kernel_param_cooperative_desc_t cooperative{
        .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC, .isCooperative = 1};

    // Two at once, so that they compete for the device.
    const std::array values{share<int>(items), share<int>(items)};
    const std::array lists{createImmediateList(Group::Compute, asynchronous),
                           createImmediateList(Group::Compute, asynchronous)};
    for (size_t i = 0; i < 2; ++i) {
        std::iota(values[i].begin(), values[i].end(), 0);
        const auto rotate = kernel("rotate_across_groups", values[i].data(), rounds);
        CHECK(zeKernelSetGroupSize(rotate, size, 1, 1));
        CHECK(i == 0
                  ? zeCommandListAppendLaunchCooperativeKernel(lists[i], rotate, &groups, nullptr, 0, nullptr)
                  : zeCommandListAppendLaunchKernelWithParameters(lists[i], rotate, &groups, &cooperative,
                                                                  nullptr, 0, nullptr));
        const ze_group_count_t tooMany{most, 2, 1};
        EXPECT_REFUSED(
            zeCommandListAppendLaunchCooperativeKernel(lists[i], rotate, &tooMany, nullptr, 0, nullptr),
            INVALID_ARGUMENT, "can cooperate");
    }
    for (size_t i = 0; i < 2; ++i) {
        CHECK(zeCommandListHostSynchronize(lists[i], forever));
        for (size_t item = 0; item < items; ++item)
            ASSERT_EQ(values[i][item], (item + size_t{rounds} * size) % items + rounds);
    }
}

TEST_F(Launch, CooperatingGroupsAddUpWhateverEarlierLaunchesLeftBehind) {
    constexpr uint32_t size = 64;
    const auto cells = share<int>(4);
    const auto count = kernel("count_items", cells.data());
    CHECK(zeKernelSetGroupSize(count, size, 1, 1));
    ze_group_count_t groups{0, 1, 1};
    CHECK(zeKernelSuggestMaxCooperativeGroupCount(count, &groups.groupCountX));
    for (const char *litter : {"litter_private", "litter_local"}) {
        run(kernel(litter, share<uint32_t>(size).data(), 1U), {size, 1, 1}, {1, 1, 1});
        std::ranges::fill(cells, 0);
        CHECK(zeCommandListAppendLaunchCooperativeKernel(direct, count, &groups, nullptr, 0, nullptr));
        EXPECT_THAT(copyOf(cells), testing::Each(groups.groupCountX * size / 4)) << "after " << litter;
    }
}

TEST_F(Launch, AKernelTellsItsAttributes) {
    const auto attributesOf = [&](const char *name) {
        const auto asked = kernel(name);
        uint32_t size = 0;
        CHECK(zeKernelGetSourceAttributes(asked, &size, nullptr));
        std::vector<char> text(size);
        char *start = text.data();
        CHECK(zeKernelGetSourceAttributes(asked, &size, &start));
        return std::string(start);
    };
    EXPECT_EQ(attributesOf("with_attributes"),
              "reqd_work_group_size(32,2,1) vec_type_hint(float4) intel_reqd_sub_group_size(32)");
    EXPECT_EQ(attributesOf("reverse"), "");
}

} // namespace
