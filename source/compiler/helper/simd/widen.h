// One instruction of a work-item, for a whole sub-group.
#pragma once

#include "compiler/helper/simd/lanes.h"

namespace nadir::compiler {

/// Emits any instruction but a phi or a terminator, and records its form.
void emitInstruction(Lanes &lanes, llvm::Instruction &instruction);

// For instructions that are not uniform. Each returns the result's leaves, if the result is used.
Leaves widenLoad(Lanes &lanes, llvm::LoadInst &load);
Leaves widenStore(Lanes &lanes, llvm::StoreInst &store);
Leaves widenAtomic(Lanes &lanes, llvm::AtomicRMWInst &atomic);

} // namespace nadir::compiler
