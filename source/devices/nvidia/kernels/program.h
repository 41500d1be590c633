#pragma once

#include "compiler/client.h"
#include "compiler/ptx_images.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

struct LoadedEntry {
    Cuda::Kernel handle = nullptr;
    /// Its registers suffice for groups of up to `mostItems`. Larger ones run a form that has fewer.
    uint32_t mostItems = UINT32_MAX;
    Cuda::Kernel forLargerGroups = nullptr;

    Cuda::Kernel handleFor(const backend::Extent &groupSize) const {
        return groupSize[0] * groupSize[1] * groupSize[2] <= mostItems ? handle : forLargerGroups;
    }
};

/// What Launch::code points to.
struct LoadedKernel {
    /// Only a kernel that has `imageUses` has a direct entry.
    LoadedEntry general, direct;
    std::span<const compiler::PtxImageUse> imageUses;
    bool hasOutput = false;
    /// PtxLaunch::stackBytes.
    uint32_t stackBytes = 0;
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
