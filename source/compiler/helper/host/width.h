#pragma once

#include "compiler/host_isa.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

/// The lanes with which an optimized item is likely to run fastest: a power of two, at most 64.
unsigned chooseWidth(llvm::Function &item, const HostIsa &isa);

} // namespace nadir::compiler
