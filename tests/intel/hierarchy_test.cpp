#include "blackbox/fabric_test.h"
#include "emulated_test.h"

namespace {

using testing::ElementsAre;

/// The bus of each listed device, then ".tile" if it is one.
std::vector<std::string> names(const std::vector<ze_device_handle_t> &devices) {
    std::vector<std::string> found;
    for (auto *device : devices) {
        const uint8_t tile = get(zeDeviceGetProperties, device).uuid.id[15];
        found.push_back(std::to_string(get(zeDevicePciGetPropertiesExt, device).address.bus) +
                        (tile != 0 ? "." + std::to_string(tile - 1) : ""));
    }
    return found;
}

EMULATED_TEST(Hierarchy, LetsALoneTileStandInForItsCard, "max1550x2") {
    setenv("ZE_AFFINITY_MASK", "1, 0.1", 1);
    setenv("ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1", 1);
    const auto devices = coreDevices();
    ASSERT_THAT(names(devices), ElementsAre("19.1", "35"));
    EXPECT_EQ(get(zeDeviceGetRootDevice, devices[0]), nullptr);
    EXPECT_EQ(get(zeDeviceGetProperties, devices[0]).flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE, 0);
    EXPECT_THAT(names(enumerate(zeDeviceGetSubDevices, devices[1])), ElementsAre("35.0", "35.1"));
}

EMULATED_TEST(Hierarchy, LeavesSysmanItsViewWhenFlatAndMasked, "max1550x2") {
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "FLAT", 1);
    setenv("ZE_AFFINITY_MASK", "3", 1);
    ASSERT_THAT(names(coreDevices()), ElementsAre("35.1"));
    EXPECT_EQ(get(zesDeviceGetProperties, device(0)).numSubdevices, 2);
    EXPECT_EQ(enumerate(zesDeviceEnumMemoryModules, coreDevices()[0]),
              enumerate(zesDeviceEnumMemoryModules, device(1)));
}

EMULATED_TEST(Hierarchy, LeadsFromCombinedTilesToTheirCards, "max1550x2") {
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMBINED", 1);
    const auto tiles = coreDevices();
    ASSERT_THAT(names(tiles), ElementsAre("19.0", "19.1", "35.0", "35.1"));
    EXPECT_THAT(enumerate(zeDeviceGetSubDevices, get(zeDeviceGetRootDevice, tiles[3])),
                ElementsAre(tiles[2], tiles[3]));
}

EMULATED_TEST(Fabric, LinksTheTilesOfACardAndNoCards, EVERY_MACHINE) {
    const bool hasTiles = machine == "max1550x2";
    EXPECT_EQ(drawFabric(zello::Session().driver), hasTiles ? "0 0.0:0.1 0.1:0.0 1 1.0:1.1 1.1:1.0" : "0");
}

EMULATED_TEST(Fabric, KnowsTheCardsThatAFlatHierarchyHides, "max1550x2") {
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "FLAT", 1);
    setenv("ZE_AFFINITY_MASK", "1,2,3", 1);
    EXPECT_EQ(drawFabric(zello::Session().driver), "0 1:2 2:1");
}

EMULATED_TEST(Fabric, LeavesALoneTileWithoutEdges, "max1550x2") {
    setenv("ZE_AFFINITY_MASK", "0.1,1", 1);
    EXPECT_EQ(drawFabric(zello::Session().driver), "0 1 1.0:1.1 1.1:1.0");
}

EMULATED_TEST(Fabric, DescribesAnEdgeAsIntelsDriverDoes, "max1550x2") {
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMBINED", 1);
    const zello::Session session;
    EXPECT_EQ(drawFabric(session.driver), "0:1 1:0 2:3 3:2");
    const auto tiles = enumerate(zeFabricVertexGetExp, session.driver);
    const auto edge = get(zeFabricEdgeGetPropertiesExp, edgesBetween(tiles.at(0), tiles.at(1)).at(0));
    EXPECT_STREQ(edge.model, "MDFI");
    EXPECT_EQ(edge.duplexity, ZE_FABRIC_EDGE_EXP_DUPLEXITY_FULL_DUPLEX);
    EXPECT_EQ(edge.bandwidthUnit, ZE_BANDWIDTH_UNIT_UNKNOWN);
}

EMULATED_TEST(Descriptors, AreThoseOfTheCardAsItIsSold, EVERY_MACHINE) {
    // SIMD width, slices, sub-slices in each, EUs in each, threads in each, bits of the memory bus, GB/s.
    // i915 shows every sub-slice in one slice.
    const std::array<uint32_t, 7> sold =
        std::map<std::string, std::array<uint32_t, 7>>{{"b580", {16, 5, 4, 8, 8, 192, 456}},
                                                       {"a380-i915", {8, 1, 8, 16, 8, 96, 186}},
                                                       {"max1550x2", {16, 8, 16, 8, 8, 8192, 3276}}}[machine];
    auto *gpu = coreDevices().at(0);
    const ze_device_properties_t device = get(zeDeviceGetProperties, gpu);
    ze_device_memory_ext_properties_t speed{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES};
    const auto memory = enumerate(zeDeviceGetMemoryProperties, gpu, {.pNext = &speed}).at(0);
    EXPECT_EQ(speed.bandwidthUnit, ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC);
    EXPECT_THAT(sold, ElementsAre(device.physicalEUSimdWidth, device.numSlices, device.numSubslicesPerSlice,
                                  device.numEUsPerSubslice, device.numThreadsPerEU, memory.maxBusWidth,
                                  speed.readBandwidth));
}

} // namespace
