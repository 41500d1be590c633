// The kernel drivers' rules that only long work, a desktop or a particular card brings out.

#include "work_test.h"

#include <i915_drm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <xe_drm.h>

#include <atomic>
#include <thread>

namespace {

using namespace std::chrono_literals;

/// It has the kernels of kernels/rules.cl instead.
struct RuleBench : Bench {
    RuleBench() { modules.emplace(device, createModule("rules")); }

    /// Runs one group for 10 s of the emulator's time, while another client draws.
    ze_result_t holdWhileDrawing(const control::Card &card) {
        const auto words = zeros<int>(ZE_MEMORY_TYPE_SHARED, 2);
        const auto list = createImmediateList(Group::Compute, asynchronous);
        launch(list, "hold", 1, nullptr, words.get());
        while (std::atomic_ref(words[0]) == 0)
            zello::require(zeCommandListHostSynchronize(list, 1'000'000) == ZE_RESULT_NOT_READY,
                           "a running kernel");
        card.load({.engine = "rcs0", .busy = 0.1});
        control::advanceClock(10s);
        std::atomic_ref(words[1]).store(1);
        return zeCommandListHostSynchronize(list, forever);
    }
};

constexpr int manyLaunches = 500;

EMULATED_TEST(Watchdog, SparesAListThatOutlastsIt, "a380-i915", "mtl-i915") {
    Bench bench;
    const auto sum = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    auto list = bench.createList(Group::Compute);
    for (int i = 0; i < manyLaunches; ++i)
        bench.launch(list, "add", 1, nullptr, sum.get(), 1);
    CHECK(zeCommandListClose(list));
    const auto queue = bench.createQueue(Group::Compute, asynchronous);
    control::setLaunchTime(50ms);
    // From the second run on, the list is replayed from second-level batches.
    for (int run = 0; run < 3; ++run)
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    CHECK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(bench.read(sum.get(), 1).front(), 3 * manyLaunches);
    EXPECT_EQ(card.faults(), "");
}

EMULATED_TEST(Watchdog, CostsAReplayedListLittleMemory, "a380-i915") {
    Bench bench;
    const auto freeBytes = [&] {
        ze_device_usablemem_size_ext_properties_t usable{
            .stype = ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES};
        ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &usable};
        CHECK(zeDeviceGetProperties(bench.device, &properties));
        return usable.currUsableMemSize;
    };
    constexpr int launches = 2048;
    const auto sum = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    auto list = bench.createList(Group::Compute);
    for (int i = 0; i < launches; ++i)
        bench.launch(list, "add", 1, nullptr, sum.get(), 1);
    CHECK(zeCommandListClose(list));
    const auto queue = bench.createQueue(Group::Compute, synchronous);
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    const uint64_t before = freeBytes();
    // Each run encodes some more of the list for replay.
    constexpr int replays = 20;
    for (int run = 0; run < replays; ++run)
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    EXPECT_LE(before - freeBytes(), uint64_t{8} << 20);
    EXPECT_EQ(bench.read(sum.get(), 1).front(), (1 + replays) * launches);
}

EMULATED_TEST(Watchdog, CountsABatchsWaitBehindOthers, "a380-i915") {
    Bench bench;
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    // Each is a batch, and none takes 20 s by itself.
    control::setLaunchTime(4s);
    for (int i = 0; i < 8; ++i)
        bench.launch(list, "wait_for_flag", 1, nullptr, flag.get());
    std::atomic_ref(flag[0]).store(1);
    EXPECT_EQ(zeCommandListHostSynchronize(list, forever), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_THAT(card.faults(), testing::HasSubstr("has not ended in 20000 ms"));
}

EMULATED_TEST(Atomics, OfPrintfStayOutOfSystemMemoryWhereTheyWouldFault, EVERY_MACHINE) {
    RuleBench bench;
    testing::internal::CaptureStdout();
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(list, "greet", 1, nullptr, 42);
    const ze_result_t result = zeCommandListHostSynchronize(list, forever);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "number 42\n");
    EXPECT_EQ(result, ZE_RESULT_SUCCESS);
}

EMULATED_TEST(Atomics, InHostMemoryFaultOnDataCenterMax, "max1550x2") {
    RuleBench bench;
    const auto counter = bench.zeros<int>(ZE_MEMORY_TYPE_HOST, 1);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(list, "count", 1, nullptr, counter.get());
    EXPECT_EQ(zeCommandListHostSynchronize(list, forever), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_THAT(card.faults(), testing::HasSubstr("system memory that takes none"));
}

EMULATED_TEST(VirtualFunction, ReadsItsClockBySubmittingATimestamp, "b580") {
    card.actAsVirtualFunction();
    control::freezeClock();
    constexpr uint64_t ticks = 0x123'4567'89ab;
    card.setTimestamp(ticks);
    Bench bench;
    // A kernel that is running must not hold the reading up.
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto running = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(running, "wait_for_flag", 1, nullptr, flag.get());
    uint64_t host = 0, onDevice = 0;
    EXPECT_EQ(zeDeviceGetGlobalTimestamps(bench.device, &host, &onDevice), ZE_RESULT_SUCCESS);
    EXPECT_EQ(onDevice, ticks);
    std::atomic_ref(flag[0]).store(1);
    CHECK(zeCommandListHostSynchronize(running, forever));

    // The host makes a copy of plain memory, and so it takes the times too.
    const auto pool = bench.createEventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto copied = zello::createEvent(pool, 0);
    int plain = 0;
    CHECK(zeCommandListAppendMemoryCopy(running, &plain, flag.get(), sizeof plain, copied, 0, nullptr));
    CHECK(zeEventHostSynchronize(copied, forever));
    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(copied, &times));
    EXPECT_EQ(times.global.kernelEnd, ticks);
}

