#pragma once

#include "compiler/helper/lowering/lowering.h"

namespace nadir::compiler {

/// Inlines every call into the kernels, and erases the other functions. A call through a pointer becomes a
/// choice among the functions that it could reach. Only recursive calls remain.
void inlineEverything(const Program &program, const Passes &passes);

} // namespace nadir::compiler
