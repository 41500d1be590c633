// What stands between a lowered kernel and LLVM's NVPTX back end.
#pragma once

#include "compiler/helper/lowering/lowering.h"

namespace nadir::compiler {

/// Replaces the primitives. `launch` points to the kernel's PtxLaunch. Returns whether it writes text.
bool providePtxPrimitives(llvm::Function &kernel, llvm::Value *launch);

/// The value of a collective primitive, emitted at the builder's place.
llvm::Value *emitWarpOperation(llvm::IRBuilder<> &builder, llvm::CallInst &call, Primitive primitive);
llvm::Value *activeLanes(llvm::IRBuilder<> &builder);

/// Rewrites what NVPTX cannot select: SPIR's constant and generic address spaces, and ordered atomics. It
/// hides what pointers point to, so it comes after the optimizer.
void adaptMemoryToPtx(llvm::Module &module);

} // namespace nadir::compiler
