// Finds the GPUs, as a rule without cuInit. That call takes long, and leaves CUDA unusable in every child
// that is forked after it, and a program that only monitors needs none of it.
#pragma once

#include <level_zero/ze_api.h>

#include <optional>
#include <vector>

namespace nadir::nvidia {

struct FoundGpu {
    ze_device_uuid_t uuid;
    /// Its CUdevice, if CUDA was asked for the list.
    std::optional<int> device;
};

/// The GPUs that CUDA shows or will show, and that Nadir can use, in PCI order. They come from NVML and
/// CUDA_VISIBLE_DEVICES. CUDA is asked if it has started already, or if those two leave any doubt.
std::vector<FoundGpu> findGpus();

/// Starts CUDA, and returns the GPU's CUdevice. Throws if CUDA fails, or does not show the GPU.
int cudaDeviceOf(const FoundGpu &gpu);

} // namespace nadir::nvidia
