// The host has no texture units, so images are read and written by code that is vectorized with the kernel.
#pragma once

#include "compiler/host_image.h"

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Makes the item's samplers constants, and notes on each of its images the layout of its texels.
void bindImages(llvm::Function &item, const HostImageArguments &arguments);

/// Replaces the primitives of images. Their code is general where no layout has been noted.
void expandImages(llvm::Module &module);

} // namespace nadir::compiler
