#pragma once

#include "compiler/helper/host/plan.h"

namespace nadir::compiler {

/// Replaces a finished item by the HostEntry that runs it for every sub-group of some groups. That is then
/// the module's first function, and has kernelAttribute.
void makeWorkGroupFunction(llvm::Module &module, const Plan &plan);

/// Ends each loop over sub-groups at the first that a test such as `id < n` leaves with nothing to do.
void narrowLoops(llvm::Function &entry);

} // namespace nadir::compiler
