#pragma once

#include "compiler/helper/simd/lanes.h"

namespace nadir::compiler {

/// Shuffles within so many bytes of a register are the cheap ones.
inline constexpr unsigned transposedBytes = 16;

/// Turns a short vector for each lane into a vector across the lanes for each element. A short vector has
/// transposedBytes, and no more elements than there are lanes.
Leaves transposeToLeaves(llvm::IRBuilder<> &builder, llvm::ArrayRef<llvm::Value *> rows);

/// The way back.
llvm::SmallVector<llvm::Value *> transposeToRows(llvm::IRBuilder<> &builder,
                                                 llvm::ArrayRef<llvm::Value *> leaves);

} // namespace nadir::compiler
