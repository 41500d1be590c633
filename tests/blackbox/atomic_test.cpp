#include "device_test.h"

#include <numeric>
#include <random>

namespace {

using zello::createKernel;

class Atomics : public DeviceTest {
protected:
    static constexpr uint32_t groupSize = 50;
    const uint32_t groups = isHost() ? 2000 : 20;
    const size_t items = size_t{groupSize} * groups;

    template <class... Arguments>
    void launch(const char *name, Arguments... arguments) {
        run(createKernel(module("atomics"), name, arguments...), {groupSize, 1, 1}, {groups, 1, 1});
    }

    static bool countsFromZero(std::span<int> tickets) {
        std::ranges::sort(tickets);
        return std::ranges::all_of(tickets, [next = 0](int ticket) mutable { return ticket == next++; });
    }
};

TEST_F(Atomics, LoseNoUpdate) {
    std::mt19937 random(1);
    const auto in = share<int>(items);
    std::ranges::generate(in, [&] { return std::uniform_int_distribution(-5000, 9000)(random); });
    const auto cells = share<int>({0, 0, 0, 0, 0, 0, 0, -1});
    const auto wide = share<int64_t>(1);
    launch("global_atomics", cells.data(), wide.data(), in.data());

    const int sum = std::reduce(in.begin(), in.end());
    EXPECT_THAT(copyOf(cells),
                testing::ElementsAre(sum, -sum, std::ranges::min(in), std::ranges::max(in),
                                     std::reduce(in.begin(), in.end(), 0, std::bit_xor()),
                                     std::ranges::count_if(in, [](int value) { return value % 3 == 0; }),
                                     0xFFFF, ~0xFFFF));
    EXPECT_EQ(wide[0], int64_t{sum} << 20);
}

TEST_F(Atomics, ReturnEachOldValueOnce) {
    const auto out = share<int>(items);
    launch("tickets", share<int>(1).data(), out.data());
    EXPECT_TRUE(countsFromZero(out));
}

TEST_F(Atomics, CountWithinAGroupInLocalMemory) {
    const auto out = share<int>(items);
    launch("local_tickets", out.data());
    for (size_t first = 0; first < items; first += groupSize)
        ASSERT_TRUE(countsFromZero(out.subspan(first, groupSize))) << first;
}

TEST_F(Atomics, LetACompareAndExchangeLoopFinish) {
    const auto total = share<int>(1);
    launch("compare_exchange", total.data());
    EXPECT_EQ(total[0], 3 * items);
}

TEST_F(Atomics, GiveEachCellOneWinner) {
    const auto cells = share<int>(items / 4);
    const auto found = share<int>(items, -1);
    launch("claim", cells.data(), found.data());
    for (int i = 0; i < std::ssize(found); ++i) {
        const int winner = cells[i / 4];
        ASSERT_TRUE(winner / 4 == i / 4 && winner % 4 != 0) << i;
        ASSERT_TRUE(found[i] == (i == winner ? 0 : winner) || (i % 4 == 0 && found[i] == 0)) << i;
    }
}

TEST_F(Atomics, WorkOnFloats) {
    const auto cells = share<float>(2);
    launch("float_atomics", cells.data());
    EXPECT_THAT(copyOf(cells), testing::ElementsAre(3.5 * items, 7));
}

} // namespace
