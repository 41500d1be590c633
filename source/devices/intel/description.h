#pragma once

#include "backend/adapter.h"
#include "devices/intel/hardware.h"

namespace nadir::intel {

/// Throws an Error that says why, if the GPU is only monitored.
void requireCompute(const Hardware &hardware);

/// Of one tile, or with none of the whole GPU.
backend::Description describe(const Hardware &hardware, const ze_pci_ext_properties_t &pci,
                              std::optional<uint32_t> tile);

} // namespace nadir::intel
