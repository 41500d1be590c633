#pragma once

#include "backend/kernel_info.h"
#include "compiler/helper/target.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

/// Fills in what a kernel requires, whether it follows pointers, and the text of its attributes.
/// Rejects requirements that the target cannot meet.
void readAttributes(llvm::Function &kernel, const Target::Limits &limits, backend::KernelInfo &info);

} // namespace nadir::compiler
