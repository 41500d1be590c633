// Math from the C library's libmvec, where that is quicker than libclc's and accurate enough for OpenCL.
#pragma once

#include "compiler/helper/lowering/device_math.h"
#include "compiler/host_isa.h"

namespace nadir::compiler {

/// A DeviceMath. It emits elementwise calls, which the vectorizer widens.
llvm::Value *emitHostMath(llvm::IRBuilder<> &builder, llvm::StringRef operation,
                          llvm::ArrayRef<llvm::Value *> arguments, bool mayBeRough);

/// Makes those calls libmvec's. All widths use the same function, so a result does not depend on the launch.
void callVectorLibrary(llvm::Function &function, const HostIsa &isa);

} // namespace nadir::compiler
