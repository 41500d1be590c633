// The metric sources of an Intel GPU (docs/metrics-intel.md).
#pragma once

#include "base/settings.h"
#include "devices/intel/hardware.h"
#include "devices/intel/metrics/observer.h"

namespace nadir::intel {

class Gpu;

/// The tile that a source measures. The references last as long as the process.
struct Subject {
    const Hardware &hardware;
    uint32_t tile;
    const Settings &settings;
    std::shared_ptr<Observer> observer;
    /// Opens the GPU for work, which only queries need.
    std::function<Gpu &()> gpu;
};

std::unique_ptr<backend::MetricSource> makeOaSource(Subject subject);
std::unique_ptr<backend::MetricSource> makeStallSource(Subject subject);

} // namespace nadir::intel
