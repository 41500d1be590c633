// Images and samplers, as they cross to a back end. Core has checked all of this against the device's limits,
// and has taken planar images apart: a back end sees single planes in plain layouts, and Yuv if it asks for
// that.
#pragma once

#include "backend/kernel_info.h"

#include <level_zero/ze_api.h>

#include <memory>
#include <optional>

namespace nadir::backend {

/// How a texel lies in memory, and how kernels see it. common/images/formats.h has the table that gives
/// these.
struct TexelFormat {
    /// No media layout.
    ze_image_format_layout_t layout = ZE_IMAGE_FORMAT_LAYOUT_8;
    ze_image_format_type_t type = ZE_IMAGE_FORMAT_TYPE_UINT;
    uint8_t bytes = 0;
    /// Of the stored channels R, G, B and A, in a little-endian texel. One that is absent has no bits.
    std::array<uint8_t, 4> bits{}, shifts{};

    static constexpr uint8_t zero = 4, one = 5;
    /// For each component that a kernel reads: a stored channel that is present, `zero` or `one`. The border
    /// is a texel whose stored channels are all 0.
    std::array<uint8_t, 4> reads{};
    /// For each stored channel: the component of a kernel's write that it gets.
    std::array<uint8_t, 4> writes{};
    /// R, G and B are stored with sRGB's curve.
    bool isSrgb = false;

    bool operator==(const TexelFormat &) const = default;
};

struct Sampler {
    ze_sampler_address_mode_t addressMode = ZE_SAMPLER_ADDRESS_MODE_NONE;
    ze_sampler_filter_mode_t filterMode = ZE_SAMPLER_FILTER_MODE_NEAREST;
    bool isNormalized = false;

    /// As a sampler_t of OpenCL C, which is what a sampler's slot among a launch's arguments holds.
    uint32_t bits() const { return (isNormalized ? 1 : 0) | addressBits[addressMode] | 0x10 << filterMode; }
    static Sampler fromBits(uint32_t bits) {
        Sampler sampler{.filterMode = static_cast<ze_sampler_filter_mode_t>(bits >> 5 & 1),
                        .isNormalized = (bits & 1) != 0};
        for (size_t mode = 0; mode < addressBits.size(); ++mode)
            if (addressBits[mode] == (bits & 0xe))
                sampler.addressMode = static_cast<ze_sampler_address_mode_t>(mode);
        return sampler;
    }

private:
    static constexpr std::array<uint32_t, 5> addressBits{0, 6, 2, 4, 8};
};

/// In bytes.
struct Pitch {
    size_t row;
    size_t slice;
};

/// Texels in a layout that only the device knows. It may be destroyed on any thread.
class ImageStorage {
public:
    virtual ~ImageStorage() = default;
};

/// A 2D frame whose pixels share their chroma in pairs or in squares of four. Kernels only read it, and get
/// (V, Y, U, 1) as in cl_intel_planar_yuv and cl_intel_packed_yuv. Each sample is UNORM, and of the size of
/// the format's first channel.
struct Yuv {
    /// NV12, P010, P012, P016, YUYV, YUY2, YVYU, UYVY or VYUY.
    ze_image_format_layout_t layout;
    /// Of the first pixel's samples, in bytes from the image's data. The rows of all three have the image's
    /// pitch. Luma lies a texel apart, and each chroma two texels.
    size_t y, u, v;
    bool halvesHeight;
};

struct ImageSpec {
    ze_image_type_t type = ZE_IMAGE_TYPE_2D;
    /// At least 1 each. The layers of an array are its last dimension: the rows of a 1D one, the slices of a
    /// 2D one.
    Extent size{};
    TexelFormat format;

    /// The first texel, in memory that the device reaches. Null if they are in `storage`.
    std::byte *data = nullptr;
    Pitch pitch{};
    std::shared_ptr<ImageStorage> storage;
    /// Keeps `data` alive.
    std::shared_ptr<const void> memory;

    /// If set, the rest describes the first plane.
    std::optional<Yuv> yuv;

    /// Kernels may get its handle() as a number, with the sampler if there is one.
    bool isBindless = false;
    std::optional<Sampler> sampler;
};

/// What kernels use of an image or a view. It never changes. Commands share it, so it may be destroyed on any
/// thread, and by then no kernel uses it.
class Image {
public:
    explicit Image(ImageSpec spec) : spec_(std::move(spec)) {}
    virtual ~Image() = default;

    const ImageSpec &spec() const { return spec_; }
    /// What an image's slot among a launch's arguments gets, and what zeImageGetDeviceOffsetExp gives.
    virtual uint64_t handle() const = 0;

private:
    ImageSpec spec_;
};

using ImageRef = std::shared_ptr<const Image>;

struct ImageLimits {
    /// All 0 where there are no images. The size of a buffer counts texels.
    ze_device_image_properties_t basic{};
    /// For images in plain memory: of the first texel and of the row pitch, in bytes.
    uint32_t baseAlignment = 1, pitchAlignment = 1;
    /// Of the rows of a slice, where there are several slices.
    uint32_t rowsAlignment = 1;
    uint64_t maxPitch = 0;
};

} // namespace nadir::backend
