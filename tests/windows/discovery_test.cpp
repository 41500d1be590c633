#include "card_test.h"

namespace {

using Discovery = CardTest;

std::vector<std::string> extensionsOf(ze_driver_handle_t driver) {
    std::vector<std::string> names;
    for (const auto &extension : enumerate(zeDriverGetExtensionProperties, driver))
        names.emplace_back(extension.name);
    return names;
}

TEST_F(Discovery, ListsIntelsGpusAfterTheHost) {
    EXPECT_EQ(ask(zeDeviceGetProperties, enumerate(zeDeviceGet, startDrivers().at(0)).at(0)).deviceId,
              NADIR_HOST_DEVICE_ID);
    const auto devices = enumerate(zeDeviceGet, driver);
    ASSERT_EQ(devices.size(), 2);
    EXPECT_EQ(ask(zeDeviceGetProperties, devices[0]).deviceId, 0xe20b);
    const auto second = ask(zeDeviceGetProperties, devices[1]);
    EXPECT_EQ(second.deviceId, 0x7d55);
    EXPECT_NE(second.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 0);
}

TEST_F(Discovery, DescribesACard) {
    auto *device = enumerate(zeDeviceGet, driver).at(0);
    ze_device_luid_ext_properties_t luid{.stype = ZE_STRUCTURE_TYPE_DEVICE_LUID_EXT_PROPERTIES};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &luid};
    CHECK(zeDeviceGetProperties(device, &properties));
    EXPECT_THAT(properties.name, testing::HasSubstr("B580"));
    EXPECT_EQ(properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 0);
    EXPECT_EQ(properties.coreClockRate, 2850);
    EXPECT_EQ(properties.numSlices * properties.numSubslicesPerSlice * properties.numEUsPerSubslice, 160);
    EXPECT_THAT(properties.uuid.id, ElementsAre(0x86, 0x80, 0x0b, 0xe2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0));
    EXPECT_THAT(luid.luid.id, ElementsAre(0x80, 0xb5, 1, 0, 0, 0, 0, 0));
    EXPECT_EQ(luid.nodeMask, 1);
    EXPECT_EQ(enumerate(zeDeviceGetMemoryProperties, device).at(0).totalSize, b580().dedicatedBytes);
    const auto pci = ask(zeDevicePciGetPropertiesExt, device);
    EXPECT_EQ(pci.address.bus, 3);
    EXPECT_EQ(pci.maxSpeed.genVersion, 4);
    EXPECT_THAT(extensionsOf(driver), testing::Contains(ZE_DEVICE_LUID_EXT_NAME));
    EXPECT_THAT(extensionsOf(startDrivers().at(0)), testing::Not(testing::Contains(ZE_DEVICE_LUID_EXT_NAME)));
}

TEST_F(Discovery, OffersNoWorkOnAGpu) {
    const auto devices = enumerate(zeDeviceGet, driver);
    EXPECT_THAT(enumerate(zeDeviceGetCommandQueueGroupProperties, devices[1]), testing::IsEmpty());
    EXPECT_EQ(ask(zeDeviceGetModuleProperties, devices[1]).spirvVersionSupported, 0);
    ze_bool_t reaches = 1;
    CHECK(zeDeviceCanAccessPeer(devices[0], devices[1], &reaches));
    EXPECT_FALSE(reaches);
    const ze_context_desc_t desc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    zello::Owned context(zeContextDestroy);
    CHECK(zeContextCreate(driver, &desc, context.address()));
    const ze_device_mem_alloc_desc_t onDevice{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *memory = nullptr;
    EXPECT_REFUSED(zeMemAllocDevice(context, &onDevice, 64, 0, devices[1], &memory), UNSUPPORTED_FEATURE,
                   "monitors Intel GPUs");
}

TEST_F(Discovery, SendsNoEscapeAtTheStart) {
    EXPECT_THAT(machine().escapes, testing::IsEmpty());
}

TEST(Start, HasOnlyTheHostWithoutAnIntelGpu) {
    machine().gpus[0].isPresent = false;
    machine().gpus[1].isPresent = false;
    EXPECT_EQ(startDrivers().size(), 1);
}

TEST(Start, GivesWhatWindowsKnowsWithoutTheEscapeCode) {
    machine();
    zello::setVariable("NADIR_KMD_ESCAPE_CODE", "");
    auto *card = enumerate(zeDeviceGet, startDrivers().at(1)).at(0);
    EXPECT_THAT(enumerate(zesDeviceEnumPowerDomains, card), testing::IsEmpty());
    EXPECT_EQ(ask(zesDevicePciGetProperties, card).address.bus, 3);
    EXPECT_EQ(ask(zesDevicePciGetState, card).speed.gen, -1);
    auto *memory = enumerate(zesDeviceEnumMemoryModules, card).at(0);
    EXPECT_EQ(ask(zesMemoryGetState, memory).size, b580().dedicatedBytes);
    zes_mem_bandwidth_t bandwidth{};
    EXPECT_REFUSED(zesMemoryGetBandwidth(memory, &bandwidth), UNSUPPORTED_FEATURE, "NADIR_KMD_ESCAPE_CODE");
    EXPECT_THAT(machine().escapes, testing::IsEmpty());
}

TEST(Start, KeepsTheGpusWithAWrongEscapeCode) {
    zello::setVariable("NADIR_KMD_ESCAPE_CODE", " 7 ");
    auto *card = enumerate(zeDeviceGet, startDrivers().at(1)).at(0);
    EXPECT_EQ(ask(zeDeviceGetProperties, card).deviceId, 0xe20b);
    uint32_t count = 0;
    EXPECT_REFUSED(zesDeviceEnumFans(card, &count, nullptr), UNKNOWN, "refuses");
}

} // namespace
