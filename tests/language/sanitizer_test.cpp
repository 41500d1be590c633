// What DPC++'s AddressSanitizer needs of the host device. scripts/check-sanitizer runs the real one.

#include "language_test.h"
#include "support/usage.h"

namespace {

using testing::ElementsAre;

class SanitizedKernels : public LanguageTest {
protected:
    void SetUp() override { skipIf(!isHost(), "only the host device is fitted to the sanitizer"); }

    auto kernel(const char *name, auto... arguments) {
        return zello::createKernel(module("sanitized"), name, arguments...);
    }

    static std::vector<uint32_t> copyOf(std::span<uint32_t> values) { return {values.begin(), values.end()}; }

    static constexpr uint32_t groupSize = 64, groups = 4096, items = groupSize * groups;
    std::span<uint32_t> log = share<uint32_t>(4);
};

TEST_F(SanitizedKernels, StopBeforeTheAccessThatIsReported) {
    constexpr uint32_t count = 1000;
    const auto out = share<uint32_t>(items);
    run(kernel("overrun", out.data(), count, 0, log.data()), {groupSize, 1, 1}, {groups, 1, 1});
    EXPECT_THAT(copyOf(log), ElementsAre(1, count, count / groupSize, 0));
    EXPECT_EQ(std::ranges::count(out.first(count), 1), count);
    EXPECT_EQ(std::ranges::count(out.subspan(count), 0), items - count);

    // The launch has not failed, and the next one starts afresh.
    run(kernel("overrun", out.data(), items, 0, log.data()), {groupSize, 1, 1}, {groups, 1, 1});
    EXPECT_EQ(std::ranges::count(out, 1), items);
}

TEST_F(SanitizedKernels, StopTheLanesThatLieBeyondTheRedZone) {
    constexpr uint32_t count = 1000;
    const auto out = share<uint32_t>(items);
    run(kernel("overrun_in_lanes", out.data(), count, 0, log.data()), {groupSize, 1, 1}, {groups, 1, 1});
    EXPECT_THAT(copyOf(log), ElementsAre(1, count, count / groupSize, 0));
    EXPECT_EQ(out[0], 32);
    EXPECT_EQ(std::ranges::count(out.subspan(count), 0), items - count);
}

TEST_F(SanitizedKernels, StopThoughTheGroupWaitsForTheReportedWorkItem) {
    run(kernel("overrun_while_others_wait", log.data()), {groupSize, 1, 1}, {2, 1, 1});
    EXPECT_THAT(copyOf(log), ElementsAre(1, 5, 0, 0));
}

TEST_F(SanitizedKernels, GoOnAfterAReportFromWhichTheyRecover) {
    const auto out = share<uint32_t>(items);
    run(kernel("overrun", out.data(), 1000, 1, log.data()), {groupSize, 1, 1}, {groups, 1, 1});
    EXPECT_THAT(copyOf(log), ElementsAre(1, 1000, 1000 / groupSize, 1));
    EXPECT_EQ(std::ranges::count(out, 1), items);
}

TEST_F(SanitizedKernels, TakeTurnsInTheFirstShadowUnlessTheyCooperate) {
    const auto shadows = share<uint32_t>(items, 7);
    const auto ids = share<uint32_t>(items);
    const auto turns = share<uint32_t>(items);
    const auto takeTurns = kernel("take_turns", shadows.data(), ids.data(), turns.data(), log.data());
    run(takeTurns, {groupSize, 1, 1}, {groups, 1, 1});
    EXPECT_EQ(std::ranges::count(shadows, 0), items);
    EXPECT_EQ(ids.back(), groups - 1);
    EXPECT_TRUE(std::ranges::is_sorted(turns));

    ze_group_count_t most{0, 1, 1};
    CHECK(zeKernelSuggestMaxCooperativeGroupCount(takeTurns, &most.groupCountX));
    CHECK(zeCommandListAppendLaunchCooperativeKernel(direct, takeTurns, &most, nullptr, 0, nullptr));
    for (uint32_t item = 0; item < most.groupCountX * groupSize; ++item)
        ASSERT_EQ(shadows[item], item / groupSize);
}

TEST_F(SanitizedKernels, HaveEveryPrivateVariableAboveTheBase) {
    const auto distances = share<uint64_t>(groupSize);
    run(zello::createKernel(module("sanitized_unoptimized"), "measure_private", distances.data(), 3),
        {groupSize, 1, 1}, {1, 1, 1});
    EXPECT_LT(std::ranges::max(distances), 1 << 20);
}

TEST_F(SanitizedKernels, HaveTheirLocalMemoryCheckedWhereItFitsTheShadow) {
    constexpr size_t shadowedBytes = size_t{64} << 10;
    const auto seen = share<uint64_t>(1);
    const auto poison = kernel("poison_local", seen.data());
    CHECK(zeKernelSetArgumentValue(poison, 1, shadowedBytes - 64, nullptr));
    run(poison, {1, 1, 1}, {1, 1, 1});
    EXPECT_NE(seen[0], 0);
    EXPECT_EQ(seen[0] % shadowedBytes, 0);

    seen[0] = 0;
    CHECK(zeKernelSetArgumentValue(poison, 1, shadowedBytes, nullptr));
    testing::internal::CaptureStderr();
    run(poison, {1, 1, 1}, {1, 1, 1});
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("is not checked"));
    EXPECT_EQ(seen[0], 0);
}

