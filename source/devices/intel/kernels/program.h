#pragma once

#include "backend/adapter.h"
#include "base/settings.h"
#include "devices/intel/hardware.h"
#include "devices/intel/memory/own_memory.h"

namespace nadir::intel {

/// Compiles SPIR-V or OpenCL C, or takes a native binary, and loads it. The first three arguments outlive the
/// program.
std::shared_ptr<const backend::Program> buildProgram(const Hardware &hardware, OwnMemory &memory,
                                                     const Settings &settings,
                                                     const backend::ProgramSource &source);

/// From OpenCL C, with Intel's own front end.
backend::Translation translateSource(const Hardware &hardware, const Settings &settings,
                                     const backend::ProgramInput &input,
                                     std::span<const backend::Header> headers);

/// Fills in what kernels may do on a GPU that can compute.
void describeKernels(const Hardware &hardware, backend::Description &description);

} // namespace nadir::intel
