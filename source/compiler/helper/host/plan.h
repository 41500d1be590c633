#pragma once

#include "compiler/host_image.h"

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// What the second stage was asked for, and what its passes have decided. It lies in the module's flags.
struct Plan {
    HostShape shape;
    /// HostKernel::fixedLanes.
    uint32_t fixedLanes = 0;
    /// Of a tuned form. The facts about arguments have been applied.
    backend::Extent groupCount{};
    HostVariant variant;
    /// The groups that the form may be asked to run. Without it, zeros.
    HostBox groups;
    /// Each work-item of a loop takes every nth element, as most code from CUDA has it.
    bool stridesByGrid = false;
    /// Its rows run on through neighbouring groups. The parameter for the local id in x is then the global
    /// one.
    bool merged = false;
    HostLayout layout;
    /// Of a merged layout: a group's rows take their turns before its neighbour's, as they may share cache
    /// lines.
    bool columnsFirst = false;
    /// What a work-item reads and writes, if it has stores that may pass the caches by. Otherwise 0.
    uint64_t streamedBytes = 0;
    bool defersAdds = false;

    /// How many the kernel's own function has.
    uint32_t barriers = 0;
    /// All sub-groups come to the same barriers, and finish together.
    bool inStep = false;
    /// GroupFrameParameter points to this many pairs of 64-bit words. The item reads the first of a pair and
    /// writes the second, which is to be copied over the first when all sub-groups have reached the barrier.
    uint32_t groupWords = 0;
    /// A sub-group's frames together.
    uint32_t frameBytes = 0;

    /// Fields that the module lacks keep their defaults.
    static Plan of(const llvm::Module &module);
    void storeIn(llvm::Module &module) const;
};

} // namespace nadir::compiler
