#include "device_test.h"

#include <numeric>
#include <thread>

namespace {

constexpr ze_device_mem_alloc_desc_t onDevice{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
constexpr ze_host_mem_alloc_desc_t onHost{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};

using Memory = DeviceTest;

TEST_F(Memory, KnowsTheKindAndRangeOfAnInnerPointer) {
    for (const auto type : {ZE_MEMORY_TYPE_HOST, ZE_MEMORY_TYPE_DEVICE, ZE_MEMORY_TYPE_SHARED}) {
        const auto buffer = allocate<char>(type, 1000);
        ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
        ze_device_handle_t owner = nullptr;
        CHECK(zeMemGetAllocProperties(context, buffer.get() + 999, &properties, &owner));
        EXPECT_EQ(properties.type, type);
        EXPECT_EQ(owner, type == ZE_MEMORY_TYPE_HOST ? nullptr : device);
        void *base = nullptr;
        size_t size = 0;
        CHECK(zeMemGetAddressRange(context, buffer.get() + 500, &base, &size));
        EXPECT_EQ(base, buffer.get());
        EXPECT_EQ(size, 1000);
    }
    ze_memory_allocation_properties_t properties{.type = ZE_MEMORY_TYPE_HOST};
    CHECK(zeMemGetAllocProperties(context, &properties, &properties, nullptr));
    EXPECT_EQ(properties.type, ZE_MEMORY_TYPE_UNKNOWN);
}

TEST_F(Memory, IsAlignedAsAsked) {
    for (size_t alignment = 1; alignment <= 4 << 20; alignment *= 4) {
        void *memory = nullptr;
        CHECK(zeMemAllocDevice(context, &onDevice, 24, alignment, device, &memory));
        EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % alignment, 0);
        CHECK(zeMemFree(context, memory));
    }
}

TEST_F(Memory, ShowsNothingOfWhatWasFreed) {
    if (!isHost())
        GTEST_SKIP() << "a GPU's pools hand a process its own memory again, as it is";
    for (int round = 0; round < 8; ++round) {
        const auto buffer = allocate<uint8_t>(ZE_MEMORY_TYPE_HOST, 5000);
        const std::span bytes(buffer.get(), 5000);
        ASSERT_THAT(copyOf(bytes), testing::Each(0));
        std::ranges::fill(bytes, 0xAB);
    }
}

TEST_F(Memory, GivesThousandsOfSmallAllocationsCleanPagesOfTheirOwn) {
    skipIf(!isHost(), "a GPU's pools hand a process its own memory again, as it is");
    for (int round = 0; round < 2; ++round) {
        std::vector<zello::Buffer<int>> live;
        for (int number = 1; number <= 3000; ++number) {
            live.push_back(allocate<int>(ZE_MEMORY_TYPE_HOST, 64));
            ASSERT_EQ(std::exchange(live.back()[63], number), 0);
        }
        for (int number = 1; const auto &buffer : live)
            ASSERT_EQ(buffer[63], number++);
    }
}

TEST_F(Memory, TakesOrdinalOneForSharedMemory) {
    ze_device_mem_alloc_desc_t desc{.stype = onDevice.stype, .ordinal = 99};
    void *memory = nullptr;
    EXPECT_REFUSED(zeMemAllocShared(context, &desc, &onHost, 8, 0, device, &memory), INVALID_ARGUMENT,
                   "ordinal is 99");
    desc.ordinal = 1;
    CHECK(zeMemAllocShared(context, &desc, &onHost, 8, 0, device, &memory));
    CHECK(zeMemFree(context, memory));
}

TEST_F(Memory, KeepsTheAtomicAttributesOfAllocationsAndOfPlainMemory) {
    std::array<int, 2> plain{};
    for (int *memory : {share<int>(2).data(), plain.data()}) {
        ze_memory_atomic_attr_exp_flags_t atomics = 99;
        CHECK(zeMemGetAtomicAccessAttributeExp(context, device, memory, 8, &atomics));
        EXPECT_EQ(atomics, 0);
        CHECK(zeMemSetAtomicAccessAttributeExp(context, device, memory, 8,
                                               ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_DEVICE_ATOMICS));
        CHECK(zeMemGetAtomicAccessAttributeExp(context, device, memory, 8, &atomics));
        EXPECT_EQ(atomics, ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_DEVICE_ATOMICS);
    }
}

TEST_F(Memory, TakesAnyAlignmentForTheNextPowerOfTwo) {
    for (const size_t alignment : {12, 4103, 100'000}) {
        std::array<void *, 3> all{};
        CHECK(zeMemAllocHost(context, &onHost, 8, alignment, all.data()));
        CHECK(zeMemAllocDevice(context, &onDevice, 8, alignment, device, &all[1]));
        CHECK(zeMemAllocShared(context, &onDevice, &onHost, 8, alignment, device, &all[2]));
        for (void *memory : all) {
            EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % std::bit_ceil(alignment), 0);
            CHECK(zeMemFree(context, memory));
        }
    }
}

TEST_F(Memory, RefusesImpossibleRequestsAndThenAllocates) {
    void *memory = nullptr;
    const ze_device_mem_alloc_desc_t noSuchMemory{.stype = onDevice.stype, .ordinal = 99};
    EXPECT_REFUSED(zeMemAllocHost(context, &onHost, 0, 0, &memory), UNSUPPORTED_SIZE, "size is 0");
    EXPECT_REFUSED(zeMemAllocHost(context, &onHost, SIZE_MAX, 0, &memory), UNSUPPORTED_SIZE,
                   "maxMemAllocSize");
    EXPECT_REFUSED(
        zeMemAllocDevice(context, &onDevice, deviceProperties().maxMemAllocSize + 1, 0, device, &memory),
        UNSUPPORTED_SIZE, "maxMemAllocSize");
    EXPECT_REFUSED(zeMemAllocDevice(context, &onDevice, 8, SIZE_MAX, device, &memory), UNSUPPORTED_ALIGNMENT,
                   "maxMemAllocSize");
    EXPECT_REFUSED(zeMemAllocDevice(context, &noSuchMemory, 8, 0, device, &memory), INVALID_ARGUMENT,
                   "ordinal is 99");

    CHECK(zeMemAllocDevice(context, &onDevice, 8, 0, device, &memory));
    EXPECT_REFUSED(zeMemFree(context, static_cast<char *>(memory) + 1), INVALID_ARGUMENT, "not the start");
    CHECK(zeMemFree(context, memory));
    EXPECT_REFUSED(zeMemFree(context, memory), INVALID_ARGUMENT, "live allocation");
}

TEST_F(Memory, RunsOutWithAnErrorAndRecovers) {
    const uint64_t piece = deviceProperties().maxMemAllocSize / 2;
    std::vector<void *> taken;
    ze_result_t result = ZE_RESULT_SUCCESS;
    for (void *memory = nullptr; taken.size() < 100; taken.push_back(memory))
        if (result = zeMemAllocDevice(context, &onDevice, piece, 0, device, &memory);
            result != ZE_RESULT_SUCCESS)
            break;
    EXPECT_EQ(result, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    for (void *memory : taken)
        CHECK(zeMemFree(context, memory));
    EXPECT_NE(allocate<char>(ZE_MEMORY_TYPE_DEVICE, 1 << 20), nullptr);
}

TEST_F(Memory, ThatOneContextHasFreedServesAnother) {
    skipIf(!isHost(), "a GPU's memory may be in other use");
    const uint64_t most = deviceProperties().maxMemAllocSize / 5 * 3;
    const auto pool = createEventPool(1);
    auto gate = zello::createEvent(pool, 0);
    const auto list = createImmediateList(Group::Compute, asynchronous);
    CHECK(zeCommandListAppendWaitOnEvents(list, 1, gate.address()));
    allocate<char>(ZE_MEMORY_TYPE_DEVICE, most);
    CHECK(zeEventHostSignal(gate));
    EXPECT_NE(zello::Session().allocate<char>(ZE_MEMORY_TYPE_DEVICE, most).get(), nullptr);
}

TEST_F(Memory, ReachesPastFourGibibytesWithNoFlag) {
    constexpr size_t size = (size_t{4} << 30) + 4096;
    if (deviceProperties().maxMemAllocSize < size)
        GTEST_SKIP() << "the device has less memory";
    const auto memory = allocate<int>(ZE_MEMORY_TYPE_DEVICE, size / sizeof(int));
    int *last = &memory[size / sizeof(int) - 1];
    int value = 40;
    CHECK(
        zeCommandListAppendMemoryFill(direct, last, &value, sizeof value, sizeof value, nullptr, 0, nullptr));
    run(zello::createKernel(module("basic"), "add", last, 2), 1);
    CHECK(zeCommandListAppendMemoryCopy(direct, &value, last, sizeof value, nullptr, 0, nullptr));
    EXPECT_EQ(value, 42);
    size_t found = 0;
    CHECK(zeMemGetAddressRange(context, last, nullptr, &found));
    EXPECT_EQ(found, size);
}

TEST_F(Memory, TakesHintsAndResidencyWithoutChanging) {
    const auto values = share<int>(100, 7);
    CHECK(zeContextMakeMemoryResident(context, device, values.data(), values.size_bytes()));
    CHECK(zeCommandListAppendMemoryPrefetch(direct, values.data(), values.size_bytes()));
    CHECK(zeCommandListAppendMemAdvise(direct, device, &values[50], values.size_bytes(),
                                       ZE_MEMORY_ADVICE_SET_READ_MOSTLY));
    CHECK(zeContextEvictMemory(context, device, values.data(), values.size_bytes()));
    EXPECT_THAT(copyOf(values), testing::Each(7));
    EXPECT_REFUSED(zeContextMakeMemoryResident(context, device, values.data(), 1 << 20), INVALID_SIZE,
                   "ends after");
}

/// A copy out of `source` that waits for `gate`.
class Free : public DeviceTest {
protected:
    Free() {
        std::fill_n(source, result.size(), 5);
        CHECK(zeCommandListAppendMemoryCopy(list, result.data(), source, result.size(), nullptr, 1,
                                            gate.address()));
    }

    ze_result_t free(void *memory, ze_driver_memory_free_policy_ext_flags_t policy) const {
        const ze_memory_free_ext_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
                                             .freePolicy = policy};
        return zeMemFreeExt(context, &desc, memory);
    }

    std::vector<char> result = std::vector<char>(1 << 20);
    char *source = allocate<char>(ZE_MEMORY_TYPE_HOST, result.size()).release();
    const zello::Owned<ze_event_pool_handle_t> pool = createEventPool(1);
    zello::Owned<ze_event_handle_t> gate = zello::createEvent(pool, 0);
    const zello::Owned<ze_command_list_handle_t> list = createImmediateList(Group::Compute, asynchronous);
};

TEST_F(Free, IsDeferredPastTheCommandsThatUseTheMemory) {
    CHECK(free(source, ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE));
    EXPECT_REFUSED(zeMemFree(context, source), INVALID_ARGUMENT, "live allocation");
    const auto next = allocate<char>(ZE_MEMORY_TYPE_HOST, result.size());
    CHECK(zeEventHostSignal(gate));
    CHECK(zeCommandListHostSynchronize(list, forever));
    EXPECT_EQ(std::ranges::count(result, 5), result.size());
}

TEST_F(Free, BlocksForTheCommandsThatUseTheMemoryAndNoOthers) {
    constexpr auto blocking = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
    CHECK(free(allocate<char>(ZE_MEMORY_TYPE_HOST, 1).release(), blocking));
    const std::jthread opener([&] {
        EXPECT_EQ(zeCommandListHostSynchronize(list, briefly), ZE_RESULT_NOT_READY);
        CHECK(zeEventHostSignal(gate));
    });
    CHECK(free(source, blocking));
    EXPECT_EQ(std::ranges::count(result, 5), result.size());
}

class Copy : public DeviceTest, public testing::WithParamInterface<Group> {
protected:
    const zello::Owned<ze_command_list_handle_t> list = createImmediateList(GetParam(), synchronous);
};

TEST_P(Copy, RefusesBoxesThatOverlap) {
    const auto memory = share<char>(100);
    const auto copyTo = [&](uint32_t x, uint32_t y) {
        const ze_copy_region_t from{0, 0, 0, 4, 4, 1};
        const ze_copy_region_t to{x, y, 0, 4, 4, 1};
        return zeCommandListAppendMemoryCopyRegion(list, memory.data(), &to, 10, 0, memory.data(), &from, 10,
                                                   0, nullptr, 0, nullptr);
    };
    EXPECT_REFUSED(copyTo(3, 1), OVERLAPPING_REGIONS, "overlap");
    EXPECT_EQ(copyTo(4, 1), ZE_RESULT_SUCCESS);
    EXPECT_EQ(copyTo(0, 4), ZE_RESULT_SUCCESS);
}

TEST_P(Copy, MovesExactlyItsRangeThroughDeviceMemory) {
    for (const size_t size : {1, 63, 4097, 3'000'001}) {
        std::vector<uint8_t> expected(size + 2);
        std::ranges::generate(expected, [i = 0]() mutable { return ++i % 251; });
        const auto middle = allocate<uint8_t>(ZE_MEMORY_TYPE_DEVICE, size + 3);
        std::vector<uint8_t> result(size + 2);
        CHECK(zeCommandListAppendMemoryCopy(list, middle.get() + 3, &expected[1], size, nullptr, 0, nullptr));
        CHECK(zeCommandListAppendMemoryCopy(list, &result[1], middle.get() + 3, size, nullptr, 0, nullptr));
        expected.front() = expected.back() = 0;
        EXPECT_TRUE(result == expected) << size;
    }
}

TEST_P(Copy, EndsAFillWithTheStartOfThePattern) {
    for (const size_t size : {3, 15}) {
        const auto memory = share<char>(16, '.');
        CHECK(zeCommandListAppendMemoryFill(direct, memory.data(), "abcdefgh", 8, size, nullptr, 0, nullptr));
        EXPECT_EQ(std::string(memory.data(), 16),
                  std::string("abcdefghabcdefgh", size) + std::string(16 - size, '.'));
    }
}

TEST_P(Copy, FillsExactlyItsRangeWithEveryPatternSize) {
    std::vector<uint8_t> pattern(size_t{1} << 20);
    std::ranges::generate(pattern, [i = 0]() mutable { return static_cast<uint8_t>(i++ % 251 + 1); });
    const size_t longest =
        zello::enumerate(zeDeviceGetCommandQueueGroupProperties, device)[ordinal(GetParam())]
            .maxMemoryFillPatternSize;
    for (size_t length = 1; length <= std::min(longest, pattern.size()); length *= 2) {
        for (const size_t repeats : {size_t{1}, size_t{3}, 700'001 / length + 1}) {
            std::vector<uint8_t> expected(length * (repeats + 2));
            const auto memory = share(expected);
            CHECK(zeCommandListAppendMemoryFill(list, &memory[length], pattern.data(), length,
                                                length * repeats, nullptr, 0, nullptr));
            for (size_t i = length; i < length * (repeats + 1); ++i)
                expected[i] = pattern[i % length];
            EXPECT_TRUE(std::ranges::equal(memory, expected)) << repeats << " of " << length;
        }
    }
}

TEST_P(Copy, MovesABoxBetweenDifferentPitches) {
    const auto from = share<uint8_t>(size_t{6} * 5 * 4);
    std::iota(from.begin(), from.end(), 1);
    const auto to = share<uint8_t>(size_t{4} * 4 * 4);
    const ze_copy_region_t source{1, 2, 1, 3, 2, 2};
    const ze_copy_region_t target{0, 1, 2, 3, 2, 2};
    CHECK(zeCommandListAppendMemoryCopyRegion(list, to.data(), &target, 4, 16, from.data(), &source, 6, 30,
                                              nullptr, 0, nullptr));
    for (size_t i = 0; i < to.size(); ++i) {
        const auto [x, y, z] = std::array{i % 4, i / 4 % 4, i / 16};
        const bool inside = x < 3 && y >= 1 && y < 3 && z >= 2;
        EXPECT_EQ(to[i], inside ? from[(z - 1) * 30 + (y + 1) * 6 + x + 1] : 0) << i;
    }
}

TEST_P(Copy, RefusesToPassTheEndOfAnAllocation) {
    const auto memory = allocate<char>(ZE_MEMORY_TYPE_SHARED, 100);
    std::array<char, 200> plain{};
    EXPECT_REFUSED(zeCommandListAppendMemoryCopy(list, &memory[1], plain.data(), 100, nullptr, 0, nullptr),
                   INVALID_SIZE, "ends after 99");
    EXPECT_REFUSED(
        zeCommandListAppendMemoryCopy(list, plain.data(), memory.get(), SIZE_MAX, nullptr, 0, nullptr),
        INVALID_SIZE, "address space");
    EXPECT_REFUSED(
        zeCommandListAppendMemoryFill(list, memory.get(), plain.data(), 3, 99, nullptr, 0, nullptr),
        INVALID_SIZE, "power of two");
    EXPECT_REFUSED(
        zeCommandListAppendMemoryFill(list, memory.get(), plain.data(), 1, 101, nullptr, 0, nullptr),
        INVALID_SIZE, "ends after 100");
}

INSTANTIATE_TEST_SUITE_P(, Copy, testing::Values(Group::Compute, Group::CopyOnly), [](const auto &test) {
    return test.param == Group::Compute ? "Compute" : "CopyOnly";
});

} // namespace