/// A reservation as Unified Runtime makes it. The context frees it.
class Shadow : public LanguageTest {
protected:
    void SetUp() override {
        skipIf(!isHost(), "only the host device is fitted to the sanitizer");
        CHECK(zeVirtualMemQueryPageSize(context, device, 1, &page));
        void *start = nullptr;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        CHECK(zeVirtualMemReserve(context, reinterpret_cast<void *>(uintptr_t{1} << 56), size, &start));
        shadow = static_cast<uint8_t *>(start);
    }

    ze_physical_mem_handle_t createPage() const {
        ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page};
        ze_physical_mem_handle_t physical = nullptr;
        CHECK(zePhysicalMemCreate(context, device, &desc, &physical));
        return physical;
    }

    void map(void *at, ze_physical_mem_handle_t physical) const {
        CHECK(zeVirtualMemMap(context, at, page, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    }

    static constexpr size_t size = size_t{1} << 44;
    size_t page = 0;
    uint8_t *shadow = nullptr;
};

TEST_F(Shadow, ReadsAsZerosWhereNothingIsMapped) {
    EXPECT_EQ(shadow[0], 0);
    EXPECT_EQ(shadow[size - 1], 0);
    auto *physical = createPage();
    map(shadow + page, physical);
    shadow[page] = 9;
    CHECK(zeVirtualMemUnmap(context, shadow + page, page));
    EXPECT_EQ(shadow[page], 0);
    map(shadow, physical);
    EXPECT_EQ(shadow[0], 9);
}

TEST_F(Shadow, TakesThousandsOfPagesWithFewDescriptorsAndMappings) {
    constexpr size_t pages = 10'000;
    const Usage before = Usage::now();
    for (size_t index = 0; index < pages; ++index) {
        map(shadow + index * page, createPage());
        ASSERT_EQ(shadow[index * page], 0);
        shadow[index * page] = static_cast<uint8_t>(index | 1);
    }
    const Usage after = Usage::now();
    EXPECT_LT(after.descriptors, before.descriptors + 10);
    EXPECT_LT(after.mappings, before.mappings + 50);
    for (size_t index = 0; index < pages; ++index)
        ASSERT_EQ(shadow[index * page], static_cast<uint8_t>(index | 1));
}

TEST_F(Shadow, KeepsOnlyItsOwnPagesFromOtherProcesses) {
    ze_ipc_mem_handle_t handle{};
    map(shadow, createPage());
    EXPECT_REFUSED(zeMemGetIpcHandle(context, shadow, &handle), UNSUPPORTED_FEATURE, "shadow");

    void *elsewhere = nullptr;
    CHECK(zeVirtualMemReserve(context, nullptr, page, &elsewhere));
    map(elsewhere, createPage());
    *static_cast<int *>(elsewhere) = 5;
    CHECK(zeMemGetIpcHandle(context, elsewhere, &handle));
    void *opened = nullptr;
    CHECK(zeMemOpenIpcHandle(context, device, handle, 0, &opened));
    EXPECT_EQ(*static_cast<int *>(opened), 5);
    CHECK(zeMemCloseIpcHandle(context, opened));
}

TEST_F(Shadow, LeavesFreedAddressesToAllocationsAlone) {
    constexpr size_t bytes = size_t{64} << 20;
    auto memory = allocate<uint8_t>(ZE_MEMORY_TYPE_SHARED, bytes);
    uint8_t *freed = memory.get();
    freed[0] = 1;
    memory.reset();

    void *other = nullptr;
    CHECK(zeVirtualMemReserve(context, freed, bytes, &other));
    EXPECT_NE(other, freed);
    memory = allocate<uint8_t>(ZE_MEMORY_TYPE_SHARED, bytes);
    EXPECT_EQ(memory.get(), freed);
    EXPECT_EQ(memory[0], 0);
}

} // namespace
