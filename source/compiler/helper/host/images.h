// The host has no texture units, so images are read and written by code that is vectorized with the kernel.
#pragma once

#include "compiler/helper/passes.h"
#include "compiler/host_image.h"

namespace nadir::compiler {

/// HostKernel::imageOffsets.
std::vector<uint32_t> findImageOffsets(llvm::Function &item);

/// Makes these samplers constants, and notes the layout of the texels on each call that uses one of these
/// images.
void bindImages(llvm::Function &item, llvm::ArrayRef<HostImageArgument> arguments);

/// Replaces the primitives of images. Their code is general where no layout has been noted.
void expandImages(llvm::Module &module, const Passes &passes);

} // namespace nadir::compiler
