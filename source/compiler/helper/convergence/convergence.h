// Who meets at barriers and collectives (docs/compiler.md#convergence).
//
// LLVM optimizes one work-item's program. It may merge two loops, or thread a branch over a back edge, and so
// change which work-items are in the same round when they come to a meeting. So the loops are settled first,
// from the module's own control flow. A target must then do one of two things before it optimizes: compute
// who meets as data, as ptx/masks.cpp does, or optimize only through the functions here.
#pragma once

#include "compiler/helper/convergence/company.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/simd/divergence.h"

namespace nadir::compiler {

/// Marks the parameters of a kernel's function that differ between the lanes of a sub-group.
inline constexpr const char *variesAttribute = "nadir-varies";

/// Marks the calls that lead to meetings. Then, wherever work-items that must all meet could come in
/// different rounds of a loop, it rebuilds that loop so that each round holds one meeting.
void settleConvergence(llvm::Module &module, const Passes &passes);

/// Which values and branches may differ within a sub-group, whatever its size and its place in the group. The
/// function must be in the form of vectorizablePipeline. `loadsMayDiffer` is for targets whose lanes read one
/// address at different times.
Divergence analyzeLanes(llvm::Function &function, bool loadsMayDiffer = false);

/// Cheap clean-ups that change no meeting.
void tidyKeepingMeetings(llvm::Module &module, const Passes &passes);

/// Runs LLVM's -O2, and keeps the result only if it can prove that the same work-items still meet. Otherwise
/// the functions that hold meetings get only passes that leave their control flow alone.
void optimizeKeepingMeetings(std::unique_ptr<llvm::Module> &module, const Passes &passes);

} // namespace nadir::compiler
