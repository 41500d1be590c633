#pragma once

#include "compiler/helper/host/frame.h"
#include "compiler/helper/host/item.h"

namespace nadir::compiler {

struct GroupPlan {
    /// Zeros where only the launch tells.
    backend::Extent groupSize;
    HostLayout layout;
    /// Of a merged layout: a group's rows take their turns before its neighbour's, as they may share cache
    /// lines.
    bool columnsFirst;
    Barriers barriers;
    uint64_t frameBytes;
    /// What a work-item reads and writes, if it has stores that may pass the caches by. Otherwise 0.
    uint64_t streamedBytes;
};

/// Makes the HostEntry that runs a finished item for every sub-group of some groups, and erases the item.
llvm::Function &makeWorkGroupFunction(llvm::Function &item, const backend::KernelInfo &info,
                                      const GroupPlan &plan);

/// Ends each loop over sub-groups at the first that a test such as `id < n` leaves with nothing to do.
void narrowLoops(llvm::Function &entry);

} // namespace nadir::compiler
