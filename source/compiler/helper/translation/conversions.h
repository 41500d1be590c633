#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Rewrites in plain arithmetic the conversions for which a code generator would call a runtime library, or
/// round twice: those between reals and integers of over 64 bits, and those to bfloat16. The lowering and the
/// optimizer both make such conversions, so this runs just before the code generator.
void expandConversions(llvm::Module &module);

} // namespace nadir::compiler
