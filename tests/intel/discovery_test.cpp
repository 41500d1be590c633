#include "emulated_test.h"

#include <nadir/nadir.h>

#include <set>

namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

struct Facts {
    uint32_t eus;
    uint32_t ipVersion;
};

Facts factsOf(ze_device_handle_t device) {
    ze_device_ip_version_ext_t version{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_eu_count_ext_t units{.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT, .pNext = &version};
    get(zeDeviceGetProperties, device, {.pNext = &units});
    return {units.numTotalEUs, version.ipVersion};
}

/// The result of initialising, and what that wrote to standard error.
std::pair<ze_result_t, std::string> initialise() {
    testing::internal::CaptureStderr();
    const ze_result_t result = zesInit(0);
    return {result, testing::internal::GetCapturedStderr()};
}

EMULATED_TEST(Discovery, DescribesEachCardAsItIsSold, EVERY_MACHINE) {
    struct Sold {
        const char *name;
        Facts facts;
        uint64_t gibibytes;
        int32_t generation, lanes;
    };
    const Sold sold =
        std::map<std::string, Sold>{{"b580", {"B580", {160, 0x05004000}, 12, 4, 8}},
                                    {"a380-i915", {"A380", {128, 0x030E0005}, 6, 4, 8}},
                                    {"max1550x2", {"Max 1550", {1024, 0x030F0007}, 128, 5, 16}}}[machine];
    auto *gpu = coreDevices().at(0);
    EXPECT_THAT(get(zeDeviceGetProperties, gpu).name, HasSubstr(sold.name));
    EXPECT_THAT(factsOf(gpu), FieldsAre(sold.facts.eus, sold.facts.ipVersion));
    // The firmware keeps some.
    EXPECT_NEAR(static_cast<double>(enumerate(zeDeviceGetMemoryProperties, gpu).at(0).totalSize) /
                    (sold.gibibytes << 30),
                0.97, 0.031);
    const ze_pci_ext_properties_t pci = get(zeDevicePciGetPropertiesExt, gpu);
    EXPECT_EQ(pci.address.bus, 0x13);
    EXPECT_THAT(pci.maxSpeed, FieldsAre(sold.generation, sold.lanes, testing::Gt(15'000'000'000)));
    const auto groups = enumerate(zeDeviceGetCommandQueueGroupProperties, gpu);
    EXPECT_NE(groups.at(0).flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE, 0);
    EXPECT_EQ(groups.at(1).flags, ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY);
}

EMULATED_TEST(Discovery, LeavesTheHostOutWhereAGpuComputes, "b580") {
    unsetenv("NADIR_BACKENDS");
    EXPECT_EQ(get(zeDeviceGetProperties, coreDevices().at(0)).deviceId, 0xE20B);
    uint32_t count = 0;
    CHECK(zeDriverGet(&count, nullptr));
    EXPECT_EQ(count, 1);
}

EMULATED_TEST(Discovery, ListsACardThatComputesFirst, "max1550x2") {
    card.setDeviceId(0x0BFF);
    EXPECT_EQ(get(zeDeviceGetProperties, coreDevices().at(0)).deviceId, 0x0BD5);
}

EMULATED_TEST(Discovery, ListsTheHostFirstWhereNoGpuComputes, "b580") {
    unsetenv("NADIR_BACKENDS");
    card.setDeviceId(0x0BFF);
    EXPECT_EQ(get(zeDeviceGetProperties, coreDevices().at(0)).deviceId, NADIR_HOST_DEVICE_ID);
    CHECK(zesInit(0));
    std::array<zes_driver_handle_t, 3> drivers{};
    uint32_t count = drivers.size();
    CHECK(zesDriverGet(&count, drivers.data()));
    ASSERT_EQ(count, 2);
    EXPECT_EQ(get(zesDeviceGetProperties, enumerate(zesDeviceGet, drivers[1]).at(0)).core.deviceId, 0x0BFF);
}

EMULATED_TEST(Discovery, GivesTwinCardsAndTheirTilesUuidsOfTheirOwn, "max1550x2") {
    std::set<std::string> seen;
    const auto expectFound = [&](ze_device_handle_t core, size_t index, std::optional<uint32_t> tile) {
        const auto uuid = std::bit_cast<zes_uuid_t>(get(zeDeviceGetProperties, core).uuid);
        seen.emplace(std::begin(uuid.id), std::end(uuid.id));
        zes_device_handle_t found = nullptr;
        ze_bool_t onTile = 0;
        uint32_t number = 0;
        CHECK(zesDriverGetDeviceByUuidExp(driver(), uuid, &found, &onTile, &number));
        EXPECT_EQ(found, device(index));
        EXPECT_EQ(onTile != 0 ? std::optional(number) : std::nullopt, tile);
        EXPECT_EQ(enumerate(zesDeviceEnumMemoryModules, core), enumerate(zesDeviceEnumMemoryModules, found));
    };
    for (size_t index = 0; index < 2; ++index) {
        expectFound(coreDevices().at(index), index, std::nullopt);
        for (uint32_t tile = 0; tile < 2; ++tile)
            expectFound(enumerate(zeDeviceGetSubDevices, coreDevices().at(index)).at(tile), index, tile);
    }
    EXPECT_EQ(seen.size(), 6);
    // Programs store them: vendor, device, revision, address, tile.
    EXPECT_THAT(get(zeDeviceGetProperties, enumerate(zeDeviceGetSubDevices, coreDevices()[1])[1]).uuid.id,
                ElementsAre(0x86, 0x80, 0xD5, 0x0B, 0x2F, 0, 0, 0, 0x23, 0, 0, 0, 0, 0, 0, 2));
}

EMULATED_TEST(Discovery, ListsTheOneCardThatAContainerHas, "max1550x2") {
    control::Card(1).enterContainer();
    ASSERT_EQ(enumerate(zesDeviceGet, driver()).size(), 1);
    EXPECT_EQ(get(zesDevicePciGetProperties, device()).address.bus, 0x23);
}

EMULATED_TEST(Discovery, ListsTheCardsThatOpenAndNamesTheOthers, "max1550x2") {
    control::refuse(card.renderNode());
    EXPECT_THAT(initialise(), FieldsAre(ZE_RESULT_SUCCESS, HasSubstr("0000:13:00.0 is left out")));
    EXPECT_EQ(enumerate(zesDeviceGet, driver()).size(), 1);
}

EMULATED_TEST(Discovery, SaysWhyThereIsNoDevice, "b580") {
    control::refuse(card.renderNode());
    EXPECT_THAT(initialise(), FieldsAre(testing::Ne(ZE_RESULT_SUCCESS),
                                        HasSubstr("Permission denied; join the node's group")));
}

EMULATED_TEST(Discovery, FindsACardThatAppearsAfterAFailure, "b580") {
    card.unplug();
    EXPECT_THAT(initialise(), FieldsAre(ZE_RESULT_ERROR_UNINITIALIZED, HasSubstr("has a device")));
    card.plug();
    ASSERT_EQ(zesInit(0), ZE_RESULT_SUCCESS);
    EXPECT_EQ(enumerate(zesDeviceGet, driver()).size(), 1);
}

EMULATED_TEST(Discovery, MonitorsACardOfUnknownId, "b580", "a380-i915") {
    card.setDeviceId(0xABCD);
    EXPECT_THAT(get(zesDeviceGetProperties, device()).core.name, HasSubstr("0xabcd"));
    EXPECT_GT(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GPU)), 20);
    EXPECT_EQ(get(zesMemoryGetProperties, all(zesDeviceEnumMemoryModules).at(0)).location,
              ZES_MEM_LOC_DEVICE);
    const zello::Session session;
    const ze_command_queue_desc_t desc{};
    ze_command_queue_handle_t queue = nullptr;
    EXPECT_REFUSED(zeCommandQueueCreate(session.context, session.device, &desc, &queue), UNSUPPORTED_VERSION,
                   "PCI id 0xabcd");
}

EMULATED_TEST(Discovery, ListsACardThatIsWedgedAlready, "b580", "a380-i915") {
    card.wedge();
    EXPECT_EQ(get(zesDeviceGetState, device()).reset, ZES_RESET_REASON_FLAG_WEDGED);
    EXPECT_REFUSED(zeDeviceGetStatus(coreDevices().at(0)), DEVICE_LOST, "wedged");
}

} // namespace
