#include "device_test.h"

#include <numeric>

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;
using zello::createKernel;

class Kernel : public DeviceTest {
protected:
    ze_module_handle_t basic = module("basic");
};

TEST_F(Kernel, TakesScalarsOfEverySizeAndANullPointer) {
    const auto out = share<double>(8);
    const auto kernel = createKernel(basic, "scalars", out.data(), int8_t{-1}, int16_t{-300}, 70000,
                                     int64_t{1} << 40, 0.5F, 1e100, std::array{1.0F, 2.0F, 3.0F, 4.0F});
    CHECK(zeKernelSetArgumentValue(kernel, 8, sizeof(void *), nullptr));
    run(kernel, 1);
    EXPECT_THAT(copyOf(out), ElementsAre(-1, -300, 70000, 0x1p40, 0.5, 1e100, 4, 1));

    // SYCL passes a 64-bit 0 as it does a null pointer.
    CHECK(zeKernelSetArgumentValue(kernel, 4, sizeof(int64_t), nullptr));
    run(kernel, 1);
    EXPECT_EQ(out[3], 0);

    // Only where it has one meaning may a 64-bit integer be given in 32 bits.
    const int32_t positive = INT32_MAX;
    const int32_t negative = -1;
    CHECK(zeKernelSetArgumentValue(kernel, 4, sizeof positive, &positive));
    EXPECT_REFUSED(zeKernelSetArgumentValue(kernel, 4, sizeof negative, &negative),
                   INVALID_KERNEL_ARGUMENT_SIZE, "has 8 bytes");
    EXPECT_REFUSED(zeKernelSetArgumentValue(kernel, 6, sizeof positive, &positive),
                   INVALID_KERNEL_ARGUMENT_SIZE, "has 8 bytes");
    run(kernel, 1);
    EXPECT_EQ(out[3], INT32_MAX);

    // An integer may be given in more bits than it has, if its value fits.
    const auto setWide = [&](uint32_t index, int64_t value) {
        return zeKernelSetArgumentValue(kernel, index, sizeof value, &value);
    };
    CHECK(setWide(1, -128));
    CHECK(setWide(2, 1000));
    CHECK(setWide(3, UINT32_MAX));
    EXPECT_REFUSED(setWide(1, 256), INVALID_KERNEL_ARGUMENT_SIZE, "has 1 bytes");
    EXPECT_REFUSED(setWide(3, int64_t{INT32_MIN} - 1), INVALID_KERNEL_ARGUMENT_SIZE, "has 4 bytes");
    EXPECT_REFUSED(setWide(5, 0), INVALID_KERNEL_ARGUMENT_SIZE, "has 4 bytes");
    run(kernel, 1);
    EXPECT_THAT(out.first(3), testing::ElementsAre(-128, 1000, -1));
}

TEST_F(Kernel, GivesEachWorkItemItsOwnCopyOfAStructure) {
    struct Settings {
        char tag;
        double scale;
        std::array<int, 5> table;
        int *out;
    };
    const auto out = share<int>(80);
    run(createKernel(basic, "structure", Settings{3, 2, {10, 20, 30, 40, 50}, out.data()}), out.size());
    for (size_t i = 0; i < out.size(); ++i)
        EXPECT_EQ(out[i], i % 5 == 0 || i % 5 == 4 ? 126 : 120) << i;
}

TEST_F(Kernel, KeepsLocalArgumentsAndLocalVariablesApart) {
    for (const uint32_t size : {3U, 17U, 64U}) {
        const auto values = share<int>(size_t{size} * 50);
        std::iota(values.begin(), values.end(), 0);
        const auto kernel = createKernel(basic, "local_arguments", values.data());
        CHECK(zeKernelSetArgumentValue(kernel, 1, size * sizeof(int), nullptr));
        CHECK(zeKernelSetArgumentValue(kernel, 2, 3, nullptr));
        CHECK(zeKernelSetArgumentValue(kernel, 3, size * sizeof(int), nullptr));
        run(kernel, {size, 1, 1}, {50, 1, 1});
        for (size_t i = 0; i < values.size(); ++i)
            ASSERT_EQ(values[i], i / size * size + (i + 1) % size) << i << " in groups of " << size;
    }
}

