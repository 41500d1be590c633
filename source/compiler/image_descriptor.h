// What the kernels of Nadir's own compiler know of an image. Its handle is the address of its descriptor.
#pragma once

#include "backend/image.h"

namespace nadir::compiler {

/// What decides the code of a read or a write. Most members are those of backend::TexelFormat.
struct TexelLayout {
    uint8_t bytes = 0;
    /// A ze_image_format_type_t.
    uint8_t type = 0;
    uint8_t isSrgb = 0;
    /// Each texel's offset fits an int32_t, and no texel of 1 or 2 bytes lies across two aligned words.
    uint8_t isCompact = 0;
    std::array<uint8_t, 4> bits{}, shifts{}, reads{}, writes{};
    /// Of a backend::Yuv. Its V, Y and U are loaded into a raw word each, and `bytes` is the step of its
    /// luma.
    uint8_t isYuv = 0, halvesHeight = 0;

    bool operator==(const TexelLayout &) const = default;
};

/// What a kernel can ask of an image.
enum class ImageFact : uint8_t {
    // ImageSpec::size.
    Width,
    Height,
    Depth,
    // In SPIR-V's numbers.
    Order,
    ChannelType,
    /// The Sampler::bits() of a bindless sampled image.
    Sampler,
};

struct ImageDescriptor {
    /// The address of the first texel.
    uint64_t data = 0;
    /// In bytes.
    uint64_t rowPitch = 0, slicePitch = 0;
    /// By ImageFact.
    std::array<uint32_t, 6> facts{};
    TexelLayout layout;
    /// Of the first pixel's V, Y and U.
    std::array<uint64_t, 3> yuvOffsets{};
};

ImageDescriptor describeImage(const backend::ImageSpec &spec);

/// The compiler's own code has every format, and filters all but integers.
ze_image_sampler_filter_flags_t softwareFiltersOf(const backend::TexelFormat &format);

} // namespace nadir::compiler
