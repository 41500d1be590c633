// Updates of the launches in a mutable command list.

#include "mutable_test.h"

#include <random>

namespace {

using testing::Each;
using testing::ElementsAre;

using MutableLaunch = MutableTest;

TEST_F(MutableLaunch, TakesNewArgumentsOfEveryKind) {
    struct Reference {
        uint32_t *address;
        uint32_t amount;
    };
    using Vector = std::array<uint32_t, 4>;
    const auto first = share<uint64_t>(6);
    const auto second = share<uint64_t>(6);
    const uint64_t id = record(kernelOf("echo", first.data(), uint8_t{1}, uint16_t{2}, uint64_t{3},
                                        Vector{0, 0, 0, 4}, Reference{&newCell(2), 3}, &newCell(6)));
    execute();
    update(Updates()
               .argument(id, 0, second.data())
               .argument(id, 1, uint8_t{201})
               .argument(id, 2, uint16_t{60'000})
               .argument(id, 3, uint64_t{1} << 40)
               .argument(id, 4, Vector{0, 0, 0, 44})
               .argument(id, 5, Reference{&newCell(50), 5})
               .argument(id, 6, sizeof(void *), nullptr));
    execute();
    EXPECT_THAT(copyOf(first), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT(copyOf(second), ElementsAre(201, 60'000, uint64_t{1} << 40, 44, 55, 0));
}

TEST_F(MutableLaunch, TakesNewSizesOfLocalMemoryAlsoInALongList) {
    const auto sums = share<uint32_t>(20);
    std::vector<uint64_t> ids;
    for (uint32_t &sum : sums) {
        const auto kernel = kernelOf("sum_locals", &sum, 1U);
        CHECK(zeKernelSetArgumentValue(kernel, 2, 4, nullptr));
        CHECK(zeKernelSetArgumentValue(kernel, 3, 4, nullptr));
        ids.push_back(record(kernel));
    }
    execute();
    execute();
    for (const uint32_t count : {700U, 3U, 2100U}) {
        const size_t bytes = count * sizeof(uint32_t);
        update(Updates()
                   .argument(ids[7], 1, count)
                   .argument(ids[7], 2, bytes, nullptr)
                   .argument(ids[7], 3, bytes, nullptr));
        execute();
        EXPECT_THAT(copyOf(sums.subspan(6, 3)), ElementsAre(3, 3 * count, 3));
    }
}

TEST_F(MutableLaunch, TakesANewShapeInThreeDimensions) {
    constexpr size_t wordsPerItem = 16;
    const auto out = share<uint32_t>(wordsPerItem * 6 * 6 * 4);
    const uint64_t id = record(zello::createKernel(module("basic"), "positions", out.data()));
    execute();
    update(Updates().groupSize(id, {2, 3, 2}).groupCount(id, {3, 2, 2}).offset(id, {10, 20, 30}));
    execute();
    // The last work-item's global id, local id, group id, and group size.
    EXPECT_THAT(copyOf(out.last(wordsPerItem).first(12)), ElementsAre(15, 25, 33, 1, 2, 1, 2, 1, 1, 2, 3, 2));
}

TEST_F(MutableLaunch, IsIndependentOfItsKernelAndOfOtherLaunches) {
    const auto values = share<uint32_t>(3);
    auto kernel = kernelOf("fold", values.data(), 1U);
    const uint64_t first = record(kernel);
    const uint64_t second = record(kernel);
    update(Updates().argument(second, 0, &values[1]).argument(second, 1, 2U));
    run(kernel, 1);
    EXPECT_THAT(copyOf(values), ElementsAre(1, 0, 0));

    const uint32_t other = 9;
    CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof other, &other));
    destroy(kernel);
    update(Updates().argument(first, 0, &values[2]));
    execute();
    EXPECT_THAT(copyOf(values), ElementsAre(1, 2, 1));
}

TEST_F(MutableLaunch, SwitchesToAKernelWithOtherParametersAndBack) {
    uint32_t &value = newCell();
    const auto fold = kernelOf("fold", &value, 1U);
    const auto foldFrom = kernelOf("fold_from");
    const uint64_t id = nextIdWith({foldFrom});
    launch(list, fold);
    execute();
    CHECK(switchKernel(id, foldFrom));
    update(Updates().argument(id, 0, &value).argument(id, 1, 2U));
    EXPECT_REFUSED(zeCommandListClose(list), INVALID_ARGUMENT, "argument 2 of kernel");
    update(Updates().argument(id, 2, &newCell(100)));
    execute();
    EXPECT_EQ(value, 33 + 2 + 100);
    CHECK(switchKernel(id, fold));
    update(Updates().argument(id, 0, &value).argument(id, 1, 5U));
    execute();
    EXPECT_EQ(value, folded(135, 5));
}

TEST_F(MutableLaunch, KeepsItsGroupCountInMemoryIfItIsIndirect) {
    const auto values = share<uint32_t>(4);
    ze_group_count_t &groups = share<ze_group_count_t>(1, {1, 1, 1})[0];
    const uint64_t id = nextId(list);
    CHECK(zeCommandListAppendLaunchKernelIndirect(list, kernelOf("fold", values.data(), 1U), &groups, nullptr,
                                                  0, nullptr));
    EXPECT_REFUSED(Updates().groupCount(id, {2, 1, 1}).applyTo(list), INVALID_ARGUMENT, "indirect");
    update(Updates().argument(id, 1, 7U));
    groups.groupCountX = 3;
    execute();
    EXPECT_THAT(copyOf(values), ElementsAre(7, 7, 7, 0));
}

TEST_F(MutableLaunch, NeedsNoMoreTheMemoryThatItNoLongerNames) {
    auto old = allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 1 << 20);
    const uint64_t id = record(kernelOf("fold", old.get(), 1U));
    execute();
    old.reset();
    uint32_t &value = newCell();
    update(Updates().argument(id, 0, &value));
    execute();
    EXPECT_EQ(value, 1);
}

/// From its second run on, a GPU replays an encoding of such a list, which an update changes in place.
class MutableLongList : public MutableTest {
protected:
    void recordLaunches(size_t count) {
        const auto kernel = kernelOf("fold", &value, 1U);
        amounts.assign(count, 1);
        while (ids.size() < count)
            ids.push_back(record(kernel));
    }

    void setAmount(size_t index, uint32_t amount) {
        update(Updates().argument(ids.at(index), 1, amounts.at(index) = amount));
    }

    void expectAnotherRun() {
        for (const uint32_t amount : amounts)
            expected = folded(expected, amount);
    }

    uint32_t &value = newCell();
    uint32_t expected = 0;
    std::vector<uint64_t> ids;
    std::vector<uint32_t> amounts;
};

TEST_F(MutableLongList, IsUpdatedForEveryQueueThatHasRunIt) {
    recordLaunches(40);
    const std::array runners{runner, newList(), newList()};
    for (uint32_t round = 0; round < 7; ++round) {
        // The third queue misses some of the updates.
        for (List each : std::span(runners).first(round % 3 == 0 ? 3 : 2)) {
            runner = each;
            for (int repeat = 0; repeat < 2; ++repeat) {
                execute();
                expectAnotherRun();
                ASSERT_EQ(value, expected) << "round " << round;
            }
        }
        setAmount(size_t{round} * 13 % ids.size(), round + 2);
    }
}

TEST_F(MutableLongList, LeavesARunThatIsHeldBackAsItWas) {
    recordLaunches(40);
    ze_event_handle_t gate = newEvent();
    for (uint32_t round = 0; round < 6; ++round) {
        if (round == 3)
            barrier(runner, {.waits = {gate}});
        start();
        expectAnotherRun();
        setAmount(39 - round, round + 2);
    }
    CHECK(zeEventHostSignal(gate));
    finish(runner);
    EXPECT_EQ(value, expected);
}

TEST_F(MutableLongList, LeavesARunThatIsOnTheDeviceAsItWas) {
    recordLaunches(40);
    for (int repeat = 0; repeat < 2; ++repeat) {
        execute();
        expectAnotherRun();
    }
    auto running = occupy(runner);
    for (uint32_t round = 0; round < 3; ++round) {
        start();
        expectAnotherRun();
        setAmount(20, round + 2);
    }
    running.reset();
    finish(runner);
    EXPECT_EQ(value, expected);
}

TEST_F(MutableLongList, TakesAChainOfThousandsOfDescriptorsOfWhichTheLastWins) {
    recordLaunches(300);
    for (uint32_t round = 0; round < 3; ++round) {
        Updates chain;
        for (uint32_t i = 0; i < 5000; ++i)
            chain.argument(ids[i % ids.size()], 1, amounts[i % ids.size()] = i + round);
        update(chain);
        execute();
        expectAnotherRun();
        ASSERT_EQ(value, expected);
    }
}

class MutableRandom : public MutableTest, public testing::WithParamInterface<uint32_t> {
protected:
    static constexpr size_t rowLength = 64;
    static constexpr uint32_t rows = 3;

    struct Launch {
        uint64_t id = 0;
        bool readsAnotherRow = false;
        uint32_t row = 0, amount = 1, size = 1, count = 1, offset = 0;
    };

    uint32_t pick(size_t choices) { return static_cast<uint32_t>(random() % choices); }
    uint32_t *rowAt(uint32_t row) const { return &values[row % rows * rowLength]; }

    void setArguments(Updates &chain, const Launch &launch) const {
        chain.argument(launch.id, 0, rowAt(launch.row)).argument(launch.id, 1, launch.amount);
        if (launch.readsAnotherRow)
            chain.argument(launch.id, 2, rowAt(launch.row + 1));
    }

    void changeAtRandom(Launch &launch) {
        Updates chain;
        switch (pick(7)) {
        case 0:
            chain.argument(launch.id, 1, launch.amount = pick(1000));
            break;
        case 1:
            launch.row = pick(rows);
            setArguments(chain, launch);
            break;
        case 2:
            chain.groupSize(launch.id, {launch.size = pick(2) != 0 ? 1 : 5, 1, 1});
            break;
        case 3:
            chain.groupCount(launch.id, {launch.count = pick(5), 1, 1});
            break;
        case 4:
            chain.offset(launch.id, {launch.offset = pick(2) * pick(40), 0, 0});
            break;
        case 5:
            launch.readsAnotherRow = !launch.readsAnotherRow;
            CHECK(switchKernel(launch.id, launch.readsAnotherRow ? foldFrom : fold));
            launch.offset = 0; // It is the new kernel's.
            setArguments(chain, launch);
            break;
        default:
            CHECK(zeCommandListUpdateMutableCommandSignalEventExp(list, launch.id,
                                                                  pick(2) != 0 ? signal : nullptr));
        }
        update(chain);
    }

    void runOnModel(const Launch &launch) {
        for (uint32_t item = 0; item < launch.size * launch.count; ++item) {
            const uint32_t column = launch.offset + item;
            uint32_t &value = model[launch.row * rowLength + column];
            value = launch.readsAnotherRow
                        ? value * 33 + launch.amount + model[(launch.row + 1) % rows * rowLength + column]
                        : folded(value, launch.amount) + item % launch.size;
        }
    }

    std::mt19937 random{GetParam()};
    std::vector<uint32_t> model = std::vector<uint32_t>(rows * rowLength);
    const std::span<uint32_t> values = share(model);
    const Owned<ze_kernel_handle_t> fold = kernelOf("fold", values.data(), 1U);
    const Owned<ze_kernel_handle_t> foldFrom = kernelOf("fold_from");
    ze_event_handle_t signal =
        newEvent(GetParam() % 2 != 0 ? EventKind::Regular : EventKind::CounterBased, GetParam() % 4 < 2);
};

TEST_P(MutableRandom, UpdatesAgreeWithAModel) {
    std::vector<Launch> launches(30 + pick(40));
    for (Launch &each : launches) {
        each.id = nextIdWith({foldFrom});
        launch(list, fold);
    }
    const std::array runners{runner, newList()};
    for (int round = 0; round < 25; ++round) {
        runner = runners.at(pick(runners.size()));
        for (uint32_t runs = 1 + pick(2); runs != 0; --runs) {
            for (uint32_t changes = pick(4); changes != 0; --changes)
                changeAtRandom(launches[pick(launches.size())]);
            start();
            for (const Launch &each : launches)
                runOnModel(each);
        }
        finish(runner);
        ASSERT_EQ(copyOf(values), model) << "round " << round;
    }
}

INSTANTIATE_TEST_SUITE_P(, MutableRandom, testing::Range(1U, 5U));

} // namespace
