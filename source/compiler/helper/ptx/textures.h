// PTX's instructions for texture and surface objects.
#pragma once

#include "compiler/helper/lowering/arithmetic.h"
#include "compiler/helper/lowering/images.h"

namespace nadir::compiler {

bool readsTexture(const llvm::Instruction &instruction);

/// Emits them for the type of image that a call has. A point has the coordinates, and then the layer.
class TextureInstructions {
public:
    TextureInstructions(llvm::IRBuilder<> &builder, const ImageCall &call) : b_(builder), call_(call) {}

    /// The call's read or sample: the stored channels, with 0 for those that are absent.
    Numbers readTexture(Number texture) const;
    /// The call's write, which the surface converts and saturates. Outside the image it does nothing.
    void storeFormatted(Number surface) const;

    // These two move the raw words of a texel of `bytes`, which is 1, 2, 4, 8 or 16. The point's x is at most
    // the width.
    Numbers loadRaw(Number surface, Numbers point, Number bytes) const;
    void storeRaw(Number surface, Numbers point, Number bytes, const Numbers &raw) const;

    /// That of the call.
    Numbers point() const;

private:
    enum class Effect : uint8_t { ReadsTexture, LoadsSurface, StoresSurface };

    /// `values` are stored, or give the types of what is loaded.
    Numbers emit(Effect effect, const std::string &opcode, Number object, Numbers point,
                 const Numbers &values) const;
    Numbers moveRaw(Effect effect, Number surface, const Numbers &point, Number bytes, const Numbers &raw,
                    unsigned size) const;
    std::string geometry() const;

    llvm::IRBuilder<> &b_;
    const ImageCall &call_;
};

} // namespace nadir::compiler
