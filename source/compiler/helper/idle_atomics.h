#pragma once

#include <llvm/IR/Instructions.h>

namespace nadir::compiler {

/// Has a relaxed atomic update look first, and write only if that would change something.
void skipIfIdle(llvm::AtomicRMWInst &update);

/// Does that to each minimum, maximum, `and` and `or` of global memory.
void skipIdleAtomics(llvm::Function &function);

} // namespace nadir::compiler
