// The application's own memory, made known to the driver by an import or by a mapping.

#include "device_test.h"
#include "support/driver_function.h"

#include <nadir/intel_extensions.h>

#include <sys/mman.h>

#include <numeric>
#include <random>

namespace {

constexpr size_t page = 4096;

class ImportedMemory : public DeviceTest {
protected:
    static constexpr size_t bytes = 16 * page;

    ImportedMemory() { std::iota(words(), words() + bytes / 4, 0); }
    ~ImportedMemory() override { munmap(own, bytes); }

    uint32_t *words() const { return reinterpret_cast<uint32_t *>(own); }
    ze_result_t import(size_t offset, size_t size) const {
        return FROM_DRIVER(zexDriverImportExternalPointer)(driver, own + offset, size);
    }
    ze_result_t release(size_t offset) const {
        return FROM_DRIVER(zexDriverReleaseImportedPointer)(driver, own + offset);
    }

    /// Where the import that holds this offset starts, or -1.
    ptrdiff_t startOf(size_t offset) const {
        void *start = nullptr;
        const ze_result_t result =
            FROM_DRIVER(zexDriverGetHostPointerBaseAddress)(driver, own + offset, &start);
        return result == ZE_RESULT_SUCCESS ? static_cast<uint8_t *>(start) - own : -1;
    }

    ze_result_t map(size_t offset, size_t size, ze_host_mem_alloc_flags_t flags = 0) {
        const ze_external_memmap_sysmem_ext_desc_t memory{ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC,
                                                          nullptr, own + offset, size};
        const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, &memory, flags};
        return zeMemAllocHost(context, &desc, size, page, &mapped);
    }

    void copy(void *to, const void *from, size_t size) const {
        CHECK(zeCommandListAppendMemoryCopy(direct, to, from, size, nullptr, 0, nullptr));
    }

    /// On a GPU a kernel faults unless the pages are truly pinned.
    void expectAKernelToReach(size_t word) {
        const uint32_t before = words()[word];
        run(zello::createKernel(module("commands"), "fold", words() + word, 5U), 1);
        EXPECT_EQ(words()[word], before * 31 + 5);
    }

    uint8_t *const own = static_cast<uint8_t *>(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    void *mapped = nullptr;
    const zello::Buffer<uint8_t> onDevice = allocate<uint8_t>(ZE_MEMORY_TYPE_DEVICE, bytes);
};

TEST_F(ImportedMemory, IsReachedByKernelsEvenInAPageThatANeighbourHasReleased) {
    CHECK(import(100, 2 * page));
    CHECK(import(100 + 2 * page, 3 * page));
    EXPECT_THAT((std::array{startOf(99), startOf(100), startOf(99 + 2 * page), startOf(100 + 2 * page),
                            startOf(100 + 5 * page)}),
                testing::ElementsAre(-1, 100, 100, 100 + 2 * page, -1));
    expectAKernelToReach(25);
    CHECK(zeContextMakeMemoryResident(context, device, own + 100, page));
    CHECK(release(page));
    EXPECT_EQ(startOf(100), -1);
    for (const size_t offset : {100 + 2 * page, 4 * page, 96 + 5 * page})
        expectAKernelToReach(offset / 4);
    CHECK(release(100 + 2 * page));
}

TEST_F(ImportedMemory, IsCopiedRightlyAcrossEveryEdge) {
    std::mt19937 random(1);
    const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };
    std::vector<uint8_t> model(own, own + bytes);
    std::vector<size_t> imported;
    for (int round = 0; round < 60; ++round) {
        if (const size_t start = below(bytes - 4 * page);
            startOf(start) == -1 && import(start, 1 + below(4 * page)) == ZE_RESULT_SUCCESS) {
            imported.push_back(start);
        } else if (!imported.empty()) {
            CHECK(release(imported.front()));
            imported.erase(imported.begin());
        }
        const uint32_t pitch = 64 + below(900), rows = 1 + below(12), slices = 1 + below(3);
        const ze_copy_region_t box{0, 0, 0, 1 + below(pitch), rows, slices};
        const size_t span = size_t{pitch} * rows * slices, from = below(bytes - span),
                     to = below(bytes - span);
        const std::vector<uint8_t> source(&model[from], &model[from + span]);
        copy(onDevice.get(), own + from, span);
        if (round % 2 == 0) {
            copy(own + to, onDevice.get(), span);
            std::ranges::copy(source, &model[to]);
        } else {
            CHECK(zeCommandListAppendMemoryCopyRegion(direct, own + to, &box, pitch, pitch * rows,
                                                      onDevice.get(), &box, pitch, pitch * rows, nullptr, 0,
                                                      nullptr));
            for (size_t row = 0; row < span; row += pitch)
                std::copy_n(&source[row], box.width, &model[to + row]);
        }
        ASSERT_TRUE(std::ranges::equal(model, std::span(own, bytes))) << "round " << round;
    }
    for (const size_t start : imported)
        CHECK(release(start));
}

