#pragma once

#include "compiler/helper/host/item.h"

namespace nadir::compiler {

/// Replaces an item's primitives with its parameters and with calls to the driver. Barriers and collectives
/// remain.
void providePrimitives(llvm::Function &item);

/// Replaces the collectives of an item whose sub-groups have one lane.
void removeCollectives(llvm::Function &item);

/// Whether an item's results may depend on how its work-items are divided into sub-groups.
bool seesSubGroups(llvm::Function &item);

/// SimdTarget::deferAdds.
void deferAdds(llvm::IRBuilder<> &builder, llvm::Value *addresses, llvm::Value *values, llvm::Value *bits);

llvm::SmallVector<llvm::CallInst *> barriersOf(llvm::Function &item);

} // namespace nadir::compiler
