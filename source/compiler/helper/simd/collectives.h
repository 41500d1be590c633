// The primitives by which the lanes of a sub-group see each other's values.
#pragma once

#include "compiler/helper/simd/lanes.h"

namespace nadir::compiler {

Shape shapeOfCollective(const llvm::CallInst &call, ShapeOf shapeOf, unsigned lanes);

/// Emits it, and records its form.
void emitCollective(Lanes &lanes, llvm::CallInst &call);

} // namespace nadir::compiler
