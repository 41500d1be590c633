// Cards on Intel's own, out-of-tree i915.

#include "work_test.h"

#include <i915_drm.h>

#include <thread>

namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;

#define ON_PRELIM "max1550x2-i915", "flex170-i915"
constexpr size_t prelimPageBytes = 64 << 10;

/// Reserved addresses, and physical memory to map there. All of it lasts as long as the test's process.
struct PrelimBench : Bench {
    PrelimBench() {
        void *start = nullptr;
        CHECK(zeVirtualMemReserve(context, nullptr, 4 << 20, &start));
        addresses = static_cast<char *>(start);
    }

    ze_physical_mem_handle_t createPhysical(ze_physical_mem_flags_t where, size_t pages) const {
        ze_physical_mem_desc_t desc{
            .stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .flags = where, .size = pages * prelimPageBytes};
        ze_physical_mem_handle_t physical = nullptr;
        CHECK(zePhysicalMemCreate(context, device, &desc, &physical));
        return physical;
    }

    char *page(size_t number) const { return addresses + number * prelimPageBytes; }

    ze_result_t map(size_t at, size_t pages, ze_physical_mem_handle_t physical, size_t from,
                    ze_memory_access_attribute_t access = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE) const {
        return zeVirtualMemMap(context, page(at), pages * prelimPageBytes, physical, from * prelimPageBytes,
                               access);
    }

    ze_result_t add(size_t at, int value) {
        const auto list = createImmediateList(Group::Compute, asynchronous);
        launch(list, "add", 1, nullptr, page(at), value);
        return zeCommandListHostSynchronize(list, forever);
    }

    char *addresses = nullptr;
};

constexpr auto hostPages = ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST,
               devicePages = ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_DEVICE;

EMULATED_TEST(Prelim, RunsWorkOnBothTilesAndOnEveryCopyEngine, "max1550x2-i915") {
    constexpr uint32_t items = 8192;
    Bench bench;
    const auto values = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, items);
    bench.launch(bench.createImmediateList(Group::Compute, synchronous), "add", items, nullptr, values.get(),
                 3);
    EXPECT_EQ(card.executed("ccs0", 0).walkers, 1);
    EXPECT_EQ(card.executed("ccs0", 1).walkers, 1);

    bench.device = zello::leavesOf(bench.device).at(1);
    const auto copy = bench.allocate<int>(ZE_MEMORY_TYPE_HOST, items);
    for (uint32_t engine = 0; engine < 8; ++engine) {
        const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .ordinal = engine == 0 ? 1U : 2U,
                                           .index = std::max(engine, 1U) - 1,
                                           .mode = synchronous};
        zello::Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreateImmediate(bench.context, bench.device, &desc, list.address()));
        std::fill_n(copy.get(), items, 0);
        CHECK(zeCommandListAppendMemoryCopy(list, copy.get(), values.get(), items * sizeof(int), nullptr, 0,
                                            nullptr));
        EXPECT_EQ(std::count(copy.get(), copy.get() + items, 3), items);
        EXPECT_GT(card.executed("bcs" + std::to_string(engine), 1).blits, 0) << engine;
    }
}

EMULATED_TEST(Prelim, RunsWorkOnArc, "flex170-i915") {
    card.setDeviceId(0x56a0);
    Bench bench;
    const auto sum = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 100);
    bench.launch(bench.createImmediateList(Group::Compute, synchronous), "add", 100, nullptr, sum.get(), 5);
    EXPECT_THAT(bench.read(sum.get(), 100), Each(5));
}

EMULATED_TEST(Prelim, OfAnotherVersionIsOnlyMonitored, ON_PRELIM) {
    control::setFile(card.file("prelim_uapi_version"), "3.0\n");
    if (machine == "max1550x2-i915")
        control::Card(1).unplug();
    ze_device_handle_t gpu = coreDevices().at(0);
    const ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    zello::Owned context(zeContextDestroy);
    CHECK(zeContextCreate(zello::currentDriver, &contextDesc, context.address()));
    const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_command_queue_handle_t queue = nullptr;
    EXPECT_REFUSED(zeCommandQueueCreate(context, gpu, &desc, &queue), UNSUPPORTED_FEATURE,
                   "prelim_uapi_version");
    EXPECT_GT(get(zesFrequencyGetRange, clock()).max, 0);
    EXPECT_EQ(card.ioctls(DRM_IOCTL_I915_GEM_VM_CREATE), 0);
}

EMULATED_TEST(Prelim, MapsAPartOfPhysicalMemoryTwiceAndUnmapsOnlyWholeMappings, ON_PRELIM) {
    PrelimBench bench;
    auto *physical = bench.createPhysical(hostPages, 2);
    CHECK(bench.map(0, 2, physical, 0));
    CHECK(bench.map(2, 1, physical, 1));
    *bench.page(2) = 4;
    CHECK(bench.add(2, 3));
    EXPECT_THAT((std::array{*bench.page(0), *bench.page(1), *bench.page(2)}), ElementsAre(0, 7, 7));

    EXPECT_REFUSED(zeVirtualMemUnmap(bench.context, bench.page(0), prelimPageBytes), UNSUPPORTED_FEATURE,
                   "whole");
    CHECK(zeVirtualMemUnmap(bench.context, bench.page(0), 3 * prelimPageBytes));
    CHECK(bench.map(1, 1, physical, 0));
    CHECK(bench.add(1, 9));
    EXPECT_EQ(*bench.page(1), 9);
}

