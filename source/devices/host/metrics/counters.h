// The reports of the group HostCounters.
#pragma once

#include "backend/metric_definition.h"
#include "os_interface/thread_meters.h"

namespace nadir::host {

/// Users keep these in files. It is the same on every machine, with zeros for what one cannot count.
struct CounterReport {
    /// os::rawMonotonicTime().
    uint64_t nanoseconds = 0;
    uint64_t marker = 0;
    os::ThreadCounts counts;
};

backend::GroupDefinition defineCounters(zet_metric_group_sampling_type_flag_t sampling,
                                        std::span<const os::HardwareEvent> events);

} // namespace nadir::host
