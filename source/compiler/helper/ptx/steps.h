// What stands between a lowered kernel and LLVM's NVPTX back end.
#pragma once

#include "compiler/helper/program.h"
#include "compiler/helper/target.h"
#include "compiler/ptx_module.h"

#include <llvm/Support/MemoryBufferRef.h>

namespace nadir::compiler {

/// Target::provide(). A kernel's first parameter points to its PtxLaunch. It leaves the collectives and the
/// sub-group's barrier.
llvm::Value *provideInPtx(llvm::CallInst &call, Primitive primitive);

/// Lays bare which images are arguments, and keeps from the texture units each read of one that the entry may
/// also write. It comes before the next three.
void prepareImageCalls(llvm::Function &entry, const backend::KernelInfo &info, const Passes &passes);
/// What a direct entry would need. Empty if there is nothing, or no room among the parameters.
std::vector<PtxImageUse> findImageUses(llvm::Function &entry, const backend::KernelInfo &info);
/// Has a copy of that entry take those from its third parameter.
void useImageSlots(llvm::Function &direct, const backend::KernelInfo &info, llvm::ArrayRef<PtxImageUse> uses);
/// Replaces the primitives of images that are left by code for any image.
void provideImagesInPtx(llvm::Module &module);

/// Has LLVM unroll the short loops over texels completely, so that more reads are under way at once.
void markStencilLoops(llvm::Function &function);

/// Replaces the collectives and the sub-group's barrier, with the masks of the lanes that meet at each.
void computeWarpMasks(llvm::Module &module, const Passes &passes);

/// Emits one of those before `call`. All lanes of `mask` come to it, and no others.
llvm::Value *emitWarpOperation(llvm::CallInst &call, llvm::Value *mask);
llvm::Value *emitBallot(llvm::IRBuilder<> &builder, llvm::Value *mask, llvm::Value *flag);
/// Spares memory the attempts that the warp can tell will fail.
void shareCompareExchange(llvm::AtomicCmpXchgInst &exchange);

/// Makes atomic additions of floats exact for subnormal numbers too. The optimizer would undo that.
void keepSubnormalSums(llvm::Function &function);

/// Works round NVIDIA's assembler, where it wrongly takes a warp's threads to be together.
void doubtReconvergence(llvm::Module &module, const Passes &passes);

/// Keeps a choice in a loop one instruction, however its condition is composed.
void keepChoicesWhole(llvm::Function &function);

/// Rewrites the text so that the high word of a 64-bit number is taken by a shift.
std::string shiftForHighWords(llvm::StringRef ptx);

/// Copies an i1 or an i64 through an instruction that LLVM cannot see into, and that the assembler removes.
llvm::Value *hideFromLlvm(llvm::IRBuilder<> &b, llvm::Value *value);

/// Rewrites what NVPTX cannot select: SPIR's constant and generic address spaces, and ordered atomics. It
/// hides what pointers point to, so it comes after the optimizer.
void adaptMemoryToPtx(llvm::Module &module);

/// Completes that in the text: LLVM cannot give a read-modify-write the scope of the system.
std::string widenAtomicScopes(llvm::StringRef ptx);

/// LLVM computes a remainder from the rounded quotient, which is far off where that is large. fmod is exact.
void replaceRemainders(llvm::Module &module);

DeviceMath ptxMath(bool hasLibdevice);
void linkLibdevice(llvm::Module &module, llvm::MemoryBufferRef file);
/// OpenCL lets a quotient be 2.5 ulps off, and a square root 3. LLVM has no other way to be told.
void allowInexactDivision();

/// Names the program's variables, and leaves null where they start with the address of an import.
std::vector<PtxVariable> definePtxVariables(const Program &program, std::span<const backend::Import> imports);
/// Replaces them by the addresses that the request gives.
void placePtxVariables(const Program &program, const Request &request);

} // namespace nadir::compiler
