#include "core/fabric.h"

#include "base/hash.h"
#include "base/structures.h"
#include "core/driver.h"
#include "entry_points.h"

#include <bit>
#include <map>

namespace nadir::core {
namespace {

Digest uuidOf(const FabricVertex &vertex) {
    return std::bit_cast<Digest>(vertex.device().description().device.uuid);
}

/// Only the parts of one card are linked, and no device is linked to what it contains.
std::optional<ze_fabric_edge_exp_properties_t> linkBetween(Device &device, Device &peer) {
    if (&device.card() != &peer.card() || device.isWithin(peer) || peer.isWithin(device))
        return std::nullopt;
    return device.card().linkBetweenParts();
}

/// Makes each vertex and edge on first use: the host's 1,024 leaves have half a million edges.
class Fabric {
public:
    FabricVertex &vertexOf(Device &device) {
        const std::lock_guard lock(mutex_);
        return vertices_.try_emplace(&device, device).first->second;
    }

    /// Null if they are not linked. It is the same edge from either end.
    FabricEdge *edgeBetween(FabricVertex &vertex, FabricVertex &other) {
        const auto link = linkBetween(vertex.device(), other.device());
        if (!link)
            return nullptr;
        FabricEdge::Ends ends{&vertex, &other};
        if (uuidOf(other) < uuidOf(vertex))
            std::swap(ends[0], ends[1]);
        const std::lock_guard lock(mutex_);
        return &edges_.try_emplace(ends, ends, *link).first->second;
    }

private:
    std::mutex mutex_;
    std::map<const Device *, FabricVertex> vertices_;
    std::map<FabricEdge::Ends, FabricEdge> edges_;
};

/// `devices` holds pointers.
void enumerateVertices(uint32_t &count, ze_fabric_vertex_handle_t *slots, const auto &devices) {
    enumerate(count, slots, devices, [](ze_fabric_vertex_handle_t &slot, const auto &device) {
        slot = perProcess<Fabric>().vertexOf(*device).handle();
    });
}

} // namespace

FabricEdge::FabricEdge(Ends ends, const ze_fabric_edge_exp_properties_t &link)
    : ends_(ends), properties_(link) {
    // Every process then has the same name for it, whatever its hierarchy and mask.
    std::string names;
    for (const FabricVertex *end : ends)
        std::ranges::copy(uuidOf(*end), std::back_inserter(names));
    properties_.uuid = std::bit_cast<ze_uuid_t>(digestOf(names));
}

ze_device_p2p_bandwidth_exp_properties_t bandwidthBetween(Device &device, Device &peer) {
    const auto link = linkBetween(device, peer).value_or(ze_fabric_edge_exp_properties_t{});
    return {.logicalBandwidth = link.bandwidth,
            .physicalBandwidth = link.bandwidth,
            .bandwidthUnit = link.bandwidthUnit,
            .logicalLatency = link.latency,
            .physicalLatency = link.latency,
            .latencyUnit = link.latencyUnit};
}

void zeFabricVertexGetExp(Driver &driver, uint32_t &count, ze_fabric_vertex_handle_t *vertices) {
    enumerateVertices(count, vertices, driver.devices());
}

void zeFabricVertexGetSubVerticesExp(FabricVertex &vertex, uint32_t &count,
                                     ze_fabric_vertex_handle_t *subVertices) {
    enumerateVertices(count, subVertices, vertex.device().subDevices());
}

void zeFabricVertexGetPropertiesExp(FabricVertex &vertex, ze_fabric_vertex_exp_properties_t &properties) {
    const Device &device = vertex.device();
    const ze_pci_address_ext_t at = device.description().pci.value_or(ze_pci_ext_properties_t{}).address;
    fillOutput(properties, {.uuid = std::bit_cast<ze_uuid_t>(uuidOf(vertex)),
                            .type = device.parent() != nullptr ? ZE_FABRIC_VERTEX_EXP_TYPE_SUBDEVICE
                                                               : ZE_FABRIC_VERTEX_EXP_TYPE_DEVICE,
                            .address = {at.domain, at.bus, at.device, at.function}});
}

void zeFabricVertexGetDeviceExp(FabricVertex &vertex, ze_device_handle_t &device) {
    device = vertex.device().handle();
}

void zeDeviceGetFabricVertexExp(Device &device, ze_fabric_vertex_handle_t &vertex) {
    vertex = perProcess<Fabric>().vertexOf(device).handle();
}

void zeFabricEdgeGetExp(FabricVertex &vertex, FabricVertex &other, uint32_t &count,
                        ze_fabric_edge_handle_t *edges) {
    FabricEdge *edge = perProcess<Fabric>().edgeBetween(vertex, other);
    enumerateHandles(count, edges, std::span(&edge, edge != nullptr ? 1 : 0));
}

void zeFabricEdgeGetVerticesExp(FabricEdge &edge, ze_fabric_vertex_handle_t &vertex,
                                ze_fabric_vertex_handle_t &other) {
    vertex = edge.ends()[0]->handle();
    other = edge.ends()[1]->handle();
}

void zeFabricEdgeGetPropertiesExp(FabricEdge &edge, ze_fabric_edge_exp_properties_t &properties) {
    fillOutput(properties, edge.properties());
}

} // namespace nadir::core
