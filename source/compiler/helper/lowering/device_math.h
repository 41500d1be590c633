#pragma once

#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

/// Emits an OpenCL.std function of scalars where the device has a quicker one than the library's, or else
/// returns null. Halves arrive as floats. `mayBeRough` is for the `native_` forms.
using DeviceMath = llvm::Value *(*)(llvm::IRBuilder<> &builder, llvm::StringRef operation,
                                    llvm::ArrayRef<llvm::Value *> arguments, bool mayBeRough);

} // namespace nadir::compiler
