#pragma once

#include "compiler/host_image.h"

#include <llvm/ADT/StringMap.h>

namespace nadir::compiler {

struct PlacedSymbol {
    uint64_t offset = 0;
    uint64_t bytes = 0;
};

/// Lays an x86-64 ELF object out in `image`, so that the driver need only copy it and add addresses.
/// Every symbol that it does not define is taken for a function. Returns the place of each global symbol.
llvm::StringMap<PlacedSymbol> link(llvm::StringRef object, HostImage &image);

} // namespace nadir::compiler
