#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace nadir::compiler {

/// Whether each round has a test for the end that depends on nothing but the loop's own arithmetic. Such a
/// loop does not wait for what another work-item stores.
bool endsByCounting(const llvm::Loop &loop);

/// Whether a value is `source`, or a few steps of arithmetic on it.
bool followsFrom(const llvm::Value *value, const llvm::Value *source, unsigned steps = 6);

} // namespace nadir::compiler
