// The fabric of the host's partitions. tests/intel has that of cards and tiles.

#include "fabric_test.h"
#include "host_partitions.h"
#include "new_process.h"

#include <set>

namespace {

TEST(HostFabric, LinksThePartitionsThatTheModeAndTheMaskLeave) {
    const std::vector<std::array<const char *, 4>> cases{
        {"1", "", "", "0"},
        {"2", "", "", "0 0.0:0.1 0.1:0.0"},
        {"3", "FLAT", "", "0:1,2 1:0,2 2:0,1"},
        {"3", "COMBINED", "2,0", "0:1 1:0"},
        {"4", "", "0.2", "0"},
        {"2x2", "", "0.0,0.1.1", "0 0.0:0.1 0.0.0:0.0.1,0.1 0.0.1:0.0.0,0.1 0.1:0.0,0.0.0,0.0.1"},
    };
    for (const auto &each : cases) {
        IN_NEW_PROCESS("^$", configure(each[0], each[1], each[2]);
                       EXPECT_EQ(drawFabric(zello::Session().driver), each[3]))
            << each[0] << ", " << each[1] << ", " << each[2];
    }
}

void expectEdgesOfSystemMemory() {
    const auto vertices = zello::enumerate(zeFabricVertexGetExp, zello::Session().driver);
    std::set<std::string> uuids;
    for (const auto &[from, to] : {std::pair(0, 1), {0, 2}, {1, 2}}) {
        const auto properties =
            get(zeFabricEdgeGetPropertiesExp, edgesBetween(vertices.at(from), vertices.at(to)).at(0));
        EXPECT_STREQ(properties.model, "System memory");
        EXPECT_EQ(properties.bandwidthUnit, ZE_BANDWIDTH_UNIT_UNKNOWN);
        EXPECT_EQ(properties.latencyUnit, ZE_LATENCY_UNIT_UNKNOWN);
        uuids.insert(testing::PrintToString(properties.uuid.id));
    }
    EXPECT_EQ(uuids.size(), 3);
}

TEST(HostFabric, NamesEachEdgeAndInventsNoFigures) {
    IN_NEW_PROCESS("^$", configure("3", "FLAT", ""); expectEdgesOfSystemMemory());
}

using Fabric = DeviceTest;

TEST_F(Fabric, ReportsTheBandwidthsOfPeersAndEnginesAsUnknown) {
    constexpr auto stale = ZE_BANDWIDTH_UNIT_BYTES_PER_CLOCK;
    const auto leaves = zello::leavesOf(device);
    ze_device_p2p_bandwidth_exp_properties_t link{ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES,
                                                  nullptr, 1, 1, stale};
    ze_device_p2p_properties_t peers{ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, &link};
    CHECK(zeDeviceGetP2PProperties(leaves.front(), leaves.back(), &peers));
    EXPECT_EQ(link.logicalBandwidth, 0);
    EXPECT_EQ(link.bandwidthUnit, ZE_BANDWIDTH_UNIT_UNKNOWN);

    ze_copy_bandwidth_exp_properties_t engine{ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES, nullptr, 1,
                                              stale};
    zello::enumerate(zeDeviceGetCommandQueueGroupProperties, device,
                     {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES, &engine});
    EXPECT_EQ(engine.copyBandwidth, 0);
    EXPECT_EQ(engine.copyBandwidthUnit, ZE_BANDWIDTH_UNIT_UNKNOWN);
}

TEST_F(Fabric, RefusesAHandleOfAnotherKind) {
    auto *vertex = get(zeDeviceGetFabricVertexExp, device);
    uint32_t count = 0;
    EXPECT_REFUSED(
        zeFabricEdgeGetExp(vertex, reinterpret_cast<ze_fabric_vertex_handle_t>(device), &count, nullptr),
        INVALID_NULL_HANDLE, "a fabric vertex");
    EXPECT_REFUSED(attempt(zeFabricEdgeGetPropertiesExp, reinterpret_cast<ze_fabric_edge_handle_t>(vertex)),
                   INVALID_NULL_HANDLE, "a fabric edge");
}

} // namespace