EMULATED_TEST(Prelim, KeepsKindsOfMemoryInPageTablesOfTheirOwnOnXeHpg, ON_PRELIM) {
    PrelimBench bench;
    CHECK(bench.map(1, 1, bench.createPhysical(hostPages, 1), 0));
    auto *local = bench.createPhysical(devicePages, 1);
    for (const size_t neighbour : {0, 31}) {
        if (machine == "flex170-i915")
            EXPECT_REFUSED(bench.map(neighbour, 1, local, 0), UNSUPPORTED_FEATURE, "one kind of memory");
        else
            CHECK(bench.map(neighbour, 1, local, 0));
    }
    CHECK(bench.map(32, 1, local, 0));
    CHECK(bench.add(32, 6));
    EXPECT_THAT(bench.read(bench.page(32), 1), ElementsAre(6));
}

EMULATED_TEST(Prelim, EnforcesReadOnlyPages, "max1550x2-i915") {
    PrelimBench bench;
    CHECK(bench.map(0, 1, bench.createPhysical(devicePages, 1), 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
    EXPECT_EQ(bench.add(0, 1), ZE_RESULT_ERROR_DEVICE_LOST);
}

EMULATED_TEST(Prelim, AsksForNoReadOnlyPagesWhereTheReleaseHasNone, "max1550x2-i915") {
    card.failIoctls(DRM_IOCTL_I915_GEM_USERPTR, ENODEV);
    PrelimBench bench;
    CHECK(bench.map(0, 1, bench.createPhysical(devicePages, 1), 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY));
    EXPECT_EQ(bench.add(0, 1), ZE_RESULT_SUCCESS);
}

EMULATED_TEST(Prelim, WaitsWhileAnotherProcessHoldsTheComputeSlices, "max1550x2-i915") {
    Bench bench;
    const auto sum = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    card.failIoctls(DRM_IOCTL_I915_GEM_EXECBUFFER2, EBUSY, 5);
    bench.launch(bench.createImmediateList(Group::Compute, synchronous), "add", 1, nullptr, sum.get(), 5);
    EXPECT_THAT(bench.read(sum.get(), 1), ElementsAre(5));
}

EMULATED_TEST(Prelim, ReadsTheClockOfAVirtualFunctionThroughABatch, "flex170-i915") {
    constexpr uint64_t ticks = 123'456'789;
    control::freezeClock();
    card.setTimestamp(ticks);
    const Bench bench;
    for (const bool isVirtual : {false, true}) {
        if (isVirtual)
            card.actAsVirtualFunction();
        uint64_t onHost = 0, onDevice = 0;
        CHECK(zeDeviceGetGlobalTimestamps(bench.device, &onHost, &onDevice));
        EXPECT_EQ(onDevice, ticks);
        EXPECT_EQ(card.executed("bcs0").batches, isVirtual ? 1 : 0);
    }
}

EMULATED_TEST(Prelim, MonitorsEachTile, "max1550x2-i915") {
    const auto onTile = [](uint32_t tile) {
        return [tile](const auto &sensor) { return sensor.onSubdevice != 0 && sensor.subdeviceId == tile; };
    };
    const auto readTile = [&](uint32_t tile) {
        return std::array<double, 4>{
            get(zesFrequencyGetState,
                find(zesDeviceEnumFrequencyDomains, zesFrequencyGetProperties, onTile(tile)))
                .actual,
            static_cast<double>(get(zesPowerGetEnergyCounter,
                                    find(zesDeviceEnumPowerDomains, zesPowerGetProperties, onTile(tile)))
                                    .energy) /
                1e6,
            static_cast<double>(
                get(zesEngineGetActivity, engine(ZES_ENGINE_GROUP_COMPUTE_SINGLE, tile)).activeTime) /
                1e6,
            static_cast<double>(
                get(zesMemoryGetState, find(zesDeviceEnumMemoryModules, zesMemoryGetProperties, onTile(tile)))
                    .free >>
                20)};
    };
    control::freezeClock();
    const std::array before{readTile(0), readTile(1)};
    Bench bench;
    bench.device = zello::leavesOf(bench.device).at(1);
    const auto memory = bench.allocate<char>(ZE_MEMORY_TYPE_DEVICE, 256 << 20);
    card.load({.engine = "ccs0", .busy = 0.5, .tile = 1});
    control::advanceClock(1s);
    std::this_thread::sleep_for(5ms); // Handles share a sample that is younger than a millisecond.
    const auto changeOf = [&](uint32_t tile) {
        std::array change = readTile(tile);
        std::ranges::transform(change, before.at(tile), change.begin(), std::minus());
        return change;
    };
    // Megahertz, joules, busy seconds and free mebibytes.
    EXPECT_THAT(changeOf(0), testing::Pointwise(testing::DoubleNear(0.01), {0.0, 5.0, 0.0, 0.0}));
    EXPECT_THAT(changeOf(1), testing::Pointwise(testing::DoubleNear(0.01), {1600.0, 30.0, 0.5, -256.0}));
}

EMULATED_TEST(Prelim, FindsItsClientsInSysfs, ON_PRELIM) {
    control::actAs(control::User::unprivileged);
    EXPECT_THAT(enumerate(zesDeviceProcessesGetState, device()), testing::IsEmpty());
    auto *copiers = engine(ZES_ENGINE_GROUP_COPY_ALL);
    const uint64_t before = get(zesEngineGetActivity, copiers).activeTime;
    const Bench bench;
    const auto memory = bench.zeros<char>(ZE_MEMORY_TYPE_DEVICE, 32 << 20);
    const auto processes = enumerate(zesDeviceProcessesGetState, device());
    ASSERT_EQ(processes.size(), 1);
    EXPECT_EQ(processes[0].processId, getpid());
    EXPECT_GE(processes[0].memSize, 32 << 20);
    EXPECT_EQ(processes[0].engines, ZES_ENGINE_TYPE_FLAG_DMA);
    EXPECT_GT(get(zesEngineGetActivity, copiers).activeTime, before);
}

} // namespace
