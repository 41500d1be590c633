// Xe-LP has no 64-bit types. Where Intel's compiler (2.40) emulates `double` for it, a late pass still turns
// a copy of one double into a `mov` of a 64-bit integer. Its source asserts that this cannot happen.
#pragma once

#include "devices/intel/kernels/zebin.h"

namespace nadir::intel::kernels {

/// Adds the patches that make each such instruction a `mov` of two 32-bit words. Throws INVALID_NATIVE_BINARY
/// for one that no single instruction can replace.
void splitWideMoves(const Zebin::Section &code, std::vector<Zebin::Patch> &patches);

} // namespace nadir::intel::kernels
