// Wrong updates of a mutable command list. Each is an error, and leaves the list as it was.

#include "mutable_test.h"

namespace {

class MutableRefusals : public MutableTest {
protected:
    /// Puts the mistake at the end of a chain that is sound so far.
    void expectRefused(ze_result_t code, const char *words, const std::function<void(Updates &)> &mistake) {
        Updates chain;
        mistake(chain.argument(id, 1, 99U).groupCount(id, {2, 1, 1}));
        EXPECT_EQ(chain.applyTo(list), code) << words;
        EXPECT_THAT(lastError(), testing::HasSubstr(words));
        expectUnchanged();
    }

    void expectUnchanged() {
        std::ranges::fill(values, 0);
        execute();
        EXPECT_THAT(copyOf(values), testing::ElementsAre(1, 0));
    }

    uint64_t recordSwitchable() {
        const uint64_t next = nextIdWith({allowed});
        launch(list, kernel);
        return next;
    }

    static constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;
    const std::span<uint32_t> values = share<uint32_t>(2);
    const Owned<ze_kernel_handle_t> kernel = kernelOf("fold", values.data(), 1U);
    const Owned<ze_kernel_handle_t> allowed = kernelOf("fold", values.data(), 2U);
    const uint64_t id = recordSwitchable();
};

TEST_F(MutableRefusals, OfAWrongId) {
    const uint64_t ofBarrier = nextId(list);
    barrier(list, {});
    const uint64_t unused = nextId(list);
    for (const uint64_t wrong : {uint64_t{0}, unused + 1, UINT64_MAX})
        expectRefused(invalid, "no command with id", [&](Updates &chain) { chain.argument(wrong, 1, 5U); });
    expectRefused(invalid, "not the launch", [&](Updates &chain) { chain.groupSize(ofBarrier, {1, 1, 1}); });
    expectRefused(invalid, "no command has been appended", [&](Updates &chain) { chain.offset(unused, {}); });
    CHECK(zeCommandListReset(list));
    EXPECT_REFUSED(Updates().argument(id, 1, 5U).applyTo(list), INVALID_ARGUMENT, "no command with id");
}

TEST_F(MutableRefusals, OfAWrongArgumentOrShape) {
    expectRefused(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, "argIndex is 2",
                  [&](Updates &chain) { chain.argument(id, 2, 5U); });
    expectRefused(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, "argSize is 8",
                  [&](Updates &chain) { chain.argument(id, 1, uint64_t{5} << 32); });
    for (const uint32_t size : {0U, limits().maxTotalGroupSize + 1})
        expectRefused(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, "group",
                      [&](Updates &chain) { chain.groupSize(id, {size, 1, 1}); });
    expectRefused(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "pGroupCount", [&](Updates &chain) {
        chain.add(
            ze_mutable_group_count_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, nullptr, id});
    });
}

TEST_F(MutableRefusals, OfMoreLocalMemoryThanTheDeviceHas) {
    uint32_t &sum = newCell();
    const auto summing = kernelOf("sum_locals", &sum, 1U);
    CHECK(zeKernelSetArgumentValue(summing, 2, 4, nullptr));
    CHECK(zeKernelSetArgumentValue(summing, 3, 4, nullptr));
    const uint64_t local = record(summing);
    const size_t all = limits().maxSharedLocalMemory;
    expectRefused(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "local memory", [&](Updates &chain) {
        chain.argument(local, 2, all, nullptr).argument(local, 3, all, nullptr);
    });
    expectRefused(invalid, "give a size and no value", [&](Updates &chain) { chain.argument(local, 2, 5U); });
    EXPECT_EQ(sum, 3);
}

TEST_F(MutableRefusals, OfAMalformedChain) {
    expectRefused(invalid, "cyclic", [](Updates &chain) { chain.closeIntoCycle(); });
    expectRefused(invalid, "flags", [](Updates &chain) { chain.setFlags(1); });
    expectRefused(invalid, "structure of type", [&](Updates &chain) {
        chain.add(ze_mutable_graph_argument_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_GRAPH_ARGUMENT_EXP_DESC,
                                                       nullptr, id});
    });
}

TEST_F(MutableRefusals, OfWhatTheFlagsOfTheIdDoNotAllow) {
    const uint64_t narrow = record(kernelOf("fold", &newCell(), 1U), ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT);
    expectRefused(invalid, "its arguments", [&](Updates &chain) { chain.argument(narrow, 1, 5U); });
    expectRefused(invalid, "its group size", [&](Updates &chain) { chain.groupSize(narrow, {1, 1, 1}); });
    expectRefused(invalid, "its global offset", [&](Updates &chain) { chain.offset(narrow, {}); });
    EXPECT_REFUSED(switchKernel(narrow, allowed), INVALID_ARGUMENT, "its kernel");
    EXPECT_REFUSED(zeCommandListUpdateMutableCommandSignalEventExp(list, narrow, newEvent()),
                   INVALID_ARGUMENT, "its signal event");
    EXPECT_REFUSED(zeCommandListUpdateMutableCommandWaitEventsExp(list, narrow, 0, nullptr), INVALID_ARGUMENT,
                   "its wait events");
}

TEST_F(MutableRefusals, OfAKernelThatWasNotListed) {
    const auto stranger = kernelOf("fold", values.data(), 3U);
    std::array ids{id, id};
    std::array<ze_kernel_handle_t, 2> kernels{allowed, stranger};
    EXPECT_REFUSED(zeCommandListUpdateMutableCommandKernelsExp(list, 2, ids.data(), kernels.data()),
                   INVALID_KERNEL_HANDLE, "was not given");
    expectUnchanged();
}

TEST_F(MutableRefusals, OfAListThatIsNotMutableOrNotClosedAgain) {
    const auto plain = createList(Group::Compute);
    for (List each : {static_cast<List>(plain), runner, static_cast<List>(list)}) {
        ze_bool_t isMutable = 0;
        CHECK(FROM_DRIVER(zeCommandListIsMutableExp)(each, &isMutable));
        EXPECT_EQ(isMutable != 0, each == list);
    }
    EXPECT_REFUSED(Updates().argument(id, 1, 5U).applyTo(plain), INVALID_ARGUMENT, "was not created with");
    CHECK(zeCommandListClose(list));
    update(Updates().argument(id, 1, 5U));
    List recorded = list;
    EXPECT_REFUSED(zeCommandListImmediateAppendCommandListsExp(runner, 1, &recorded, nullptr, 0, nullptr),
                   INVALID_ARGUMENT, "closed again");
}

} // namespace
