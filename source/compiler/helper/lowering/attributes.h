#pragma once

#include "backend/kernel_info.h"
#include "compiler/helper/target.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

/// Fills in what a kernel requires, and the text of its attributes.
/// Rejects requirements that the target cannot meet.
void readAttributes(const llvm::Function &kernel, const Target::Limits &limits, backend::KernelInfo &info);

} // namespace nadir::compiler
