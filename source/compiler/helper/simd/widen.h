// The instructions of a work-item, for a whole sub-group.
#pragma once

#include "compiler/helper/simd/lanes.h"

namespace nadir::compiler {

/// Emits all blocks of the function.
void emitBody(Lanes &lanes);

/// Emits any instruction but a phi or a terminator, and records its form.
void emitInstruction(Lanes &lanes, llvm::Instruction &instruction);

// For instructions that are not uniform. Each returns the result's leaves, if the result is used.
Leaves widenLoad(Lanes &lanes, llvm::LoadInst &load);
Leaves widenStore(Lanes &lanes, llvm::StoreInst &store);
Leaves widenAtomic(Lanes &lanes, llvm::AtomicRMWInst &atomic);
Leaves widenCall(Lanes &lanes, llvm::CallInst &call);

} // namespace nadir::compiler