TEST_F(Kernel, RunsEachWorkItemOnceInAnyShape) {
    constexpr Extent count{3, 2, 4};
    for (const Extent size : {Extent{1, 1, 1}, Extent{7, 1, 1}, Extent{33, 3, 1}, Extent{16, 2, 2},
                              Extent{3, 5, 7}, Extent{1, 1, 19}, Extent{limits().maxTotalGroupSize, 1, 1}}) {
        const Extent global{size[0] * count[0], size[1] * count[1], size[2] * count[2]};
        const uint32_t items = global[0] * global[1] * global[2];
        const auto out = share<std::array<uint32_t, 16>>(items + 64);
        run(createKernel(basic, "positions", out.data()), size, count);
        for (uint32_t item = 0; item < items; ++item) {
            const Extent id{item % global[0], item / global[0] % global[1], item / global[0] / global[1]};
            std::array<uint32_t, 16> expected{};
            for (size_t d = 0; d < 3; ++d) {
                expected[d] = id[d];
                expected[3 + d] = id[d] % size[d];
                expected[6 + d] = id[d] / size[d];
                expected[9 + d] = size[d];
                expected[12 + d] = global[d] + count[d];
            }
            expected[15] = (expected[5] * size[1] + expected[4]) * size[0] + expected[3] + 1;
            ASSERT_EQ(out[item], expected);
        }
        EXPECT_THAT(copyOf(out.subspan(items)), Each(Each(0)));
    }
}

TEST_F(Kernel, DoesNothingInNoGroups) {
    const auto values = share<int>(1);
    run(createKernel(basic, "add", values.data(), 1), {1, 1, 1}, {1, 0, 1});
    EXPECT_EQ(values[0], 0);
}

