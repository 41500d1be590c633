// Fits an item to the shape of its launches, and deals its work-items out to lanes.
#pragma once

#include "compiler/helper/host/item.h"
#include "compiler/helper/host/plan.h"
#include "compiler/host_isa.h"

namespace nadir::compiler {

/// For an item that does not see sub-groups: HostKernel::mayMerge.
bool mayMerge(llvm::Function &item, const backend::KernelInfo &info);

/// Before it is optimized: tells the item what is known of its launches, and decides Plan::merged.
void specialize(llvm::Function &item, Plan &plan, const HostIsa &isa, const Passes &passes);

/// For the optimized item.
HostLayout chooseLayout(llvm::Function &item, const Plan &plan, const HostIsa &isa);

/// Makes the local ids depend on the lane. In rows, the parameters for them are lane 0's. A flat layout uses
/// only FirstItemParameter.
void assignLanes(llvm::Function &item, const Plan &plan);

/// Whether it has an access by which it could wait for another work-item.
bool mayWaitForOthers(llvm::Function &item);

} // namespace nadir::compiler
