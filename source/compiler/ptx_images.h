// How kernels for NVIDIA's GPUs reach images.
//
// A texture object joins an image and a sampler, and knows neither swizzles nor every format. What a kernel
// gets is known only at its launch, and loading code then would wait for the kernels that are running. So a
// kernel that takes images has two entries. The general one reads a PtxImage, and branches between the
// texture units and the software sampler. The direct one has no such loads or branches: it gets its objects
// among its parameters, and the driver launches it when the texture units can do all that it asks.
#pragma once

#include "compiler/image_descriptor.h"

namespace nadir::compiler {

/// The bits of backend::Sampler::bits() that hold the addressing mode. With no others, a sampler takes the
/// nearest texel at coordinates that are not normalized.
inline constexpr uint32_t samplerAddressBits = 0xe;
inline constexpr uint32_t samplerCoordinateBits = 0xf, samplerLinearBit = 0x20;

/// Into PtxImage::textures.
constexpr uint32_t ptxTextureIndex(uint32_t samplerBits) {
    return (samplerBits & samplerCoordinateBits) | (samplerBits & samplerLinearBit) >> 1;
}

/// What an image's handle points to, in device memory.
struct PtxImage {
    ImageDescriptor descriptor;
    /// Of the CUDA array, or 0 if the texels are in plain memory.
    uint64_t surface;
    /// The same if a formatted store writes what this image should hold, or else 0.
    uint64_t formattedSurface;
    /// A texture gives 0 for a channel that is absent. These bits are set in its fourth component.
    uint32_t alpha;
    /// Whether that does not suffice, and the components must be chosen by the descriptor's layout.
    uint32_t isSwizzled;
    /// 0 where the software sampler must do the work. The first also serves reads without a sampler.
    std::array<uint64_t, ptxTextureIndex(UINT32_MAX) + 1> textures;
};

/// Something that a direct entry needs of an image whose handle is among its arguments.
struct PtxImageUse {
    enum class Kind : uint8_t { Texture, Surface, Size };
    static constexpr uint32_t constantSampler = UINT32_MAX, ownSampler = UINT32_MAX - 1;

    Kind kind = Kind::Texture;
    /// Where they lie among the arguments. A bindless sampled image has its own sampler.
    uint32_t imageOffset = 0, samplerOffset = constantSampler;
    /// Of a texture: the bits of a constant sampler, or those that count of another. Of a size: the
    /// dimension.
    uint32_t detail = 0;

    bool operator==(const PtxImageUse &) const = default;
};

/// A direct entry's third parameter has one of these for each use.
struct PtxImageSlot {
    /// The object, or the size.
    uint64_t value;
    /// PtxImage::alpha.
    uint64_t alpha;
};

} // namespace nadir::compiler
