// Where neighbouring work-items touch memory that lies far apart, each access costs an instruction for each
// lane. These passes make such accesses fewer and wider.
#pragma once

#include "compiler/helper/passes.h"

namespace nadir::compiler {

/// Loads and stores vectors of bytes and halves as the words that they fill.
void moveNarrowVectorsAsWords(llvm::Function &item);

/// Unrolls the loops of a vectorizable item in which each work-item walks along a row of its own.
void unrollRowWalks(llvm::Function &item, unsigned lanes, const Passes &passes);

/// Joins one work-item's accesses of adjacent scalars into those of vectors.
void coalesceAccesses(llvm::Function &item, unsigned lanes);

} // namespace nadir::compiler
