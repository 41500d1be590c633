// Conversions between a texel as it is stored, in four raw words of 32 bits, and the four words that a kernel
// sees, which are integers or the bits of floats.
#pragma once

#include "compiler/helper/lowering/arithmetic.h"
#include "compiler/image_descriptor.h"

namespace nadir::compiler {

/// Emits them for the image with this handle. Without `known` the code asks the image's descriptor.
class TexelCodec {
public:
    TexelCodec(llvm::IRBuilder<> &builder, llvm::Value *image, const TexelLayout *known = nullptr)
        : b_(builder), image_(image), known_(known) {}

    Numbers decode(bool isFloat, const Numbers &raw) const;
    /// It rounds and saturates.
    Numbers encode(bool isFloat, const Numbers &words) const;

    /// decode() of floats in two steps, between which a filter may mix texels. The first gives the stored
    /// channels as floats that are yet to be scaled.
    Numbers unpackFloats(const Numbers &raw) const;
    Numbers finishFloats(const Numbers &channels) const;
    /// From the stored channels, integers or floats, to the kernel's words.
    Numbers swizzle(Numbers channels) const;

    /// The member of the ImageDescriptor at this offset.
    Number field(llvm::Type *type, size_t offset) const;
    /// The member of its TexelLayout at this offset, as an i32.
    Number layoutByte(size_t offset) const;

private:
    Number typeIs(ze_image_format_type_t type) const;
    Number bitsOf(unsigned channel) const;
    Number shiftOf(unsigned channel) const;
    /// The channel's greatest value.
    Number greatestOf(unsigned channel, Number isSigned) const;
    Number extract(const Numbers &raw, unsigned channel, Number isSigned) const;
    Numbers encodeFloats(const Numbers &values) const;

    llvm::IRBuilder<> &b_;
    llvm::Value *image_;
    const TexelLayout *known_;
};

} // namespace nadir::compiler
