// Frames: memory on the heap for what outlives a register. A worker's stack could not hold a kernel's large
// arrays, nor keep a frame for every sub-group of a group while they wait at a barrier.
//
// Each sub-group has a stack of frames. The kernel's comes first, and a function's follows its caller's.
#pragma once

#include "compiler/helper/host/plan.h"
#include "compiler/helper/passes.h"

namespace nadir::compiler {

/// Marks the parameter that points to a function's frame.
inline constexpr const char *frameAttribute = "nadir-frame";

/// Adds room to the function's frame, and returns its offset. A frame that has anything starts with an i32:
/// the number of the barrier at which the function waits, or 0.
uint64_t reserveInFrame(llvm::Function &function, uint64_t bytes, llvm::Align alignment);

/// Gives the functions that the kernel calls parameters for their frame and the lane.
void addFrameParameters(llvm::Module &module);

/// Moves a function's allocas into its frame, a copy for each lane.
void placePrivateVariables(llvm::Function &function, unsigned lanes);

/// Makes each barrier a return, from which the next call continues: the kernel's by ResumeParameter, and
/// another function's by its frame. Values that live across it are computed again or kept in a frame.
void splitAtBarriers(llvm::Module &module, Plan &plan, const Passes &passes);

/// Now that the frames are complete, says where each callee's lies, and when the stack is full.
void linkFrames(llvm::Module &module, Plan &plan);

} // namespace nadir::compiler
