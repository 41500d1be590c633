#pragma once

#include "compiler/helper/simd/lanes.h"

namespace nadir::compiler {

/// A value that is `base + stride * lane` while `guard` holds, with a stride that only the running code
/// knows.
struct Strided {
    llvm::Value *base;
    /// Of a pointer, in bytes.
    llvm::Value *stride;
    llvm::Value *guard;
};

/// Emits scalar code that finds them, if the value is built from linear ones as an index such as `id * n + k`
/// is.
std::optional<Strided> findStride(Lanes &lanes, llvm::Value *value);

} // namespace nadir::compiler
