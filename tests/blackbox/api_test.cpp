// The conventions that every entry point shares, and the device's properties.

#include "device_test.h"

#include <level_zero/zes_api.h>
#include <level_zero/zet_api.h>

#include <set>
#include <thread>

namespace {

using Api = DeviceTest;

TEST_F(Api, RefusesHandlesOfAnotherKindAndDestroyedOnes) {
    ze_device_properties_t properties{};
    EXPECT_REFUSED(zeDeviceGetProperties(reinterpret_cast<ze_device_handle_t>(driver), &properties),
                   INVALID_NULL_HANDLE, "hDevice is not the handle of a device");
    EXPECT_REFUSED(zeEventHostSignal(reinterpret_cast<ze_event_handle_t>(device)), INVALID_NULL_HANDLE,
                   "hEvent");
    zes_mem_state_t state{};
    EXPECT_REFUSED(zesMemoryGetState(reinterpret_cast<zes_mem_handle_t>(device), &state), INVALID_NULL_HANDLE,
                   "hMemory");
    const ze_command_list_handle_t destroyed = createList(Group::Compute);
    EXPECT_REFUSED(zeCommandListClose(destroyed), INVALID_NULL_HANDLE, "destroyed");
    EXPECT_REFUSED(zeCommandListDestroy(destroyed), INVALID_NULL_HANDLE, "destroyed");
    EXPECT_EQ(zeDeviceGetProperties(device, &properties), ZE_RESULT_SUCCESS);
}

TEST_F(Api, RefusesANullFirstHandle) {
    if (std::getenv("ZE_ENABLE_LOADER_INTERCEPT") != nullptr)
        GTEST_SKIP() << "an intercepting loader reads the first handle before any driver sees it";
    EXPECT_REFUSED(zeCommandListClose(nullptr), INVALID_NULL_HANDLE,
                   "zeCommandListClose: hCommandList is null");
}

TEST_F(Api, GivesTheAddressOfEveryFunctionThatItImplements) {
    const std::vector<const char *> names{
#include "implemented_functions.inc"
    };
    ASSERT_THAT(names,
                testing::IsSupersetOf({testing::StrEq("zeInit"), testing::StrEq("zetMetricGroupGet")}));
    std::set<void *> addresses{nullptr};
    void *address = nullptr;
    for (const char *name : names) {
        // Asking for it changes how this process allocates. MPICH's tests do so in another.
        if (std::string_view(name) == "zexMemGetIpcHandles")
            continue;
        address = nullptr;
        EXPECT_EQ(zeDriverGetExtensionFunctionAddress(driver, name, &address), ZE_RESULT_SUCCESS) << name;
        EXPECT_TRUE(addresses.insert(address).second) << name << " has no address of its own";
    }
    // An intercepting loader may wrap handles, and only it can unwrap them.
    if (std::getenv("ZE_ENABLE_LOADER_INTERCEPT") == nullptr) {
        CHECK(zeDriverGetExtensionFunctionAddress(driver, "zeCommandListIsImmediate", &address));
        ze_bool_t immediate = 0;
        CHECK(reinterpret_cast<decltype(&zeCommandListIsImmediate)>(address)(direct, &immediate));
        EXPECT_TRUE(immediate);
    }
    for (const char *absent : {"zeRTASBuilderCreateExp", "zeCommandListIs", ""}) {
        EXPECT_REFUSED(zeDriverGetExtensionFunctionAddress(driver, absent, &address), INVALID_ARGUMENT,
                       "no function named");
        EXPECT_EQ(address, nullptr);
    }
}

TEST_F(Api, RefusesNullPointersAndBadEnumerators) {
    ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_command_queue_handle_t queue = nullptr;
    EXPECT_REFUSED(zeCommandQueueCreate(context, nullptr, &desc, &queue), INVALID_NULL_HANDLE,
                   "hDevice is null");
    EXPECT_REFUSED(zeCommandQueueCreate(context, device, nullptr, &queue), INVALID_NULL_POINTER,
                   "desc is null");
    EXPECT_REFUSED(zeCommandQueueCreate(context, device, &desc, nullptr), INVALID_NULL_POINTER,
                   "phCommandQueue is null");
    desc.mode = ZE_COMMAND_QUEUE_MODE_FORCE_UINT32;
    EXPECT_REFUSED(zeCommandQueueCreate(context, device, &desc, &queue), INVALID_ENUMERATION, "desc->mode");
    desc = {.stype = desc.stype, .flags = 1U << 30};
    EXPECT_REFUSED(zeCommandQueueCreate(context, device, &desc, &queue), INVALID_ENUMERATION, "desc->flags");
}

TEST_F(Api, RefusesACyclicChainAndSkipsUnknownStructures) {
    ze_eu_count_ext_t units{.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
    ze_base_properties_t unknown{.stype = ZE_STRUCTURE_TYPE_FORCE_UINT32, .pNext = &unknown};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &unknown};
    EXPECT_REFUSED(zeDeviceGetProperties(device, &properties), INVALID_ARGUMENT, "cyclic");
    unknown.pNext = &units;
    CHECK(zeDeviceGetProperties(device, &properties));
    EXPECT_EQ(properties.pNext, &unknown);
    EXPECT_GT(units.numTotalEUs, 0);
}

TEST_F(Api, RefusesWhatIsNotImplemented) {
    const zet_debug_config_t config{};
    zet_debug_session_handle_t session = nullptr;
    EXPECT_REFUSED(zetDebugAttach(device, &config, &session), UNSUPPORTED_FEATURE, "zetDebugAttach");
}

TEST_F(Api, RefusesOnEachThreadWithItsOwnDescription) {
    EXPECT_REFUSED(zeDeviceGetProperties(device, nullptr), INVALID_NULL_POINTER, "zeDeviceGetProperties");
    std::jthread([&] {
        EXPECT_REFUSED(zeDeviceGet(driver, nullptr, nullptr), INVALID_NULL_POINTER, "pCount");
    }).join();
    EXPECT_THAT(lastError(), testing::StartsWith("zeDeviceGetProperties"));
}

TEST_F(Api, FillsNoMoreThanTheCountAndCorrectsOneTooLarge) {
    const auto groups = zello::enumerate(zeDeviceGetCommandQueueGroupProperties, device);
    std::vector<ze_command_queue_group_properties_t> slots(groups.size() + 1);
    uint32_t count = 1;
    CHECK(zeDeviceGetCommandQueueGroupProperties(device, &count, slots.data()));
    EXPECT_EQ(slots[0].flags, groups[0].flags);
    EXPECT_EQ(slots[1].flags, 0);
    count = static_cast<uint32_t>(slots.size());
    CHECK(zeDeviceGetCommandQueueGroupProperties(device, &count, slots.data()));
    EXPECT_EQ(count, groups.size());
}

TEST_F(Api, AnswersEveryPropertyQuery) {
    const auto answers = [&]<class Properties>(ze_result_t (*query)(ze_device_handle_t, Properties *)) {
        Properties properties{};
        EXPECT_EQ(query(device, &properties), ZE_RESULT_SUCCESS) << lastError();
        return properties;
    };
    EXPECT_STRNE(answers(zeDeviceGetProperties).name, "");
    EXPECT_NE(answers(zeDeviceGetMemoryAccessProperties).hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW,
              0);
    answers(zeDeviceGetImageProperties);
    answers(zeDeviceGetExternalMemoryProperties);
    EXPECT_GT(zello::enumerate(zeDeviceGetMemoryProperties, device).at(0).totalSize, 0);
    for (const auto &cache : zello::enumerate(zeDeviceGetCacheProperties, device))
        EXPECT_GT(cache.cacheSize, 0);
    ze_bool_t reachesItself = 0;
    CHECK(zeDeviceCanAccessPeer(device, device, &reachesItself));
    EXPECT_TRUE(reachesItself);
    ze_api_version_t version{};
    CHECK(zeDriverGetApiVersion(driver, &version));
    EXPECT_GE(version, ZE_API_VERSION_1_17);
    needKernels();
    EXPECT_GE(answers(zeDeviceGetComputeProperties).maxTotalGroupSize, 256);
    EXPECT_GE(answers(zeDeviceGetModuleProperties).spirvVersionSupported, ZE_MAKE_VERSION(1, 2));
}

TEST_F(Api, GivesTheTimerInTheUnitOfTheStructuresVersion) {
    ze_device_properties_t old{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &old));
    EXPECT_EQ(old.timerResolution, 1'000'000'000 / deviceProperties().timerResolution);
}

} // namespace
