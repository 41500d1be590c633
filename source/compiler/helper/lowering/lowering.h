// The part of compiling that does not depend on the device: from the translator's output to kernels that
// are each one function of plain LLVM IR, calling nothing but LLVM's intrinsics and the primitives.
#pragma once

#include "compiler/helper/lowering/device_math.h"
#include "compiler/helper/lowering/primitives.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/program.h"

namespace nadir::compiler {

/// The attribute that lower() gives a kernel in which any instruction is about sub-groups.
inline constexpr const char *subGroupAttribute = "nadir-sub-groups";

/// Rejects a kernel that uses anything that cannot be lowered.
void lower(const Program &program, const Passes &passes, DeviceMath deviceMath);

} // namespace nadir::compiler
