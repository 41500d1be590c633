// The metric sources of NVIDIA's GPUs (docs/nvidia.md).
#pragma once

#include "backend/metric_source.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// Listing groups opens no context.
using OpenGpu = std::function<Gpu &()>;

std::unique_ptr<backend::MetricSource> makeGpmSource(OpenGpu open, const ze_device_uuid_t &uuid);
std::unique_ptr<backend::MetricSource> makePcSamplingSource(OpenGpu open);

/// Reports are on the host's clock.
class GpuMetricSource : public backend::MetricSource {
public:
    explicit GpuMetricSource(OpenGpu open) : gpu(std::move(open)) {}

    Clocks readClocks() final {
        const auto [host, deviceTicks] = gpu().readClocks();
        return {host, deviceTicks, static_cast<uint64_t>(host.count())};
    }

protected:
    const OpenGpu gpu;
};

} // namespace nadir::nvidia
