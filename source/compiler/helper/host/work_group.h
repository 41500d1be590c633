#pragma once

#include "compiler/helper/host/item.h"

namespace nadir::compiler {

/// Makes the HostEntry that runs `item` for every sub-group of a range of work-groups: all of them up to the
/// first barrier, then all up to the next, and so on. The item is inlined into it, and erased.
llvm::Function &makeWorkGroupFunction(llvm::Function &item, const backend::KernelInfo &info,
                                      const HostVariant &variant, unsigned barriers);

} // namespace nadir::compiler
