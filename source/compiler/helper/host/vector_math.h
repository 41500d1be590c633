// The host's math, where it has something quicker than libclc's that is accurate enough for OpenCL.
#pragma once

#include "compiler/helper/lowering/device_math.h"
#include "compiler/host_isa.h"

namespace nadir::compiler {

/// It emits elementwise calls, which the vectorizer widens, or calls of the library of built-in functions.
DeviceMath hostMath(const HostIsa &isa);

/// Makes the elementwise calls libmvec's. All widths use the same function, so a result does not depend on
/// the launch.
void callVectorLibrary(llvm::Function &function, const HostIsa &isa);

} // namespace nadir::compiler
