#pragma once

#include "compiler/host_isa.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

/// Decides which multiplications and additions are fused, and withdraws each permission to round otherwise.
/// All forms of a kernel then give the same results, whatever constants they know and however they unroll.
void settleRounding(llvm::Function &function, const HostIsa &isa);

} // namespace nadir::compiler
