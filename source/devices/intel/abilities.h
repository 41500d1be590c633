// Whether a GPU runs work, and which.
#pragma once

#include "backend/adapter.h"
#include "devices/intel/hardware.h"

namespace nadir::intel {

/// Throws an Error that says why, if the GPU is only monitored.
void requireCompute(const Hardware &hardware);

/// For one that is only monitored, the module and access properties stay 0: it takes no SPIR-V and no
/// allocations.
void describeWork(const Hardware &hardware, backend::Description &description);

} // namespace nadir::intel
