// What Windows counts of any GPU's memory and engines. Failures are Errors.
#pragma once

#include "os_interface/windows/d3dkmt.h"

#include <vector>

namespace nadir::os {

/// By where the memory lies.
struct SegmentBytes {
    uint64_t onGpu = 0;
    uint64_t inSystem = 0;
};

struct GpuProcess {
    uint32_t id = 0;
    SegmentBytes committed;
    /// The engines on which it has ever run.
    std::vector<uint32_t> nodes;
};

class GpuStatistics {
public:
    explicit GpuStatistics(LUID luid);

    uint32_t nodeCount() const { return nodeCount_; }
    SegmentBytes readResidentBytes() const;
    /// Those that use the GPU, of those that this user may inspect, by rising id.
    std::vector<GpuProcess> readProcesses() const;

private:
    using Query = d3dkmt::QueryStatistics;

    Query::Result read(Query::Type type, uint32_t number) const;

    const LUID luid_;
    uint32_t nodeCount_ = 0;
    /// For each segment.
    std::vector<uint64_t SegmentBytes::*> places_;
};

} // namespace nadir::os
