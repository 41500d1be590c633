// The host's metric sources (docs/metrics-host.md). They measure the threads of `rosters`.
#pragma once

#include "backend/metric_source.h"
#include "devices/host/metrics/code_map.h"
#include "devices/host/metrics/roster.h"

namespace nadir::host {

std::unique_ptr<backend::MetricSource> makeIpSamplingSource(Rosters rosters, CodeMap &code);
std::unique_ptr<backend::MetricSource> makeCounterSource(Rosters rosters);

/// The host has one clock for everything.
class HostMetricSource : public backend::MetricSource {
public:
    Clocks readClocks() final {
        const auto now = os::rawMonotonicTime();
        const auto ticks = static_cast<uint64_t>(now.count());
        return {now, ticks, ticks};
    }
};

} // namespace nadir::host
