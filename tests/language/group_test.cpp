// Group and sub-group operations, against a model that treats one work-item at a time.

#include "language_test.h"

#include <numeric>
#include <random>

namespace {

using Results = std::vector<int64_t>;
using Values = std::span<const int>;

int64_t sumOf(Values values) {
    return std::accumulate(values.begin(), values.end(), int64_t{0});
}

int64_t maxOf(Values values) {
    return values.empty() ? INT32_MIN : std::ranges::max(values);
}

Results modelWorkGroup(Values group, size_t item, Extent size) {
    const int64_t greatest = maxOf(group);
    return {
        sumOf(group),
        int64_t{std::ranges::min(group)} << 32,
        static_cast<uint32_t>(std::ranges::max(group, {}, [](int x) { return static_cast<uint32_t>(x); })),
        sumOf(group),
        sumOf(group.first(item + 1)),
        sumOf(group.first(item)),
        maxOf(group.first(item)),
        greatest == 99,
        std::ranges::min(group) > -99,
        group[0],
        group[((size[2] - 1) * size[1] + size[1] / 2) * size[0] + size[0] - 1],
        group[item] + 7 * greatest};
}

uint32_t ballot(Values lanes, const std::function<bool(int)> &condition) {
    uint32_t mask = 0;
    for (size_t lane = 0; lane < lanes.size(); ++lane)
        mask |= uint32_t{condition(lanes[lane])} << lane;
    return mask;
}

/// What the lanes whose value is no multiple of 3 compute among themselves.
Results modelDivergent(Values lanes, size_t lane) {
    const auto isActive = [](int x) { return x % 3 != 0; };
    if (!isActive(lanes[lane]))
        return Results(7);
    std::vector<int> active;
    std::ranges::copy_if(lanes, std::back_inserter(active), isActive);
    const Values earlier =
        Values(active).first(static_cast<size_t>(std::ranges::count_if(lanes.first(lane), isActive)));
    return {ballot(lanes, isActive),
            earlier.empty(),
            active[0],
            maxOf(active),
            std::accumulate(earlier.begin(), earlier.end(), int64_t{lanes[lane] % 3},
                            [](int64_t product, int x) { return product * (x % 3); }),
            std::ranges::min(active) > -80 || maxOf(active) <= -80,
            std::ranges::all_of(earlier, [](int x) { return x > -50; })};
}

Results modelSubGroup(Values group, size_t item, size_t width) {
    const size_t lane = item % width;
    const size_t size = std::min(width, group.size() - (item - lane));
    const Values lanes = group.subspan(item - lane, size);
    const int x = lanes[lane];
    const Values cluster = lanes.subspan(lane / 4 * 4, std::min<size_t>(4, size - lane / 4 * 4));
    Results results{static_cast<int64_t>(item / width),
                    static_cast<int64_t>(size),
                    static_cast<int64_t>((group.size() + width - 1) / width),
                    static_cast<int8_t>(sumOf(lanes)),
                    std::ranges::min(lanes.first(lane + 1)),
                    sumOf(lanes.first(lane)),
                    lanes.back(),
                    maxOf(lanes) > 80,
                    lanes[static_cast<size_t>(x + 100) % size],
                    lanes[size - 1 - lane],
                    std::accumulate(cluster.begin(), cluster.end(), 0, std::bit_xor{}),
                    (int64_t{1} << size) - (int64_t{1} << lane),
                    std::ranges::count_if(lanes.first(lane), [](int other) { return other > 0; })};
    std::ranges::copy(modelDivergent(lanes, lane), std::back_inserter(results));
    results.push_back(0);
    for (int round = 0; round < (x & 3); ++round)
        results.back() += std::ranges::count_if(lanes, [&](int other) { return round < (other & 3); });
    if (const size_t down = lane + lane % 3 % size; size == width)
        results.insert(results.end(),
                       {down < size ? lanes[down] : -lanes[down - size],
                        lane != 0 ? lanes[lane - 1] : -lanes.back(), lanes[(lane + 3) % size]});
    results.resize(24);
    return results;
}

class Groups : public LanguageTest {
protected:
    std::span<int> randomValues(size_t count) {
        std::vector<int> values(count);
        std::ranges::generate(values, [&] { return std::uniform_int_distribution(-99, 99)(random_); });
        return share(values);
    }

    static uint32_t widthOf(ze_kernel_handle_t kernel) {
        ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
        CHECK(zeKernelGetProperties(kernel, &properties));
        return properties.maxSubgroupSize;
    }

    std::array<Extent, 6> sizes() const {
        const uint32_t deepest = std::min(limits().maxTotalGroupSize / (32 * 8), 4U);
        return {{{1, 1, 1}, {5, 1, 1}, {64, 2, 1}, {7, 3, 2}, {97, 1, 1}, {32, 8, deepest}}};
    }

