// What stands between a lowered kernel and LLVM's NVPTX back end.
#pragma once

#include "compiler/helper/lowering/lowering.h"
#include "compiler/ptx_module.h"

#include <filesystem>

namespace nadir::compiler {

/// Replaces the primitives. `launch` points to the kernel's PtxLaunch. Returns whether it writes text.
bool providePtxPrimitives(llvm::Function &kernel, llvm::Value *launch);

/// The value of a collective primitive, emitted at the builder's place.
llvm::Value *emitWarpOperation(llvm::IRBuilder<> &builder, llvm::CallInst &call, Primitive primitive);
llvm::Value *activeLanes(llvm::IRBuilder<> &builder);
/// Spares memory the attempts that the warp can tell will fail.
void shareCompareExchange(llvm::AtomicCmpXchgInst &exchange);

/// Rewrites what NVPTX cannot select: SPIR's constant and generic address spaces, and ordered atomics. It
/// hides what pointers point to, so it comes after the optimizer.
void adaptMemoryToPtx(llvm::Module &module);

/// lower(), with the GPU's own math. The file `libdevice` may be missing.
void lowerForPtx(const Program &program, const Passes &passes, const Options &options,
                 const std::filesystem::path &libdevice);

/// Names the program's variables, and leaves null where they start with the address of an import.
std::vector<PtxVariable> definePtxVariables(const Program &program, std::span<const backend::Import> imports);
/// Replaces them by the addresses that the request gives.
void placePtxVariables(const Program &program, const Request &request);

} // namespace nadir::compiler
