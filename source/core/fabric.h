// The fabric: a vertex for each device that the application sees, and an edge for each link between two of
// them. A route over PCIe is no edge: clients take an edge for a link of its own, and plan their transfers by
// it. Vertices and edges live as long as the process, and any thread may use them.
#pragma once

#include "core/device.h"

namespace nadir::core {

class FabricVertex : public Object<FabricVertex, ze_fabric_vertex_handle_t> {
public:
    static constexpr const char *noun = "a fabric vertex";

    explicit FabricVertex(Device &device) : device_(device) {}

    Device &device() const { return device_; }

private:
    Device &device_;
};

class FabricEdge : public Object<FabricEdge, ze_fabric_edge_handle_t> {
public:
    static constexpr const char *noun = "a fabric edge";

    /// The one with the lower UUID comes first.
    using Ends = std::array<FabricVertex *, 2>;

    FabricEdge(Ends ends, const ze_fabric_edge_exp_properties_t &link);

    const Ends &ends() const { return ends_; }
    const ze_fabric_edge_exp_properties_t &properties() const { return properties_; }

private:
    Ends ends_;
    ze_fabric_edge_exp_properties_t properties_;
};

/// The figures of the link between two devices. Their units are unknown if there is no link.
ze_device_p2p_bandwidth_exp_properties_t bandwidthBetween(Device &device, Device &peer);

} // namespace nadir::core
