#pragma once

#include "device_test.h"
#include "sysman_support.h"

inline std::vector<ze_fabric_edge_handle_t> edgesBetween(ze_fabric_vertex_handle_t vertex,
                                                         ze_fabric_vertex_handle_t other) {
    uint32_t count = 0;
    CHECK(zeFabricEdgeGetExp(vertex, other, &count, nullptr));
    std::vector<ze_fabric_edge_handle_t> edges(count);
    CHECK(zeFabricEdgeGetExp(vertex, other, &count, edges.data()));
    return edges;
}

inline void expectToDescribe(ze_fabric_vertex_handle_t vertex, ze_device_handle_t device) {
    EXPECT_EQ(get(zeFabricVertexGetDeviceExp, vertex), device);
    EXPECT_EQ(get(zeDeviceGetFabricVertexExp, device), vertex);
    const auto ofVertex = get(zeFabricVertexGetPropertiesExp, vertex);
    const auto ofDevice = get(zeDeviceGetProperties, device);
    EXPECT_THAT(ofVertex.uuid.id, testing::ElementsAreArray(ofDevice.uuid.id));
    EXPECT_EQ(ofVertex.type, (ofDevice.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) != 0
                                 ? ZE_FABRIC_VERTEX_EXP_TYPE_SUBDEVICE
                                 : ZE_FABRIC_VERTEX_EXP_TYPE_DEVICE);
    EXPECT_FALSE(ofVertex.remote);
    ze_pci_ext_properties_t pci{};
    zeDevicePciGetPropertiesExt(device, &pci); // The host has no address.
    EXPECT_EQ(ofVertex.address.bus, pci.address.bus);
}

/// Names each vertex by its place in the hierarchy, and after a colon those that it has an edge to. It also
/// holds vertices to their devices, and edges to their vertices.
inline std::string drawFabric(ze_driver_handle_t driver) {
    std::map<std::string, ze_fabric_vertex_handle_t> named;
    const auto add = [&](const auto &self, const std::string &prefix, const auto &vertices,
                         const auto &devices) -> void {
        ASSERT_EQ(vertices.size(), devices.size());
        for (size_t i = 0; i < vertices.size(); ++i) {
            expectToDescribe(vertices[i], devices[i]);
            named[prefix + std::to_string(i)] = vertices[i];
            self(self, prefix + std::to_string(i) + ".",
                 zello::enumerate(zeFabricVertexGetSubVerticesExp, vertices[i]),
                 zello::enumerate(zeDeviceGetSubDevices, devices[i]));
        }
    };
    add(add, "", zello::enumerate(zeFabricVertexGetExp, driver), zello::enumerate(zeDeviceGet, driver));

    std::string picture;
    for (const auto &[name, vertex] : named) {
        picture += (picture.empty() ? "" : " ") + name;
        char separator = ':';
        for (const auto &[otherName, other] : named) {
            EXPECT_EQ(edgesBetween(vertex, other), edgesBetween(other, vertex));
            for (auto *edge : edgesBetween(vertex, other)) {
                std::array<ze_fabric_vertex_handle_t, 2> ends{};
                CHECK(zeFabricEdgeGetVerticesExp(edge, &ends[0], &ends[1]));
                EXPECT_THAT(ends, testing::UnorderedElementsAre(vertex, other));
                picture += std::exchange(separator, ',') + otherName;
            }
        }
    }
    return picture;
}
