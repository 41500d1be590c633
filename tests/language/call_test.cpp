// Real calls: their depth, and how they fail. tests/faults has kernels that check their values.

#include "language_test.h"

namespace {

class Calls : public LanguageTest {
protected:
    void SetUp() override {
        skipIf(isIntelGpu(), "Intel's compiler checks neither its stack nor its pointers");
    }

    static uint32_t descend(uint32_t depth) {
        uint32_t value = 1;
        for (uint32_t level = 1; level <= depth; ++level)
            value = (value ^ level) * 3;
        return value;
    }

    static uint32_t walkTree(uint32_t levels, uint32_t x, uint32_t path) {
        if (levels == 0)
            return x;
        return (path & 1) != 0 ? walkTree(levels - 1, x + 1, path / 2) * 3
                               : walkTree(levels - 1, x, path / 2) ^ x;
    }

    /// The launch fails with these words, its queue runs nothing more, and other queues go on.
    void expectFailure(ze_kernel_handle_t kernel, uint32_t groupSize, const char *words) {
        const auto later = share<uint32_t>(1);
        const auto list = createImmediateList(Group::Compute, asynchronous);
        const auto pool = createEventPool(2);
        const auto start = zello::createEvent(pool, 0);
        const auto end = zello::createEvent(pool, 1);
        CHECK(zeKernelSetGroupSize(kernel, groupSize, 1, 1));
        const ze_group_count_t groups{1, 1, 1};
        ze_event_handle_t wait = start;
        const uint32_t one = 1;
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, end, 1, &wait));
        CHECK(zeCommandListAppendMemoryFill(list, later.data(), &one, sizeof one, sizeof one, nullptr, 0,
                                            nullptr));
        CHECK(zeEventHostSignal(start));
        EXPECT_REFUSED(zeEventHostSynchronize(end, forever), DEVICE_LOST, words);
        EXPECT_REFUSED(zeCommandListHostSynchronize(list, forever), DEVICE_LOST, words);
        EXPECT_EQ(later[0], 0);
        CHECK(zeCommandListAppendMemoryFill(direct, later.data(), &one, sizeof one, sizeof one, nullptr, 0,
                                            nullptr));
        EXPECT_EQ(later[0], 1);
    }

    std::vector<const char *> allFlags() const {
        return isHost() ? std::vector{"", "-ze-opt-disable", NADIR_BUILD_FLAG_ONE_LANE} : std::vector{""};
    }
};

TEST_F(Calls, GoAsDeepAsTheStackHolds) {
    const auto out = share<uint32_t>(64);
    for (const char *flags : allFlags()) {
        for (const uint32_t withArray : {0, 1}) {
            const uint32_t depth = isHost() ? 4000 : 100;
            run(zello::createKernel(module("calls", flags), "recurse", out.data(), depth, withArray),
                {64, 1, 1}, {1, 1, 1});
            EXPECT_EQ(out[37], descend(depth)) << flags;
            EXPECT_EQ(out[38], descend(1)) << flags;
        }
        run(zello::createKernel(module("calls", flags), "recurse_between_barriers", out.data(), 100, 1),
            {64, 1, 1}, {1, 1, 1});
        EXPECT_EQ(out[37], descend(100)) << flags;
    }
}

TEST_F(Calls, FailTheLaunchWhenTheStackIsFull) {
    const auto out = share<uint32_t>(64);
    for (const char *flags : allFlags())
        for (const auto &[name, withArray] :
             {std::pair("recurse", 0), {"recurse", 1}, {"recurse_between_barriers", 1}})
            expectFailure(
                zello::createKernel(module("calls", flags), name, out.data(), UINT32_MAX, withArray), 64,
                "overflowed its stack");
}

TEST_F(Calls, FailTheLaunchThoughTheGroupWaitsForTheFailedWorkItem) {
    for (const char *flags : allFlags())
        expectFailure(zello::createKernel(module("calls", flags), "recurse_in_leader",
                                          share<uint32_t>(2).data(), UINT32_MAX),
                      64, "overflowed its stack");
}

TEST_F(Calls, FailTheLaunchThroughAWildPointer) {
    const auto out = share<uint32_t>(1, 9);
    for (const uint64_t address : {uint64_t{0}, uint64_t{0x1234}, reinterpret_cast<uint64_t>(out.data())})
        expectFailure(zello::createKernel(module("calls"), "call_address", out.data(), address), 1,
                      "to no function");
    EXPECT_EQ(out[0], 9);
}

TEST_F(Calls, MayGoThroughIntelsBuiltInFunctions) {
    const auto out = share<int>(40);
    run(zello::createKernel(module("intel_calls"), "call_by_name", out.data()), out.size());
    for (int item = 0; std::cmp_less(item, out.size()); ++item)
        ASSERT_EQ(out[item], item % 3 == 0 ? 2 * item : -item);
}

TEST_F(Calls, MayEndTheirWorkItem) {
    for (const char *flags : allFlags()) {
        const auto out = share<uint32_t>(100);
        run(zello::createKernel(module("calls", flags), "end_early", out.data()), out.size());
        for (uint32_t item = 0; item < out.size(); ++item)
            ASSERT_EQ(out[item], item % 3 == 0 ? 1 : item + 5) << flags;
    }
}

TEST_F(Calls, AreNotInlinedPastTheBudget) {
    const auto out = share<uint32_t>(64);
    run(zello::createKernel(module("calls"), "walk_tree", out.data()), out.size());
    for (uint32_t item = 0; item < out.size(); ++item)
        ASSERT_EQ(out[item], walkTree(40, 7, item * 0x9e3779b9U));
}

} // namespace
