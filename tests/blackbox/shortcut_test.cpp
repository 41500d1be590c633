// The host's compiler and runtime take shortcuts where no program can tell. These look for one that can.

#include "device_test.h"

#include <cstring>
#include <numeric>
#include <random>

namespace {

using testing::Each;
using testing::ElementsAreArray;

class Shortcuts : public DeviceTest {
protected:
    void SetUp() override {
        if (!isHost())
            GTEST_SKIP() << "they are the host's";
    }

    template <class... Arguments>
    auto kernel(const char *name, Arguments... arguments) {
        return zello::createKernel(module("shortcuts"), name, arguments...);
    }

    std::span<uint32_t> randomBelow(uint32_t limit, size_t count) {
        const auto values = share<uint32_t>(count);
        std::ranges::generate(values, [&] { return random() % limit; });
        return values;
    }

    /// More words than the caches hold.
    size_t manyWords() const {
        const size_t bytes = zello::enumerate(zeDeviceGetCacheProperties, device).at(0).cacheSize;
        skipIf(bytes > 512 << 20, "the cache is too large");
        return (bytes / 4096 + 1) * 1024;
    }

    std::mt19937 random{1};
};

TEST_F(Shortcuts, LoseNoAtomicAddition) {
    for (const uint32_t bins : {1, 7, 1024, 5000}) {
        const auto keys = randomBelow(bins, 30'000);
        const auto narrow = share<uint32_t>(bins);
        const auto wide = share<uint64_t>(bins);
        const auto total = share<uint32_t>(1);
        run(kernel("count", narrow.data(), wide.data(), total.data(), keys.data()), keys.size());
        for (const uint32_t key : keys) {
            narrow[key] -= 3;
            wide[key] += key % 3 != 0 ? uint64_t{1} << 31 : 0;
            total[0] -= key % 3 != 0 ? key : 0;
        }
        EXPECT_THAT(narrow, Each(0)) << bins;
        EXPECT_THAT(wide, Each(0)) << bins;
        EXPECT_EQ(total[0], 0) << bins;
    }
}

TEST_F(Shortcuts, LetAWorkItemSeeItsOwnAddition) {
    const auto out = share<uint32_t>(4096);
    const auto counters = share<uint32_t>(out.size(), 2);
    run(kernel("add_then_read", out.data(), counters.data(), counters.data()), out.size());
    EXPECT_THAT(out, Each(7));
}

TEST_F(Shortcuts, HandOutRangesThatNeitherOverlapNorLeaveGaps) {
    const auto lengths = randomBelow(4, 6000);
    const auto starts = share<uint32_t>(lengths.size());
    const auto end = share<uint32_t>(1);
    run(kernel("reserve", starts.data(), end.data(), lengths.data()), lengths.size());
    std::vector<int> owners(std::reduce(lengths.begin(), lengths.end()));
    ASSERT_EQ(end[0], owners.size());
    for (size_t i = 0; i < lengths.size(); ++i)
        for (uint32_t offset = 0; offset < lengths[i]; ++offset)
            ++owners.at(starts[i] + offset);
    EXPECT_THAT(owners, Each(1));
}

TEST_F(Shortcuts, LetAGroupWaitForTheOneBeforeIt) {
    const auto turn = share<uint32_t>(1);
    run(kernel("take_turns", turn.data()), {1, 1, 1}, {2000, 1, 1});
    EXPECT_EQ(turn[0], 2000);
}

TEST_F(Shortcuts, StreamResultsAtAnyAlignment) {
    const size_t count = manyWords();
    const auto memory = allocate<uint32_t>(ZE_MEMORY_TYPE_SHARED, count + 1);
    constexpr uint32_t gap = 1000;
    for (const std::span out : {std::span(memory.get(), count), std::span(memory.get() + 1, count)}) {
        std::memset(out.data(), 0, out.size_bytes());
        run(kernel("number", out.data(), gap), count);
        size_t wrong = 0;
        const uint32_t *values = out.data();
        for (size_t i = 0; i < count; ++i)
            wrong += values[i] != (i % gap != 0 ? i : 0) ? 1 : 0;
        EXPECT_EQ(wrong, 0);
    }
}

TEST_F(Shortcuts, StreamCopiesAndFillsAtAnyAlignment) {
    const size_t bytes = 4 * manyWords() + 24;
    const auto from = allocate<char>(ZE_MEMORY_TYPE_SHARED, bytes + 16);
    const auto to = allocate<char>(ZE_MEMORY_TYPE_SHARED, bytes + 16);
    constexpr std::string_view pattern = "abcdefgh";
    CHECK(zeCommandListAppendMemoryFill(direct, &from[3], pattern.data(), pattern.size(), bytes, nullptr, 0,
                                        nullptr));
    CHECK(zeCommandListAppendMemoryCopy(direct, &to[9], &from[3], bytes, nullptr, 0, nullptr));
    for (const char *start : {&from[3], &to[9]}) {
        EXPECT_EQ(std::string_view(start, pattern.size()), pattern);
        EXPECT_EQ(std::memcmp(start, start + pattern.size(), bytes - pattern.size()), 0);
        EXPECT_EQ(start[-1], 0);
        EXPECT_EQ(start[bytes], 0);
    }
}

TEST_F(Shortcuts, ReadNoPageThatOnlyInactiveLanesPointTo) {
    size_t page = 0;
    CHECK(zeVirtualMemQueryPageSize(context, device, 1, &page));
    void *range = nullptr;
    CHECK(zeVirtualMemReserve(context, nullptr, 3 * page, &range));
    ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page};
    ze_physical_mem_handle_t physical = nullptr;
    CHECK(zePhysicalMemCreate(context, device, &desc, &physical));
    const std::span in(static_cast<uint32_t *>(range) + page / 4, page / 4);
    CHECK(zeVirtualMemMap(context, in.data(), page, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    std::iota(in.begin(), in.end(), 1);
    for (int round = 0; round < 300; ++round) {
        const int stride = static_cast<int>(random() % 61) - 30;
        const int first = static_cast<int>(random() % 32);
        const int end = first + 1 + static_cast<int>(random() % 32);
        // The active lanes end at one of the page's two edges.
        const int reach = (end - first - 1) * stride;
        const uint32_t *start =
            round % 2 == 0 ? in.data() - std::min(reach, 0) : &in.back() - std::max(reach, 0);
        const auto out = share<uint32_t>(64);
        run(kernel("column", out.data(), start, stride, first, end), {64, 1, 1}, {1, 1, 1});
        for (int i = 0; i < 64; ++i)
            ASSERT_EQ(out[i], i >= first && i < end ? start[ptrdiff_t{i - first} * stride] : 0) << round;
    }
    CHECK(zeVirtualMemUnmap(context, in.data(), page));
    CHECK(zePhysicalMemDestroy(context, physical));
    CHECK(zeVirtualMemFree(context, range, 3 * page));
}

// It has more sizes than get code of their own.
TEST_F(Shortcuts, FoldGroupsOfEverySize) {
    const auto in = randomBelow(1000, 6 * size_t{256});
    const auto sums = share<uint32_t>(6);
    const auto fold = kernel("fold", sums.data(), in.data());
    CHECK(zeKernelSetArgumentValue(fold, 2, sizeof(uint32_t) * 2 * 256, nullptr));
    for (const uint32_t size : {256, 48, 100, 8, 3, 1, 2, 17, 64, 255}) {
        CHECK(zeKernelSetArgumentValue(fold, 3, sizeof size, &size));
        run(fold, {size, 2, 1}, {3, 1, 1});
        std::vector<uint32_t> expected(sums.size());
        for (size_t i = 0; i < sums.size() * size; ++i)
            expected[i / size] += in[i];
        EXPECT_THAT(sums, ElementsAreArray(expected)) << size;
    }
}

} // namespace
