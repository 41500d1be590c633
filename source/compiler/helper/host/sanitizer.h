#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Fits the library of DPC++'s AddressSanitizer to the host. It comes before the lowering, and leaves a
/// module without that library as it is.
void adaptSanitizer(llvm::Module &module);

/// Whether the kernel calls that library.
bool isSanitized(llvm::Function &kernel);

} // namespace nadir::compiler
