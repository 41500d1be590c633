#pragma once

#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

/// Emits an OpenCL.std function of scalars where the device has a quicker one than the library's, or else
/// returns null. `mayBeRough` is for the `native_` and `half_` forms.
using DeviceMath = llvm::Value *(*)(llvm::IRBuilder<> &builder, llvm::StringRef operation,
                                    llvm::ArrayRef<llvm::Value *> arguments, bool mayBeRough);

} // namespace nadir::compiler
