#include "device_test.h"

namespace {

constexpr auto readWrite = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
constexpr auto readOnly = ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY;
constexpr auto noAccess = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
constexpr const char *inParts = "the GPU's driver maps only the whole of physical memory";

/// Four reserved pages, and two physical memories of two. The context frees them.
class VirtualMemory : public DeviceTest {
protected:
    VirtualMemory() {
        CHECK(zeVirtualMemQueryPageSize(context, device, 1, &page));
        void *start = nullptr;
        CHECK(zeVirtualMemReserve(context, nullptr, 4 * page, &start));
        base = static_cast<uint8_t *>(start);
        ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = 2 * page};
        CHECK(zePhysicalMemCreate(context, device, &desc, &onDevice));
        desc.flags = ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST;
        CHECK(zePhysicalMemCreate(context, nullptr, &desc, &onHost));
    }

    ze_result_t fill(void *to, size_t size, uint8_t value) const {
        return zeCommandListAppendMemoryFill(direct, to, &value, 1, size, nullptr, 0, nullptr);
    }

    std::vector<uint8_t> read(const void *from, size_t size) const {
        std::vector<uint8_t> bytes(size);
        CHECK(zeCommandListAppendMemoryCopy(direct, bytes.data(), from, size, nullptr, 0, nullptr));
        return bytes;
    }

    /// The access at a page, and for how many pages it holds.
    std::pair<ze_memory_access_attribute_t, size_t> accessAt(size_t index) const {
        std::pair<ze_memory_access_attribute_t, size_t> found;
        CHECK(zeVirtualMemGetAccessAttribute(context, base + index * page, (4 - index) * page, &found.first,
                                             &found.second));
        return {found.first, found.second / page};
    }

    size_t page = 0;
    uint8_t *base = nullptr;
    ze_physical_mem_handle_t onDevice = nullptr;
    ze_physical_mem_handle_t onHost = nullptr;
};

TEST_F(VirtualMemory, JoinsPhysicalMemoriesForKernelsAndCopies) {
    CHECK(zeVirtualMemMap(context, base, 2 * page, onDevice, 0, readWrite));
    const ze_result_t joined = zeVirtualMemMap(context, base + 2 * page, 2 * page, onHost, 0, readWrite);
    if (joined == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE && lastError().find("one kind") != std::string::npos)
        GTEST_SKIP() << lastError();
    CHECK(joined);
    CHECK(fill(base, 4 * page, 1));
    run(zello::createKernel(module("basic"), "add", base, 0x02020202), page);
    EXPECT_THAT(read(base, 4 * page), testing::Each(3));

    ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    CHECK(zeMemGetAllocProperties(context, base + 3 * page, &properties, nullptr));
    EXPECT_EQ(properties.type, ZE_MEMORY_TYPE_HOST);
    if (!cutsMappings()) {
        EXPECT_REFUSED(zeVirtualMemUnmap(context, base + page, 2 * page), UNSUPPORTED_FEATURE, "whole");
        EXPECT_THAT(read(base, 4 * page), testing::Each(3));
        return;
    }
    CHECK(zeVirtualMemUnmap(context, base + page, 2 * page));
    void *start = nullptr;
    size_t size = 0;
    CHECK(zeMemGetAddressRange(context, base + 3 * page + 5, &start, &size));
    EXPECT_EQ(start, base + 3 * page);
    EXPECT_EQ(size, page);
    EXPECT_REFUSED(zeMemGetAddressRange(context, base + page, &start, &size), ADDRESS_NOT_FOUND,
                   "no allocation");
}

TEST_F(VirtualMemory, ShowsTheSamePagesAtEveryAddressEvenOnceTheirHandleIsGone) {
    if (!mapsFreely())
        GTEST_SKIP() << inParts;
    CHECK(zeVirtualMemMap(context, base, 2 * page, onDevice, 0, readWrite));
    CHECK(zeVirtualMemMap(context, base + 3 * page, page, onDevice, page, readOnly));
    CHECK(zePhysicalMemDestroy(context, onDevice));
    CHECK(fill(base + page, page, 7));
    EXPECT_THAT(read(base + 3 * page, page), testing::Each(7));
}

TEST_F(VirtualMemory, IsSharedByItsAddressOrByItsPhysicalHandle) {
    needSharing();
    if (!mapsFreely())
        GTEST_SKIP() << inParts;
    CHECK(zeVirtualMemMap(context, base, page, onDevice, page, readWrite));
    CHECK(fill(base, page, 9));
    for (const auto &[name, offset] : {std::pair<void *, size_t>(base, 0), {onDevice, page}}) {
        ze_ipc_mem_handle_t handle{};
        CHECK(zeMemGetIpcHandle(context, name, &handle));
        void *opened = nullptr;
        CHECK(zeMemOpenIpcHandle(context, device, handle, 0, &opened));
        EXPECT_THAT(read(static_cast<uint8_t *>(opened) + offset, page), testing::Each(9));
        CHECK(zeMemCloseIpcHandle(context, opened));
    }
}

TEST_F(VirtualMemory, KeepsTheAccessOfEachPage) {
    if (!cutsMappings())
        GTEST_SKIP() << inParts;
    EXPECT_EQ(accessAt(0), std::pair(noAccess, size_t{4}));
    CHECK(zeVirtualMemMap(context, base, 2 * page, onDevice, 0, readWrite));
    CHECK(zeVirtualMemMap(context, base + 2 * page, page, onHost, 0, readOnly));
    CHECK(zeVirtualMemSetAccessAttribute(context, base + page, page, readOnly));
    EXPECT_EQ(accessAt(0), std::pair(readWrite, size_t{1}));
    EXPECT_EQ(accessAt(1), std::pair(readOnly, size_t{2}));
    EXPECT_REFUSED(fill(base, page + 1, 1), INVALID_ARGUMENT, "not mapped for writing");
    CHECK(zeVirtualMemUnmap(context, base, 4 * page));
    EXPECT_EQ(accessAt(0), std::pair(noAccess, size_t{4}));
}

