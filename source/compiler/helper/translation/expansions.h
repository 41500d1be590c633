#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Rewrites in plain arithmetic what a code generator would leave to a runtime library, or round twice:
/// conversions between reals and integers of over 64 bits, conversions to bfloat16, and funnel shifts of wide
/// integers of odd sizes. The lowering and the optimizer both make these, so this runs just before the code
/// generator.
void expandForCodeGenerator(llvm::Module &module);

} // namespace nadir::compiler
