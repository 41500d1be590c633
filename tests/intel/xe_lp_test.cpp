// Xe-LP, whose kernels run on the render engine, through the media pipeline.
#include "work_test.h"

namespace {

using testing::Each;
using testing::ElementsAre;

#define XE_LP_MACHINES "tgl-i915", "tgl-xe", "dg1-i915"

struct MediaBench : Bench {
    template <class... Arguments>
    void append(ze_module_handle_t module, const char *name, uint32_t groupSize, uint32_t groups,
                Arguments... arguments) const {
        const auto kernel = zello::createKernel(module, name, arguments...);
        CHECK(zeKernelSetGroupSize(kernel, groupSize, 1, 1));
        const ze_group_count_t count{groups, 1, 1};
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &count, nullptr, 0, nullptr));
        CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    }

    void execute() const {
        CHECK(zeCommandListClose(list));
        ze_command_list_handle_t closed = list;
        CHECK(
            zeCommandQueueExecuteCommandLists(createQueue(Group::Compute, synchronous), 1, &closed, nullptr));
    }

    const zello::Owned<ze_module_handle_t> kernels = createModule("xe_lp");
    const zello::Owned<ze_command_list_handle_t> list = createList(Group::Compute);
};

EMULATED_TEST(XeLp, IsDescribedAsItIsSold, XE_LP_MACHINES) {
    const bool isCard = machine == "dg1-i915";
    auto *gpu = coreDevices().at(0);
    ze_device_ip_version_ext_t version{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    const ze_device_properties_t properties = get(zeDeviceGetProperties, gpu, {.pNext = &version});
    EXPECT_EQ(version.ipVersion, isCard ? 0x03028000 : 0x03000000);
    EXPECT_EQ(properties.numThreadsPerEU, 7);
    EXPECT_EQ((properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) == 0, isCard);
    EXPECT_EQ(get(zeDeviceGetComputeProperties, gpu).maxTotalGroupSize, 512);
    EXPECT_EQ(enumerate(zeDeviceGetCacheProperties, gpu).at(0).cacheSize, isCard ? 16 << 20 : 3840 << 10);
    EXPECT_NE(get(zeDeviceGetModuleProperties, gpu).fp64flags & ZE_DEVICE_FP_FLAG_SOFT_FLOAT, 0);
}

// Each has code of its own in the driver, for fills.
EMULATED_TEST(XeLp, RunsKernelsOnEachProduct, "tgl-i915", "tgl-i915/4c8a", "tgl-i915/4680", "tgl-i915/a7a0",
              "tgl-i915/46d0") {
    MediaBench bench;
    const auto out = bench.allocate<int>(ZE_MEMORY_TYPE_DEVICE, 5);
    const int pattern = -7;
    CHECK(zeCommandListAppendMemoryFill(bench.list, out.get(), &pattern, sizeof pattern, 5 * sizeof(int),
                                        nullptr, 0, nullptr));
    CHECK(zeCommandListAppendBarrier(bench.list, nullptr, 0, nullptr));
    bench.append(bench.kernels, "number_groups", 40, 3, out.get(), 10);
    bench.execute();
    EXPECT_THAT(bench.read(out.get(), 5), ElementsAre(10, 11, 12, -7, -7));
    EXPECT_EQ(card.executed("rcs0").walkers, 2);
    EXPECT_EQ(card.faults(), "");
}

// A descriptor's pointer to the table reaches 64 KiB, and these launches fill more of the heap. On i915 too
// few of them would be under way at once.
EMULATED_TEST(XeLp, FindsBindingTablesAnywhereInTheHeap, "tgl-xe") {
    constexpr int launches = 300;
    MediaBench bench;
    std::ifstream file(STATEFUL_ZEBIN, std::ios::binary);
    const std::vector<uint8_t> zebin(std::istreambuf_iterator<char>(file), {});
    ASSERT_THAT(std::string(zebin.begin(), zebin.end()), testing::HasSubstr("binding_table_indices"));
    const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                .format = ZE_MODULE_FORMAT_NATIVE,
                                .inputSize = zebin.size(),
                                .pInputModule = zebin.data()};
    zello::Owned<ze_module_handle_t> stateful{zeModuleDestroy};
    CHECK(zeModuleCreate(bench.context, bench.device, &desc, stateful.address(), nullptr));
    const auto sums = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, launches + 1);
    for (int i = 0; i < launches; ++i)
        bench.append(stateful, "add_to", 1, 1, sums.get() + i + 1, sums.get() + i, i + 1);
    bench.execute();
    EXPECT_EQ(bench.read(sums.get(), launches + 1).back(), launches * (launches + 1) / 2);
    EXPECT_EQ(card.faults(), "");
}

EMULATED_TEST(XeLp, MovesToLargerScratchMemoryBetweenLaunches, XE_LP_MACHINES) {
    constexpr uint32_t items = 192;
    Bench bench;
    const auto kernels = bench.createModule("xe_lp");
    const auto list = bench.createImmediateList(Group::Compute, synchronous);
    const auto values = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, items);
    for (const char *name : {"shuffle_64", "shuffle_256", "shuffle_64"}) {
        const auto kernel = zello::createKernel(kernels, name, values.get(), 5);
        EXPECT_NE(get(zeKernelGetProperties, ze_kernel_handle_t{kernel}).privateMemSize, 0);
        CHECK(zeKernelSetGroupSize(kernel, items / 2, 1, 1));
        const ze_group_count_t groups{2, 1, 1};
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    }
    // Each launch doubles a value, and adds the size of its array.
    EXPECT_THAT(bench.read(values.get(), items), Each(2 * (2 * 64 + 256) + 64));
    EXPECT_EQ(card.faults(), "");
}

EMULATED_TEST(XeLp, ReadsTheCountsOfAnIndirectLaunchOnTheEngine, "tgl-i915") {
    MediaBench bench;
    const auto counts = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 3);
    const auto out = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 3);
    // It writes the counts 1, 2 and 3, and then 2 over the first.
    bench.append(bench.kernels, "number_groups", 1, 3, counts.get(), 1);
    bench.append(bench.kernels, "number_groups", 1, 1, counts.get(), 2);
    const auto kernel = zello::createKernel(bench.kernels, "number_groups", out.get(), 5);
    CHECK(zeKernelSetGroupSize(kernel, 1, 1, 1));
    CHECK(zeCommandListAppendLaunchKernelIndirect(
        bench.list, kernel, reinterpret_cast<const ze_group_count_t *>(counts.get()), nullptr, 0, nullptr));
    bench.execute();
    EXPECT_EQ(card.executed("rcs0").batches, 1);
    EXPECT_THAT(bench.read(out.get(), 3), ElementsAre(5, 6, 0));
}

EMULATED_TEST(XeLp, WithoutARenderEngineIsOnlyMonitored, "max1550x2") {
    card.setDeviceId(0x4905);
    control::Card(1).setDeviceId(0x4905);
    const zello::Session session;
    EXPECT_EQ(get(zeDeviceGetModuleProperties, session.device).spirvVersionSupported, 0);
    const ze_device_mem_alloc_desc_t desc{};
    void *memory = nullptr;
    EXPECT_REFUSED(zeMemAllocDevice(session.context, &desc, 1, 0, session.device, &memory),
                   UNSUPPORTED_FEATURE, "offers no render engine");
}

} // namespace
