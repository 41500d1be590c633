// Fits an item to the shape of its launches, and deals its work-items out to lanes.
#pragma once

#include "compiler/helper/host/item.h"
#include "compiler/host_isa.h"

namespace nadir::compiler {

/// For an item that does not see sub-groups: HostKernel::mayMerge.
bool mayMerge(llvm::Function &item, const backend::KernelInfo &info);

/// Before it is optimized: tells the item what is known of its launches. Returns whether its rows are to run
/// on through neighbouring groups. The parameter for the local id in x is then the global one.
bool specialize(llvm::Function &item, const HostShape &shape, const HostIsa &isa, const Passes &passes);

/// For the optimized item.
HostLayout chooseLayout(llvm::Function &item, const HostKernelRequest &request, const HostIsa &isa,
                        bool merged);

/// Makes the local ids depend on the lane. In rows, the parameters for them are lane 0's. A flat layout uses
/// only FirstItemParameter.
void assignLanes(llvm::Function &item, const HostLayout &layout, const HostShape &shape);

} // namespace nadir::compiler
