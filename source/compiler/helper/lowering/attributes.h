#pragma once

#include "backend/kernel_info.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

/// Fills in what a kernel requires, and the text of its attributes.
void readAttributes(const llvm::Function &kernel, backend::KernelInfo &info);

} // namespace nadir::compiler
