// What an optimized item may do otherwise with global memory, as nothing in it can tell.
#pragma once

#include "compiler/helper/host/item.h"

namespace nadir::compiler {

/// Marks as non-temporal the stores to buffers that it only writes, once. If there are any, it returns how
/// many bytes of global memory a work-item brings into the caches; otherwise 0.
uint64_t markStreamingStores(llvm::Function &item, unsigned lanes);

/// For an item of one lane, tests at each such store what the vectorizer would.
void streamWholeLines(llvm::Function &item);

/// Marks the loads from global memory to prefetch what the next group of `groupItems` is likely to read.
void markPrefetches(llvm::Function &item, uint32_t groupItems);

/// Marks the atomic additions that nothing in the kernel can see, so that they may wait until its thread has
/// finished some groups. Returns whether there are any.
bool markDeferrableAdds(llvm::Function &item);

/// Whether a loop of an item that is not yet specialized counts in steps of the whole launch.
bool stridesByGrid(llvm::Function &item);

/// The global loads and stores that move too far in each round of their loops for the CPU to foresee them.
llvm::SmallVector<llvm::Instruction *> longStepsOf(llvm::Function &item, bool includesUnknown);

/// Has those prefetch for a later round.
void markLongSteps(llvm::Function &item, bool includesUnknown);

} // namespace nadir::compiler