TEST_F(ImportedMemory, MayBeReleasedUnderCopiesAndBeforeAListRunsAgain) {
    copy(onDevice.get(), own, bytes);
    const std::vector expected(own, own + bytes);
    CHECK(import(0, bytes));
    auto list = createList(Group::Compute);
    for (int repeat = 0; repeat < 50; ++repeat)
        CHECK(zeCommandListAppendMemoryCopy(list, own, onDevice.get(), bytes, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));
    const auto queue = createQueue(Group::Compute, asynchronous);
    for (int round = 0; round < 4; ++round) {
        std::fill_n(own, bytes, 0);
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
        if (round == 2)
            CHECK(release(0));
        CHECK(zeCommandQueueSynchronize(queue, forever));
        EXPECT_TRUE(std::ranges::equal(expected, std::span(own, bytes))) << "round " << round;
    }
}

TEST_F(ImportedMemory, RefusesOverlapsAndWhatIsNoMemory) {
    CHECK(import(page, 2 * page));
    CHECK(import(page + 8, 8));
    EXPECT_REFUSED(import(0, page + 1), OVERLAPPING_REGIONS, "overlaps");
    EXPECT_REFUSED(import(2 * page, 2 * page), OVERLAPPING_REGIONS, "overlaps");
    EXPECT_REFUSED(import(0, 4 * page), OVERLAPPING_REGIONS, "overlaps");
    EXPECT_REFUSED(map(2 * page, page), OVERLAPPING_REGIONS, "overlaps");
    EXPECT_REFUSED(import(0, 0), INVALID_SIZE, "0 bytes");
    EXPECT_REFUSED(import(4 * page, SIZE_MAX), INVALID_SIZE, "cannot be imported");
    munmap(own + 8 * page, page);
    EXPECT_REFUSED(import(7 * page, page + 1), INVALID_ARGUMENT, "not all memory");
    EXPECT_REFUSED(map(1, page), INVALID_ARGUMENT, "whole pages");
    EXPECT_REFUSED(release(0), INVALID_ARGUMENT, "no range");
    CHECK(release(page + 8));
    EXPECT_REFUSED(release(page), INVALID_ARGUMENT, "no range");

    // Runtimes import whatever their users give them.
    const auto onHost = allocate<int>(ZE_MEMORY_TYPE_HOST, 100);
    CHECK(FROM_DRIVER(zexDriverImportExternalPointer)(driver, onHost.get(), 400));
    CHECK(FROM_DRIVER(zexDriverReleaseImportedPointer)(driver, onHost.get()));
}

TEST_F(ImportedMemory, ThatIsReadOnlyLeavesTheDeviceWorking) {
    mprotect(own + page, page, PROT_READ);
    if (!isHost()) {
        EXPECT_REFUSED(import(100, 2 * page), INVALID_ARGUMENT, "read-only");
        EXPECT_EQ(startOf(100), -1);
    }
    // i915 has no read-only pages.
    if (const ze_result_t result = map(page, page, ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY);
        result != ZE_RESULT_SUCCESS) {
        EXPECT_FALSE(mapsFreely());
        EXPECT_EQ(result, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    }
    copy(onDevice.get(), own + page, page);
    copy(own, onDevice.get(), page);
    EXPECT_EQ(words()[7], page / 4 + 7);
    if (mapped != nullptr)
        CHECK(zeMemFree(context, mapped));
}

TEST_F(ImportedMemory, ThatIsMappedIsAnAllocationUntilItsFreeReturns) {
    CHECK(map(page, 4 * page));
    EXPECT_EQ(mapped, own + page);
    ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    CHECK(zeMemGetAllocProperties(context, own + 2 * page, &properties, nullptr));
    EXPECT_EQ(properties.type, ZE_MEMORY_TYPE_HOST_IMPORTED);
    EXPECT_REFUSED(release(page), INVALID_ARGUMENT, "no range");
    ze_ipc_mem_handle_t handle{};
    EXPECT_REFUSED(zeMemGetIpcHandle(context, mapped, &handle), UNSUPPORTED_FEATURE, "own memory");
    expectAKernelToReach(page / 4);

    const auto later = createImmediateList(Group::Compute, asynchronous);
    for (uint8_t value = 1; value <= 200; ++value)
        CHECK(zeCommandListAppendMemoryFill(later, mapped, &value, 1, 4 * page, nullptr, 0, nullptr));
    CHECK(zeMemFree(context, mapped));
    EXPECT_EQ(own[5 * page - 1], 200);
    munmap(own + page, 4 * page);
    CHECK(map(6 * page, page));
    expectAKernelToReach(6 * page / 4);
    CHECK(zeMemFree(context, mapped));
}

} // namespace
