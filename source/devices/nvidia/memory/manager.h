#pragma once

#include "backend/memory.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// `gpuOf` opens a device's GPU, or for null any.
std::unique_ptr<backend::MemoryManager> makeMemoryManager(std::function<Gpu &(backend::Adapter *)> gpuOf);

} // namespace nadir::nvidia
