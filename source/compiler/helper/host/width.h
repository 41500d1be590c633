#pragma once

#include "compiler/host_isa.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

bool hasLoop(const llvm::Function &item);

/// Whether a vectorizable item has no loop, and its neighbours in x touch neighbouring memory.
bool onlyStreams(llvm::Function &item);

/// The lanes with which an optimized, vectorizable item is likely to run fastest: a power of two, at most
/// hostMostLanes.
unsigned chooseWidth(llvm::Function &item, const HostIsa &isa);

} // namespace nadir::compiler
