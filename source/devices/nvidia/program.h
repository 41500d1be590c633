#pragma once

#include "compiler/client.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// What Launch::code points to.
struct LoadedKernel {
    Cuda::Kernel handle = nullptr;
    bool writesText = false;
};

/// Of local memory, what a kernel may have.
uint32_t mostLocalBytes(int device);

std::shared_ptr<const backend::Program> buildProgram(const Gpu &gpu, const compiler::Client &client,
                                                     const backend::ProgramSource &source);

} // namespace nadir::nvidia
