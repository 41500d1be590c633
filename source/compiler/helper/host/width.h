#pragma once

#include "compiler/host_isa.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

bool hasLoop(const llvm::Function &item);

/// Whether a loop tries again and again to put one value in one place, as the taker of a spin lock does. A
/// lane that has the lock would wait at the loop's end for those that cannot get it.
bool takesLock(llvm::Function &function);

/// Whether a vectorizable item has no loop, and its neighbours in x touch neighbouring memory.
bool onlyStreams(llvm::Function &item);

/// The lanes with which an optimized, vectorizable item is likely to run fastest: a power of two, at most
/// hostMostLanes.
unsigned chooseWidth(llvm::Function &item, const HostIsa &isa);

} // namespace nadir::compiler
