// The host's math, where it has something quicker than libclc's that is accurate enough for OpenCL.
#pragma once

#include "compiler/helper/lowering/device_math.h"
#include "compiler/host_isa.h"

namespace nadir::compiler {

/// It emits elementwise calls, which the vectorizer widens, or calls of the library of built-in functions.
DeviceMath hostMath(const HostIsa &isa);

/// Some functions are a quick form and a fallback, which until now are both computed, so that they can be
/// moved as one. This leaves the fallback to a branch, into which LLVM can sink it.
void branchToFallbacks(llvm::Function &function);

/// Makes the other elementwise calls libmvec's. All widths use the same function, so a result does not depend
/// on the launch.
void callVectorLibrary(llvm::Function &function, const HostIsa &isa);

} // namespace nadir::compiler
