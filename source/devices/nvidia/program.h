#pragma once

#include "compiler/client.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// What Launch::code points to.
struct LoadedKernel {
    Cuda::Kernel handle = nullptr;
    bool writesText = false;
};

/// CUPTI tells an instruction by its function's name and an offset. Values of the metric IP are that offset
/// from here. Users store them.
uint64_t startOfCode(std::string_view entry);
inline constexpr uint64_t mostCodeBytes = 1 << 24;

/// Of local memory, what a kernel may have.
uint32_t mostLocalBytes(int device);

std::shared_ptr<const backend::Program> buildProgram(Gpu &gpu, const compiler::Client &client,
                                                     const backend::ProgramSource &source);

} // namespace nadir::nvidia
