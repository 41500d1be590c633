// Where a kernel's arguments and variables lie. Each function rejects what takes more than `mostBytes`.
#pragma once

#include "backend/kernel_info.h"

#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

/// What `operator new` gives the argument block. A structure in it has this alignment too, and a smaller
/// scalar or vector has that of its size.
inline constexpr uint64_t argumentBlockAlignment = 16;

inline constexpr uint64_t mostVariableAlignment = 4096;

/// Fills in the parameters and the size of their block.
void layOutArguments(const llvm::Function &kernel, backend::KernelInfo &info, uint32_t mostBytes);

/// Makes the local variables that the builder's function uses offsets from `start`, computed at the builder's
/// place.
void placeLocalVariables(llvm::IRBuilder<> &builder, llvm::Value *start, backend::KernelInfo &info,
                         uint32_t mostBytes);

/// Fills in the bytes of one work-item's private variables, with those of each function that it calls.
void measurePrivateVariables(llvm::Function &kernel, backend::KernelInfo &info, uint32_t mostBytes);

} // namespace nadir::compiler
