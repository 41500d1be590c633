#pragma once

#include "compiler/host_image.h"

#include <llvm/ADT/StringMap.h>

namespace nadir::compiler {

/// Lays an x86-64 ELF object out in `image`, so that the driver need only copy it and add addresses.
/// Every symbol that it does not define is taken for a function. Returns the offset of each global symbol.
llvm::StringMap<uint64_t> link(llvm::StringRef object, HostImage &image);

} // namespace nadir::compiler
