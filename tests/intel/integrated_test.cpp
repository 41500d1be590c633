// GPUs that share the system's memory, and GPUs that Nadir must not take for a neighbour.
#include "work_test.h"

#include <i915_drm.h>
#include <level_zero/zet_api.h>
#include <sys/mman.h>
#include <xe_drm.h>

#include <span>
#include <thread>

namespace {

using testing::ElementsAre;
using testing::IsEmpty;

#define INTEGRATED_MACHINES "mtl-i915", "mtl-xe", "lnl", "ptl"

EMULATED_TEST(Integrated, DescribesEachGpuAsItIsSold, INTEGRATED_MACHINES, "arl-i915") {
    // The IP version, EUs, threads of each, and bytes of local memory.
    const auto sold = std::map<std::string, std::array<uint32_t, 4>>{{"mtl", {0x0311C004, 128, 8, 64 << 10}},
                                                                     {"arl", {0x03128004, 128, 8, 64 << 10}},
                                                                     {"lnl", {0x05010004, 64, 8, 128 << 10}},
                                                                     {"ptl", {0x07800004, 96, 10, 128 << 10}}}
                          .at(machine.substr(0, 3));
    auto *gpu = coreDevices().at(0);
    ze_device_ip_version_ext_t version{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_eu_count_ext_t units{.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT, .pNext = &version};
    const ze_device_properties_t properties = get(zeDeviceGetProperties, gpu, {.pNext = &units});
    EXPECT_THAT(sold, ElementsAre(version.ipVersion, units.numTotalEUs, properties.numThreadsPerEU,
                                  get(zeDeviceGetComputeProperties, gpu).maxSharedLocalMemory));
    EXPECT_NE(properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 0);
    const ze_device_fp_flags_t doubles = get(zeDeviceGetModuleProperties, gpu).fp64flags;
    EXPECT_EQ(doubles & (ZE_DEVICE_FP_FLAG_FMA | ZE_DEVICE_FP_FLAG_SOFT_FLOAT), ZE_DEVICE_FP_FLAG_FMA);
}

EMULATED_TEST(Integrated, ShowsClocksAndActivityButNoSensorsOfACard, INTEGRATED_MACHINES) {
    control::freezeClock();
    auto *compute = engine(ZES_ENGINE_GROUP_COMPUTE_SINGLE);
    const zes_engine_stats_t before = get(zesEngineGetActivity, compute);
    card.load({.busy = 0.25});
    control::advanceClock(std::chrono::seconds(1));
    std::this_thread::sleep_for(std::chrono::milliseconds(5)); // A younger sample would be used again.
    const zes_engine_stats_t after = get(zesEngineGetActivity, compute);
    // xe gives a ratio, which the driver applies to the real time between its samples.
    const uint64_t microseconds = onI915 ? 1'000'000 : after.timestamp - before.timestamp;
    EXPECT_NEAR(static_cast<double>(after.activeTime - before.activeTime) / microseconds, 0.25, 0.01);
    EXPECT_NEAR(get(zesFrequencyGetState, clock()).actual, get(zesFrequencyGetProperties, clock()).max, 1);
    EXPECT_EQ(get(zesFrequencyGetProperties, clock(ZES_FREQ_DOMAIN_MEDIA)).max, 1300);
    EXPECT_EQ(get(zesMemoryGetProperties, all(zesDeviceEnumMemoryModules).at(0)).location,
              ZES_MEM_LOC_SYSTEM);
    EXPECT_EQ(get(zesDevicePciGetProperties, device()).maxSpeed.gen, -1);
    EXPECT_THAT(all(zesDeviceEnumFans), IsEmpty());
    EXPECT_THAT(all(zesDeviceEnumPowerDomains), IsEmpty());
}

// The emulated xe gives the GPU half of the system's memory. Nothing here touches the pages.
EMULATED_TEST(Integrated, PromisesNoMoreMemoryThanTheKernelGives, "lnl") {
    const Bench bench;
    const uint64_t total = enumerate(zeDeviceGetMemoryProperties, bench.device).at(0).totalSize;
    EXPECT_LT(total, static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 2);
    const auto largest =
        bench.allocate<char>(ZE_MEMORY_TYPE_DEVICE, get(zeDeviceGetProperties, bench.device).maxMemAllocSize);

    // Host memory comes from the same region, and the driver says no before the kernel has to.
    const uint64_t created = card.ioctls(DRM_IOCTL_XE_GEM_CREATE);
    const ze_host_mem_alloc_desc_t desc{};
    void *memory = nullptr;
    EXPECT_REFUSED(zeMemAllocHost(bench.context, &desc, total / 32, 0, &memory), OUT_OF_HOST_MEMORY,
                   "do not fit");
    EXPECT_EQ(card.ioctls(DRM_IOCTL_XE_GEM_CREATE), created);
}

struct PlainCopies : Bench {
    static constexpr size_t size = 12 << 20;

    /// Returns how many blits it took.
    uint64_t copy(uint8_t *to, const uint8_t *from) const {
        const uint64_t before = control::Card().executed("bcs0").blits;
        CHECK(zeCommandListAppendMemoryCopy(list, to, from, size, nullptr, 0, nullptr));
        return control::Card().executed("bcs0").blits - before;
    }

    static void number(std::span<uint8_t> bytes) {
        for (size_t i = 0; i < bytes.size(); ++i)
            bytes[i] = static_cast<uint8_t>(i % 251);
    }

    const zello::Buffer<uint8_t> onGpu = allocate<uint8_t>(ZE_MEMORY_TYPE_DEVICE, size);
    const zello::Owned<ze_command_list_handle_t> list = createImmediateList(Group::CopyOnly, synchronous);
};

// Staging takes a blit for each MiB.
EMULATED_TEST(Integrated, CopiesPlainMemoryInPlace, INTEGRATED_MACHINES) {
    const PlainCopies copies;
    std::vector<uint8_t> source(copies.size + 5), expected(copies.size + 20), target = expected;
    copies.number(source);
    std::copy(source.begin() + 5, source.end(), expected.begin() + 9);
    // i915 would pin the source for writing.
    EXPECT_EQ(copies.copy(copies.onGpu.get(), &source[5]) < 12, !onI915);
    EXPECT_LT(copies.copy(&target[9], copies.onGpu.get()), 12);
    EXPECT_TRUE(target == expected);
    EXPECT_EQ(card.faults(), "");
}

EMULATED_TEST(Integrated, CopiesFromReadOnlyPagesAndFromThoseThatCannotBePinned, "mtl-i915", "lnl") {
    const PlainCopies copies;
    auto *pages = static_cast<uint8_t *>(
        mmap(nullptr, copies.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    copies.number({pages, copies.size});
    ASSERT_EQ(mprotect(pages, copies.size, PROT_READ), 0);
    // i915 pins no read-only pages on these GPUs.
    EXPECT_EQ(copies.copy(copies.onGpu.get(), pages) < 12, !onI915);

    std::vector<uint8_t> target(copies.size);
    card.failIoctls(onI915 ? DRM_IOCTL_I915_GEM_USERPTR : DRM_IOCTL_XE_VM_BIND, EFAULT);
    EXPECT_GE(copies.copy(target.data(), copies.onGpu.get()), 12);
    EXPECT_TRUE(std::ranges::equal(target, std::span(pages, copies.size)));
}

/// Sysman works, and nothing that depends on a layout is offered.
void expectOnlyMonitored(const std::string &reason) {
    setenv("ZET_ENABLE_METRICS", "1", 1);
    setenv("NADIR_METRICS_DIR", OWN_METRIC_SETS, 1);
    CHECK(zesInit(0));
    const zello::Session session;
    EXPECT_EQ(enumerate(zesDeviceEnumFrequencyDomains, session.device).size(), 2);
    EXPECT_EQ(get(zeDeviceGetModuleProperties, session.device).spirvVersionSupported, 0);
    EXPECT_THAT(enumerate(zetMetricGroupGet, session.device), IsEmpty());
    const ze_command_queue_desc_t desc{};
    ze_command_queue_handle_t queue = nullptr;
    EXPECT_REFUSED(zeCommandQueueCreate(session.context, session.device, &desc, &queue), UNSUPPORTED_VERSION,
                   reason);
}

EMULATED_TEST(UnknownGpu, OfALaterIpVersionIsMonitored, "nvl") {
    expectOnlyMonitored("PCI id 0xd740 and IP version 30.4.4");
}

EMULATED_TEST(UnknownGpu, WithAKnownIdAndALaterIpVersionIsMonitored, "nvl") {
    card.setDeviceId(0xB080);
    expectOnlyMonitored("PCI id 0xb080 and IP version 30.4.4");
}

EMULATED_TEST(UnknownGpu, WithTheIpVersionOfAnotherProductIsMonitored, "ptl", "b580") {
    card.setDeviceId(0x64A0);
    expectOnlyMonitored("PCI id 0x64a0 and IP version");
}

EMULATED_TEST(UnknownGpu, WithAnUnknownIdAndAKnownIpVersionIsMonitored, "lnl") {
    card.setDeviceId(0x64FF);
    expectOnlyMonitored("PCI id 0x64ff and IP version 20.4.4");
}

} // namespace
