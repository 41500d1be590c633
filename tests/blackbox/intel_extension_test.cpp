// What clients of Intel's driver ask of it beyond the specification.

#include "device_test.h"
#include "support/driver_function.h"

#include <nadir/intel_extensions.h>

#include <atomic>

namespace {

using zello::createKernel;
using IntelExtensions = DeviceTest;

TEST_F(IntelExtensions, ReportTheVersionThatClientsNeed) {
    ze_driver_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    CHECK(zeDriverGetProperties(driver, &properties));
    EXPECT_EQ(properties.driverVersion, 0x01030000 + 38921);

    size_t size = 0;
    CHECK(FROM_DRIVER(zeIntelGetDriverVersionString)(driver, nullptr, &size));
    // Unified Runtime gives a string of just that size.
    std::string version(size + 2, '?');
    CHECK(FROM_DRIVER(zeIntelGetDriverVersionString)(driver, version.data(), &size));
    EXPECT_EQ(version, "1.17.38921??");
    size = version.size();
    CHECK(FROM_DRIVER(zeIntelGetDriverVersionString)(driver, version.data(), &size));
    EXPECT_STREQ(version.c_str(), "1.17.38921");
    EXPECT_REFUSED(FROM_DRIVER(zeIntelGetDriverVersionString)(driver, version.data(), nullptr),
                   INVALID_NULL_POINTER, "pSize is null");

    const auto getOwn =
        findInDriver<std::remove_pointer_t<nadir_pfnDriverGetVersion_t>>(NADIR_DRIVER_GET_VERSION_NAME);
    EXPECT_STREQ(getOwn(), NADIR_VERSION_STRING);
}

TEST_F(IntelExtensions, ReportMatrixUnitsAndCacheLines) {
    needKernels();
    ze_scheduling_hint_exp_properties_t hints{ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_PROPERTIES, nullptr, 7};
    ze_intel_device_module_dp_exp_properties_t products{ZE_STRUCTURE_INTEL_DEVICE_MODULE_DP_EXP_PROPERTIES,
                                                        &hints, 9};
    ze_device_module_properties_t modules{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                          .pNext = &products};
    CHECK(zeDeviceGetModuleProperties(device, &modules));
    EXPECT_EQ(hints.schedulingHintFlags, 0);

    ze_device_ip_version_ext_t ip{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_intel_device_block_array_exp_properties_t blocks{ZE_INTEL_DEVICE_BLOCK_ARRAY_EXP_PROPERTIES, &ip, 9};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &blocks};
    CHECK(zeDeviceGetProperties(device, &properties));
    // 1255 stands for 12.55.
    const uint32_t version = (ip.ipVersion >> 22) * 100 + (ip.ipVersion >> 14 & 0xff);
    const bool hasMatrixUnits = version >= 1255 && version != 1261 && version != 1270 && version != 1271;
    const uint32_t dpas = hasMatrixUnits ? ZE_INTEL_DEVICE_MODULE_EXP_FLAG_DPAS : 0;
    EXPECT_EQ(products.flags, isIntelGpu() ? ZE_INTEL_DEVICE_MODULE_EXP_FLAG_DP4A | dpas : 0);
    EXPECT_EQ(blocks.flags, version == 1260 || version == 1261 || version >= 2000 ? 3 : 0);

    ze_device_cache_line_size_ext_t line{ZE_STRUCTURE_TYPE_DEVICE_CACHELINE_SIZE_EXT};
    ze_device_cache_properties_t cache{.stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES, .pNext = &line};
    uint32_t count = 1;
    CHECK(zeDeviceGetCacheProperties(device, &count, &cache));
    EXPECT_EQ(line.cacheLineSize, isNvidia() ? 128 : 64);
}

TEST_F(IntelExtensions, ReportHowMuchMemoryIsFree) {
    uint64_t total = 0;
    for (const auto &memory : zello::enumerate(zeDeviceGetMemoryProperties, device))
        total += memory.totalSize;
    EXPECT_THAT(usableBytesOf(device), testing::AllOf(testing::Gt(0), testing::Lt(total)));
}

TEST_F(IntelExtensions, TellAKernelsArgumentSizesAndItsModule) {
    const auto sizesOf = [&](const char *name) {
        const auto kernel = createKernel(module("basic"), name);
        ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
        CHECK(zeKernelGetProperties(kernel, &properties));
        std::vector<uint32_t> sizes(properties.numKernelArgs);
        for (uint32_t index = 0; index < sizes.size(); ++index)
            CHECK(FROM_DRIVER(zexKernelGetArgumentSize)(kernel, index, &sizes[index]));
        EXPECT_REFUSED(FROM_DRIVER(zexKernelGetArgumentSize)(kernel, properties.numKernelArgs, sizes.data()),
                       INVALID_KERNEL_ARGUMENT_INDEX, "arguments");
        return sizes;
    };
    EXPECT_THAT(sizesOf("scalars"), testing::ElementsAre(8, 1, 2, 4, 8, 4, 8, 16, 8));
    EXPECT_THAT(sizesOf("local_arguments"), testing::ElementsAre(8, 8, 8, 8));

    std::optional own = createModule("commands");
    const auto kernel = createKernel(*own, "fold");
    ze_module_handle_t found = nullptr;
    ze_device_handle_t owner = nullptr;
    CHECK(FROM_DRIVER(zeKernelGetModuleHandleExt)(kernel, &found));
    CHECK(FROM_DRIVER(zeModuleGetDeviceHandleExt)(found, &owner));
    EXPECT_EQ(found, *own);
    EXPECT_EQ(owner, device);
    own.reset();
    EXPECT_REFUSED(FROM_DRIVER(zeKernelGetModuleHandleExt)(kernel, &found), INVALID_ARGUMENT, "destroyed");
}

TEST_F(IntelExtensions, CallBackOnceWhileFreedMemoryCanStillBeRead) {
    struct Record {
        int *memory;
        std::vector<int> seen;
    };
    const ze_host_mem_alloc_desc_t onHost{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    Record replaced{}, record{};
    CHECK(zeMemAllocHost(context, &onHost, 64, 0, reinterpret_cast<void **>(&record.memory)));
    *record.memory = 42;
    zex_memory_free_callback_ext_desc_t desc{ZEX_STRUCTURE_TYPE_MEMORY_FREE_CALLBACK_EXT_DESC, nullptr,
                                             [](void *data) {
                                                 auto &called = *static_cast<Record *>(data);
                                                 called.seen.push_back(
                                                     called.memory != nullptr ? *called.memory : 0);
                                             },
                                             &replaced};
    CHECK(FROM_DRIVER(zexMemFreeRegisterCallbackExt)(context, &desc, record.memory));
    desc.pUserData = &record;
    CHECK(FROM_DRIVER(zexMemFreeRegisterCallbackExt)(context, &desc, record.memory + 1));
    EXPECT_REFUSED(FROM_DRIVER(zexMemFreeRegisterCallbackExt)(context, &desc, &record), INVALID_ARGUMENT,
                   "no allocation");
    EXPECT_REFUSED(zeMemFree(context, record.memory + 1), INVALID_ARGUMENT, "not the start");
    EXPECT_THAT(record.seen, testing::IsEmpty());

    CHECK(zeMemFree(context, record.memory));
    // The next allocation is likely to have the same address.
    allocate<int>(ZE_MEMORY_TYPE_HOST, 16);
    EXPECT_THAT(record.seen, testing::ElementsAre(42));
    EXPECT_THAT(replaced.seen, testing::IsEmpty());
}

TEST_F(IntelExtensions, CreateCounterBasedEvents) {
    const ze_command_queue_desc_t inOrder{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                          .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                          .mode = asynchronous};
    zello::Owned list(zeCommandListDestroy);
    CHECK(zeCommandListCreateImmediate(context, device, &inOrder, list.address()));
    const auto counter = allocate<uint64_t>(ZE_MEMORY_TYPE_HOST, 1);
    counter[0] = 0;
    zello::Owned oldest(zeEventDestroy), external(zeEventDestroy), byDefault(zeEventDestroy);
    const ze_event_desc_t plain{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC};
    CHECK(FROM_DRIVER(zexCounterBasedEventCreate)(context, device, counter.get(), counter.get(), 1, &plain,
                                                  oldest.address()));
    const ze_event_counter_based_external_sync_allocation_desc_t storage{
        static_cast<ze_structure_type_t>(ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_SYNC_ALLOC_PROPERTIES),
        nullptr, counter.get(), counter.get(), 2};
    const ze_event_counter_based_desc_t desc{
        static_cast<ze_structure_type_t>(ZEX_STRUCTURE_COUNTER_BASED_EVENT_DESC), &storage};
    CHECK(FROM_DRIVER(zexCounterBasedEventCreate2)(context, device, &desc, external.address()));
    CHECK(FROM_DRIVER(zexCounterBasedEventCreate2)(context, device, nullptr, byDefault.address()));
    CHECK(zeCommandListAppendBarrier(list, byDefault, 1, external.address()));

    uint64_t goal = 0, address = 0;
    CHECK(FROM_DRIVER(zexEventGetDeviceAddress)(external, &goal, &address));
    EXPECT_EQ(std::pair(goal, address), std::pair(uint64_t{2}, reinterpret_cast<uint64_t>(counter.get())));
    EXPECT_EQ(zeEventQueryStatus(oldest), ZE_RESULT_NOT_READY);
    std::atomic_ref(counter[0]).store(1);
    EXPECT_EQ(zeEventQueryStatus(oldest), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeEventHostSynchronize(byDefault, briefly), ZE_RESULT_NOT_READY);
    std::atomic_ref(counter[0]).store(2);
    EXPECT_EQ(zeEventHostSynchronize(byDefault, forever), ZE_RESULT_SUCCESS);
}

TEST_F(IntelExtensions, GiveEachGraphAnIdOfItsOwn) {
    std::set<uint64_t> ids;
    for (int round = 0; round < 3; ++round) {
        ze_graph_handle_t graph = nullptr;
        uint64_t id = 0;
        CHECK(FROM_DRIVER(zeGraphCreateExt)(context, nullptr, &graph));
        CHECK(FROM_DRIVER(zeGraphGetIdExt)(graph, &id));
        CHECK(FROM_DRIVER(zeGraphDestroyExt)(graph));
        ids.insert(id);
    }
    EXPECT_EQ(ids.size(), 3);
}

} // namespace