EMULATED_TEST(DataCenterMax, IsOnlyMonitoredUnderI915, "a380-i915") {
    card.setDeviceId(0x0bd5);
    ze_device_handle_t max = coreDevices().at(0);
    const ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    zello::Owned context(zeContextDestroy);
    CHECK(zeContextCreate(zello::currentDriver, &contextDesc, context.address()));
    const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_command_queue_handle_t queue = nullptr;
    EXPECT_REFUSED(zeCommandQueueCreate(context, max, &desc, &queue), UNSUPPORTED_FEATURE,
                   "Intel's own i915");
    EXPECT_THAT(all(zesDeviceEnumFrequencyDomains), testing::Not(testing::IsEmpty()));
}

EMULATED_TEST(Preemption, LetsALongGroupFinishBesideADesktop, "b580", "lnl", "ptl") {
    EXPECT_EQ(RuleBench().holdWhileDrawing(card), ZE_RESULT_SUCCESS);
    EXPECT_EQ(card.faults(), "");
}

EMULATED_TEST(Preemption, TimesOutWhereOnlyGroupsYield, "a380-i915") {
    EXPECT_EQ(RuleBench().holdWhileDrawing(card), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_THAT(card.faults(), testing::HasSubstr("was not preempted in 7500 ms"));
}

EMULATED_TEST(Preemption, IsBetweenGroupsWhereTheSaveAreaDoesNotFit, "b580") {
    RuleBench bench;
    const auto counter = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto list = bench.createImmediateList(Group::Compute, synchronous);
    card.failIoctls(DRM_IOCTL_XE_GEM_CREATE, ENOMEM, 100);
    bench.launch(list, "count", 1, nullptr, counter.get());
    card.failIoctls(DRM_IOCTL_XE_GEM_CREATE, 0);
    EXPECT_EQ(counter[0], 1);
    EXPECT_EQ(bench.holdWhileDrawing(card), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_THAT(card.faults(), testing::HasSubstr("was not preempted in 640 ms"));
}

EMULATED_TEST(ScratchPage, TakesAStrayReadWhereIntelsDriverHasOne, "a380-xe", "mtl-xe") {
    RuleBench bench;
    const auto out = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    constexpr uint64_t unmapped = 0x1000'0000;
    bench.launch(bench.createImmediateList(Group::Compute, synchronous), "read_stray", 1, nullptr, out.get(),
                 unmapped);
    EXPECT_EQ(out[0], 1);
}

EMULATED_TEST(IndirectLaunch, IsSubmittedBeforeItsCountsAreKnown, "b580", "a380-i915", "ptl") {
    Bench bench;
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto counts = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 3);
    const auto values = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 5);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(list, "wait_for_flag", 1, nullptr, flag.get());
    const auto add = zello::createKernel(bench.modules.at(bench.device), "add", values.get(), 7);
    CHECK(zeKernelSetGroupSize(add, 1, 1, 1));
    const auto launchIndirectly = [&] {
        CHECK(zeCommandListAppendLaunchKernelIndirect(
            list, add, reinterpret_cast<ze_group_count_t *>(counts.get()), nullptr, 0, nullptr));
    };
    const uint64_t before = card.ioctls(DRM_IOCTL_I915_GEM_EXECBUFFER2);
    launchIndirectly(); // Of no groups.
    bench.launch(list, "add", 3, nullptr, counts.get(), 1);
    bench.launch(list, "add", 1, nullptr, counts.get(), 2);
    launchIndirectly();
    // Only i915 shows each submission.
    EXPECT_EQ(card.ioctls(DRM_IOCTL_I915_GEM_EXECBUFFER2) - before, onI915 ? 4 : 0);
    std::atomic_ref(flag[0]).store(1);
    CHECK(zeCommandListHostSynchronize(list, forever));
    EXPECT_THAT(bench.read(values.get(), 5), testing::ElementsAre(7, 7, 7, 0, 0));
}

EMULATED_TEST(Ring, LiesInTheCardsMemoryWhereTheEnginePolls, "b580", "max1550x2") {
    Bench bench;
    const auto sum = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    bench.launch(bench.createImmediateList(Group::Compute, synchronous), "add", 1, nullptr, sum.get(), 1);
    EXPECT_EQ(bench.read(sum.get(), 1).front(), 1);
    EXPECT_EQ(control::systemBatchCount(), 0);
}

EMULATED_TEST(SystemBarrier, WritesThePciBarrierPage, "b580") {
    const Bench bench;
    bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    // The emulator keeps what is written there, and x86 can read a page that it can write.
    const int node = open(card.renderNode().c_str(), O_RDWR | O_CLOEXEC);
    drm_xe_gem_mmap_offset request{.flags = DRM_XE_MMAP_OFFSET_FLAG_PCI_BARRIER};
    ASSERT_EQ(ioctl(node, DRM_IOCTL_XE_GEM_MMAP_OFFSET, &request), 0);
    void *page = mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED, node, static_cast<off_t>(request.offset));
    ASSERT_NE(page, MAP_FAILED);
    auto &word = *static_cast<volatile uint32_t *>(page);
    word = 1;
    CHECK(zeContextSystemBarrier(bench.context, bench.device));
    EXPECT_EQ(uint32_t{word}, 0);
    close(node);
}

EMULATED_TEST(SystemBarrier, WorksWhereTheKernelHasNoSuchPage, "b580", "a380-i915") {
    const Bench bench;
    bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    if (!onI915)
        card.failIoctls(DRM_IOCTL_XE_GEM_MMAP_OFFSET, EINVAL);
    EXPECT_EQ(zeContextSystemBarrier(bench.context, bench.device), ZE_RESULT_SUCCESS);
}

} // namespace
