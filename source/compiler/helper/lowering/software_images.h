// The primitives of images as plain IR, for a device that has no texture unit, or one that lacks something.
#pragma once

#include "compiler/helper/lowering/images.h"
#include "compiler/helper/lowering/texels.h"

namespace nadir::compiler {

/// Emits the load of a texel's four raw words. It gets x, y and z as far as the image has them, with the
/// layer last. They lie inside the image.
using TexelLoader = llvm::function_ref<Numbers(const Numbers &)>;

/// Emits what the call does, and returns its result (for a write, anything but null). The builder must be
/// before an instruction, and is there again afterwards. The code is general, unless the image's layout is
/// `known` or the sampler is a constant. It touches no memory for a coordinate outside the image.
llvm::Value *emulateImageCall(llvm::IRBuilder<> &builder, const ImageCall &call,
                              const TexelLayout *known = nullptr, TexelLoader loader = {});

} // namespace nadir::compiler
