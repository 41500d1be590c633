// The primitives on the host.
#pragma once

#include "compiler/helper/host/item.h"

namespace nadir::compiler {

/// Target::provide(): an item's parameters, and calls to the driver. It leaves barriers, collectives and
/// StackIsFull.
llvm::Value *provideOnHost(llvm::CallInst &call, Primitive primitive);

/// StackIsFull. `frame` is the function's own, which may lie `frameBytes` past the kernel's. It is null where
/// frames do not grow.
llvm::Value *isPastStackLimit(llvm::IRBuilder<> &builder, llvm::Value *limit, llvm::Value *frame,
                              uint64_t frameBytes);

/// x86 has one scope beyond the thread, and LLVM emits a fence for no other than the system's.
void widenFences(llvm::Function &function);

/// Replaces the collectives and sub-group barriers of a function whose sub-groups have one lane.
void removeCollectives(llvm::Function &function);

/// Whether an item's results may depend on how its work-items are divided into sub-groups.
bool seesSubGroups(llvm::Function &item);

/// SimdTarget::deferAdds.
void deferAdds(llvm::IRBuilder<> &builder, llvm::Value *addresses, llvm::Value *values, llvm::Value *bits);

} // namespace nadir::compiler