    void expectWorkGroupResults(ze_module_handle_t built) {
        for (const Extent &size : sizes()) {
            const size_t items = size_t{size[0]} * size[1] * size[2];
            const auto in = randomValues(3 * items);
            const auto out = share<int64_t>(12 * in.size());
            run(zello::createKernel(built, "work_group", in.data(), out.data()), size, {1, 1, 3});
            for (size_t i = 0; i < in.size(); ++i)
                ASSERT_EQ(copyOf(out.subspan(12 * i, 12)),
                          modelWorkGroup(in.subspan(i - i % items, items), i % items, size))
                    << "item " << i << " in groups of " << items;
        }
    }

    std::vector<uint32_t> subGroupSizes() const {
        const ze_device_compute_properties_t compute = limits();
        return {compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes};
    }

    void expectSubGroupResults(const std::string &name, const char *flags = "") {
        for (const Extent &size : sizes()) {
            const auto in = randomValues(size_t{size[0]} * size[1] * size[2]);
            const auto out = share<int64_t>(24 * in.size());
            const auto kernel = zello::createKernel(module(name, flags), "run", in.data(), out.data());
            run(kernel, size, {1, 1, 1});
            const uint32_t width = widthOf(kernel);
            for (size_t i = 0; i < in.size(); ++i) {
                Results results = copyOf(out.subspan(24 * i, 24));
                // Intel's compiler sets a mask's bits for lanes that the sub-group does not have.
                if (!isHost())
                    results[11] &= (int64_t{1} << results[1]) - 1;
                ASSERT_EQ(results, modelSubGroup(in, i, width))
                    << name << ", item " << i << " of " << in.size();
            }
        }
    }

private:
    std::mt19937 random_{1};
};

TEST_F(Groups, WorkGroupsReduceScanVoteAndBroadcast) {
    expectWorkGroupResults(module("groups"));
    expectWorkGroupResults(module("groups", "-nadir-one-lane"));
    expectWorkGroupResults(module("groups_unoptimized", "-ze-opt-disable"));
}

TEST_F(Groups, SubGroupsOfEachSizeExchangeValues) {
    for (const uint32_t width : subGroupSizes()) {
        const std::string name = "exchange_" + std::to_string(width);
        EXPECT_EQ(widthOf(zello::createKernel(module(name), "run")), width);
        expectSubGroupResults(name);
    }
    expectSubGroupResults("exchange_0");
    expectSubGroupResults("exchange_0", "-nadir-one-lane,-ze-opt-disable");
}

TEST_F(Groups, SubGroupsHaveTheLargestSizeUnlessAnotherIsRequired) {
    if (!isHost())
        GTEST_SKIP() << "a GPU's compiler chooses the size";
    EXPECT_THAT(subGroupSizes(), testing::ElementsAre(8, 16, 32));
    EXPECT_EQ(widthOf(zello::createKernel(module("blocks_0"), "run")), 32);
}

TEST_F(Groups, AKernelWithMoreValuesThanRegistersReportsItsSpill) {
    if (!isHost())
        GTEST_SKIP() << "a GPU has registers enough for this one";
    ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    const auto kernel = zello::createKernel(module("exchange_32"), "run", randomValues(32).data(),
                                            share<int64_t>(size_t{24} * 32).data());
    run(kernel, {32, 1, 1}, {1, 1, 1});
    CHECK(zeKernelGetProperties(kernel, &properties));
    EXPECT_GT(properties.spillMemSize, 8);
}

TEST_F(Groups, SubGroupsReadAndWriteBlocks) {
    std::vector<uint32_t> widths = subGroupSizes();
    // Intel's compiler has no blocks that are wider than two registers.
    if (!isHost())
        std::erase_if(widths,
                      [&](uint32_t width) { return width > 2 * deviceProperties().physicalEUSimdWidth; });
    widths.push_back(0);
    for (const uint32_t width : widths) {
        const std::string name = "blocks_" + std::to_string(width);
        const auto values = randomValues(128);
        const std::vector before = copyOf(values);
        const auto kernel = zello::createKernel(module(name), "run", values.data());
        run(kernel, {64, 1, 1}, {1, 1, 1});
        for (size_t i = 0; i < values.size(); ++i)
            ASSERT_EQ(values[i], before[i ^ widthOf(kernel)]) << name << ", element " << i;
    }
}

TEST_F(Groups, CopyToAndFromLocalMemory) {
    constexpr size_t count = 75;
    const auto in = randomValues(count * 8);
    for (const char *name : {"groups", "groups_unoptimized"}) {
        const auto out = share<int>(count * 4 + 1, 1000);
        run(zello::createKernel(module(name), "copy_strided", in.data(), out.data(), int{count}), {5, 2, 2},
            {1, 1, 1});
        for (size_t i = 0; i < count * 3; ++i)
            ASSERT_EQ(out[i / 3 * 4 + i % 3], in[i / 3 * 8 + i % 3]) << i;
        EXPECT_EQ(out.back(), 1000);
    }
}

} // namespace
