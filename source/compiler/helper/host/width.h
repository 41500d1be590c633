#pragma once

#include "compiler/host_isa.h"

#include <llvm/IR/Function.h>

namespace nadir::compiler {

/// In instructions. The time to compile grows with the lanes, and a longer kernel has work enough between a
/// result and its use.
inline constexpr unsigned longestWidened = 600;

bool hasLoop(const llvm::Function &item);

/// Whether it takes an element from arithmetic on a short vector of integers, such as a pair of coordinates.
/// Only scalars are seen to be linear in the lane.
bool mayHaveIndexVectors(llvm::Function &function);

/// A request to unroll is written for a GPU, where a loop's counting costs as much as its work. For a vector
/// it costs next to nothing, and the copies take long to compile. So this keeps the request only where
/// unrolling may make an index a constant: of a private array, a table, a vector's element or a lane.
void dropIdleUnrollHints(llvm::Function *function);

/// Whether a loop tries again and again to put one value in one place, as the taker of a spin lock does. A
/// lane that has the lock would wait at the loop's end for those that cannot get it.
bool takesLock(llvm::Function &function);

/// Whether a vectorizable item has no loop, and its neighbours in x touch neighbouring memory.
bool onlyStreams(llvm::Function &item);

/// The lanes with which an optimized, vectorizable item is likely to run fastest: a power of two, at most
/// hostMostLanes.
unsigned chooseWidth(llvm::Function &item, const HostIsa &isa, bool stridesByGrid);

} // namespace nadir::compiler
