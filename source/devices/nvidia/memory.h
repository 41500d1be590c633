#pragma once

#include "backend/memory.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// `gpuOf` opens a device's GPU, or for null any.
std::unique_ptr<backend::MemoryManager> makeMemoryManager(std::function<Gpu &(backend::Adapter *)> gpuOf);

enum class Residence : uint8_t { Plain, Pinned, Device };

/// The caller has a Gpu::Use.
Residence residenceOf(const void *address);

} // namespace nadir::nvidia