TEST_F(Kernel, ReportsAndKeepsToItsRequiredGroupSize) {
    const auto out = share<int>(12);
    const auto kernel = createKernel(basic, "fixed_size", out.data());
    ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    CHECK(zeKernelGetProperties(kernel, &properties));
    EXPECT_EQ(properties.numKernelArgs, 1);
    EXPECT_THAT(
        (Extent{properties.requiredGroupSizeX, properties.requiredGroupSizeY, properties.requiredGroupSizeZ}),
        ElementsAre(6, 2, 1));
    EXPECT_REFUSED(zeKernelSetGroupSize(kernel, 12, 1, 1), INVALID_GROUP_SIZE_DIMENSION,
                   "requires 6 x 2 x 1");
    run(kernel, {6, 2, 1}, {1, 1, 1});
    EXPECT_THAT(copyOf(out), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST_F(Kernel, SuggestsValidGroupSizesThatDivideTheRange) {
    const auto kernel = createKernel(basic, "add");
    for (const Extent global :
         {Extent{1, 1, 1}, Extent{7919, 1, 1}, Extent{1000, 1000, 9}, Extent{UINT32_MAX, 2, 1}}) {
        uint32_t x = 0;
        uint32_t y = 0;
        uint32_t z = 0;
        CHECK(zeKernelSuggestGroupSize(kernel, global[0], global[1], global[2], &x, &y, &z));
        CHECK(zeKernelSetGroupSize(kernel, x, y, z));
        EXPECT_THAT((Extent{global[0] % x, global[1] % y, global[2] % z}), Each(0));
    }
}

TEST_F(Kernel, SuggestsGroupSizesThatKeepEveryDimensionWithinItsLimits) {
    const auto kernel = createKernel(basic, "add");
    const ze_device_compute_properties_t most = limits();
    // On NVIDIA's GPUs each of these fits only if y or z gets a share of the group, or more than is usual.
    for (const Extent global :
         {Extent{1024, 1 << 20, 1}, Extent{256, 1, 1 << 21}, Extent{64, 1 << 18, 1 << 18},
          Extent{32, 509 * 65521, 1}, Extent{96, 7 * 65521, 3 * 65521}, Extent{1, 1, 4096}}) {
        SCOPED_TRACE(testing::PrintToString(global));
        uint32_t x = 0;
        uint32_t y = 0;
        uint32_t z = 0;
        CHECK(zeKernelSuggestGroupSize(kernel, global[0], global[1], global[2], &x, &y, &z));
        CHECK(zeKernelSetGroupSize(kernel, x, y, z));
        EXPECT_THAT((Extent{global[0] % x, global[1] % y, global[2] % z}), Each(0));
        EXPECT_LE(global[0] / x, most.maxGroupCountX);
        EXPECT_LE(global[1] / y, most.maxGroupCountY);
        EXPECT_LE(global[2] / z, most.maxGroupCountZ);
    }
}

TEST_F(Kernel, HasRoomForLargePrivateArrays) {
    const auto out = share<uint32_t>(512);
    run(createKernel(basic, "large_private_array", out.data(), 7), out.size());
    for (size_t i = 0; i < out.size(); ++i)
        ASSERT_EQ(out[i], 2 * i);
}

TEST_F(Kernel, SurvivesDivisionsThatWouldTrap) {
    const auto a = share<int>({7, -7, INT32_MAX, INT32_MIN, 5, INT32_MIN});
    const auto b = share<int>({-2, -1, 3, 7, 0, -1});
    const auto out = share<int>(12);
    run(createKernel(basic, "divide", out.data(), a.data(), b.data()), a.size());
    EXPECT_THAT(copyOf(out.first(8)),
                ElementsAreArray({-3, 1, 7, 0, INT32_MAX / 3, 1, INT32_MIN / 7, INT32_MIN % 7}));
}

TEST_F(Kernel, SharesGlobalVariablesWithinAModuleOnly) {
    const auto out = share<int>(1);
    run(createKernel(basic, "variables", out.data(), 4), 1);
    EXPECT_EQ(out[0], 51);
    run(createKernel(basic, "variables", out.data(), 0), 1);
    EXPECT_EQ(out[0], 43);
    run(createKernel(createModule("basic"), "variables", out.data(), 0), 1);
    EXPECT_EQ(out[0], 42);
}

TEST_F(Kernel, RefusesBadArgumentsAndShapesAndThenRuns) {
    const auto values = share<int>(1);
    const auto kernel = createKernel(basic, "add", values.data());
    const int amount = 5;
    const ze_group_count_t one{1, 1, 1};
    EXPECT_REFUSED(zeCommandListAppendLaunchKernel(direct, kernel, &one, nullptr, 0, nullptr),
                   INVALID_ARGUMENT, "argument 1 of kernel \"add\" has not been set");
    EXPECT_REFUSED(zeKernelSetArgumentValue(kernel, 2, sizeof amount, &amount), INVALID_KERNEL_ARGUMENT_INDEX,
                   "has 2 arguments");
    EXPECT_REFUSED(zeKernelSetArgumentValue(kernel, 1, 2, &amount), INVALID_KERNEL_ARGUMENT_SIZE,
                   "has 4 bytes");
    EXPECT_REFUSED(zeKernelSetGroupSize(kernel, 0, 1, 1), INVALID_GROUP_SIZE_DIMENSION, "0 x 1 x 1");
    EXPECT_REFUSED(zeKernelSetGroupSize(kernel, limits().maxTotalGroupSize, 2, 1),
                   INVALID_GROUP_SIZE_DIMENSION, "at most");
    EXPECT_REFUSED(zeKernelSetGroupSize(kernel, 1 << 16, 1 << 16, 1), INVALID_GROUP_SIZE_DIMENSION, "65536");

    CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof amount, &amount));
    const ze_group_count_t endless{UINT32_MAX, UINT32_MAX, UINT32_MAX};
    EXPECT_REFUSED(zeCommandListAppendLaunchKernel(direct, kernel, &endless, nullptr, 0, nullptr),
                   INVALID_ARGUMENT, "group count");
    if (ordinal(Group::CopyOnly) != ordinal(Group::Compute)) {
        EXPECT_REFUSED(
            zeCommandListAppendLaunchKernel(createList(Group::CopyOnly), kernel, &one, nullptr, 0, nullptr),
            INVALID_COMMAND_LIST_TYPE, "only copies");
    }
    run(kernel, 1);
    EXPECT_EQ(values[0], 5);
}

TEST_F(Kernel, RefusesMoreLocalMemoryThanTheDeviceHas) {
    const uint32_t limit = limits().maxSharedLocalMemory;
    const auto kernel = createKernel(basic, "local_arguments", share<int>(1).data());
    EXPECT_REFUSED(zeKernelSetArgumentValue(kernel, 1, SIZE_MAX, nullptr), INVALID_KERNEL_ARGUMENT_SIZE,
                   "local memory");
    for (const uint32_t index : {1, 2, 3})
        CHECK(zeKernelSetArgumentValue(kernel, index, limit / 3, nullptr));
    const ze_group_count_t one{1, 1, 1};
    EXPECT_REFUSED(zeCommandListAppendLaunchKernel(direct, kernel, &one, nullptr, 0, nullptr),
                   OUT_OF_DEVICE_MEMORY, std::to_string(limit));
}

} // namespace
