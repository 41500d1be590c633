#pragma once

#include "backend/adapter.h"
#include "devices/intel/hardware.h"

namespace nadir::intel {

/// Of one tile, or with none of the whole GPU. It leaves out what only work needs.
backend::Description describe(const Hardware &hardware, const ze_pci_ext_properties_t &pci,
                              std::optional<uint32_t> tile);

} // namespace nadir::intel
