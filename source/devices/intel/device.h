#pragma once

#include "devices/intel/gpu.h"

namespace nadir::intel {

/// One tile of `gpu`, or with no `tile` all of them.
std::unique_ptr<backend::Device> makeDevice(Gpu &gpu, std::optional<uint32_t> tile);

} // namespace nadir::intel