/// One mapping of three pages, each of which is a reservation of its own.
class VirtualMemoryAcrossReservations : public VirtualMemory {
protected:
    void SetUp() override {
        skipIf(isNvidia(), "CUDA chooses where a reservation lies");
        CHECK(zeVirtualMemFree(context, base, 4 * page));
    }

    void mapIn(ze_context_handle_t owner) const {
        for (size_t index = 0; index < 3; ++index) {
            void *start = nullptr;
            CHECK(zeVirtualMemReserve(owner, base + index * page, page, &start));
            zello::require(start == base + index * page, "the addresses to be free");
        }
        ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = 3 * page};
        ze_physical_mem_handle_t physical = nullptr;
        CHECK(zePhysicalMemCreate(owner, device, &desc, &physical));
        CHECK(zeVirtualMemMap(owner, base, 3 * page, physical, 0, readWrite));
        CHECK(zePhysicalMemDestroy(owner, physical));
    }
};

// Each round needs the addresses that the last one had.
TEST_F(VirtualMemoryAcrossReservations, KeepsItsOtherPagesInWhateverOrderTheyAreFreed) {
    std::array<size_t, 3> order{0, 1, 2};
    do {
        mapIn(context);
        CHECK(fill(base, 3 * page, 4));
        for (const size_t index : order) {
            EXPECT_THAT(read(base + index * page, 8), testing::Each(4));
            CHECK(zeVirtualMemFree(context, base + index * page, page));
            EXPECT_EQ(zeMemGetAddressRange(context, base + index * page, nullptr, nullptr),
                      ZE_RESULT_ERROR_ADDRESS_NOT_FOUND);
        }
    } while (std::ranges::next_permutation(order).found);
}

TEST_F(VirtualMemoryAcrossReservations, IsFreedWithItsContext) {
    for (int round = 0; round < 3; ++round) {
        const zello::Session other;
        mapIn(other.context);
        if (round == 1)
            CHECK(zeVirtualMemFree(other.context, base + page, page));
    }
}

TEST_F(VirtualMemoryAcrossReservations, IsProtectedAndUnmappedAsAWhole) {
    for (int round = 0; round < 2; ++round) {
        mapIn(context);
        CHECK(zeVirtualMemSetAccessAttribute(context, base, 3 * page, readOnly));
        EXPECT_REFUSED(fill(base + 2 * page, 1, 1), INVALID_ARGUMENT, "not mapped for writing");
        CHECK(zeVirtualMemFree(context, base, page));
        CHECK(zeVirtualMemUnmap(context, base + page, 2 * page));
        CHECK(zeVirtualMemFree(context, base + page, 2 * page));
    }
}

TEST_F(VirtualMemory, MayBeMappedUntilACommandThatIsHeldBackRuns) {
    skipIf(!isHost(), "a GPU looks at a command's memory when it is appended");
    const auto pool = createEventPool(1);
    auto gate = zello::createEvent(pool, 0);
    const auto later = createImmediateList(Group::Compute, asynchronous);
    const uint8_t value = 6;
    CHECK(zeCommandListAppendWaitOnEvents(later, 1, gate.address()));
    EXPECT_EQ(zeCommandListAppendMemoryFill(later, base, &value, 1, page, nullptr, 0, nullptr),
              ZE_RESULT_SUCCESS);
    CHECK(zeVirtualMemMap(context, base, 2 * page, onDevice, 0, readWrite));
    CHECK(zeEventHostSignal(gate));
    CHECK(zeCommandListHostSynchronize(later, forever));
    EXPECT_THAT(read(base, page), testing::Each(value));
}

TEST_F(VirtualMemory, RefusesMisuse) {
    void *start = nullptr;
    EXPECT_REFUSED(zeVirtualMemReserve(context, nullptr, page + 1, &start), UNSUPPORTED_SIZE, "page size");
    EXPECT_REFUSED(zeVirtualMemReserve(context, nullptr, size_t{1} << 62, &start), OUT_OF_HOST_MEMORY,
                   "no free range");
    ze_physical_mem_desc_t huge{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = size_t{1} << 62};
    ze_physical_mem_handle_t none = nullptr;
    EXPECT_REFUSED(zePhysicalMemCreate(context, device, &huge, &none), OUT_OF_DEVICE_MEMORY, "do not fit");
    EXPECT_REFUSED(zeVirtualMemMap(context, base + 1, page, onDevice, 0, readWrite), UNSUPPORTED_ALIGNMENT,
                   "page size");
    EXPECT_REFUSED(zeVirtualMemMap(context, base, 2 * page, onDevice, page, readWrite), INVALID_ARGUMENT,
                   "physical memory has");
    EXPECT_REFUSED(zeVirtualMemMap(context, base + 3 * page, 2 * page, onDevice, 0, readWrite),
                   INVALID_ARGUMENT, "are reserved");
    CHECK(zeVirtualMemMap(context, base + page, 2 * page, onDevice, 0, readWrite));
    EXPECT_REFUSED(zeVirtualMemMap(context, base, 2 * page, onHost, 0, readWrite), INVALID_ARGUMENT,
                   "mapped already");
    EXPECT_REFUSED(zeVirtualMemFree(context, base, page), INVALID_ARGUMENT, "only a part");
    EXPECT_REFUSED(fill(base + page, 4 * page, 0), INVALID_SIZE, "reservation ends");
    EXPECT_REFUSED(zeMemFree(context, base + page), INVALID_ARGUMENT, "not the start");
}

} // namespace
