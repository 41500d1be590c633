#pragma once

#include "backend/adapter.h"
#include "devices/host/cpu.h"

namespace nadir::host {

/// Fills in what kernels may do, and their limits.
void describeKernels(const Cpu &cpu, backend::Description &description);

} // namespace nadir::host
