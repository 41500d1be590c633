#include "devices/intel/kernels/texture.h"

#include "common/images/formats.h"

#include <xmmintrin.h>

#include <cstring>

namespace nadir::intel::kernels {
namespace {

using backend::ImageSpec;
using backend::TexelFormat;

constexpr uint16_t noFormat = UINT16_MAX;

/// Left out are the formats that the sampler lacks, and those of 3, 6 and 12 bytes, as the QPitch of a 1D
/// array could not be given for them.
struct SurfaceFormats {
    ze_image_format_layout_t layout;
    /// By ze_image_format_type_t: UINT, SINT, UNORM, SNORM and FLOAT.
    std::array<uint16_t, 5> codes;
    bool hasTypedReads = true;
};

constexpr auto surfaceFormats = std::to_array<SurfaceFormats>({
    {ZE_IMAGE_FORMAT_LAYOUT_8, {0x143, 0x142, 0x140, 0x141, noFormat}},
    {ZE_IMAGE_FORMAT_LAYOUT_8_8, {0x109, 0x108, 0x106, 0x107, noFormat}},
    {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, {0x0cb, 0x0ca, 0x0c7, 0x0c9, noFormat}},
    {ZE_IMAGE_FORMAT_LAYOUT_16, {0x10d, 0x10c, 0x10a, 0x10b, 0x10e}},
    {ZE_IMAGE_FORMAT_LAYOUT_16_16, {0x0cf, 0x0ce, 0x0cc, 0x0cd, 0x0d0}},
    {ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, {0x083, 0x082, 0x080, 0x081, 0x084}},
    {ZE_IMAGE_FORMAT_LAYOUT_32, {0x0d7, 0x0d6, noFormat, noFormat, 0x0d8}},
    {ZE_IMAGE_FORMAT_LAYOUT_32_32, {0x087, 0x086, noFormat, noFormat, 0x085}},
    {ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, {0x002, 0x001, noFormat, noFormat, 0x000}},
    {ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2, {0x0c4, noFormat, 0x0c2, noFormat, noFormat}},
    {ZE_IMAGE_FORMAT_LAYOUT_11_11_10, {noFormat, noFormat, noFormat, noFormat, 0x0d3}},
    {ZE_IMAGE_FORMAT_LAYOUT_5_6_5, {noFormat, noFormat, 0x100, noFormat, noFormat}, false},
    {ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1, {noFormat, noFormat, 0x102, noFormat, noFormat}, false},
    {ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4, {noFormat, noFormat, 0x104, noFormat, noFormat}, false},
});

const SurfaceFormats *formatsOf(const TexelFormat &format) {
    const auto *row = std::ranges::find(surfaceFormats, format.layout, &SurfaceFormats::layout);
    return row != surfaceFormats.end() ? row : nullptr;
}

uint16_t surfaceFormatOf(const TexelFormat &format) {
    constexpr uint16_t srgb = 0x0c8;
    const SurfaceFormats *row = formatsOf(format);
    return row == nullptr ? noFormat : format.isSrgb ? srgb : row->codes[format.type];
}

uint16_t yuvFormatOf(ze_image_format_layout_t layout) {
    constexpr auto formats = std::to_array<std::pair<ze_image_format_layout_t, uint16_t>>({
        {ZE_IMAGE_FORMAT_LAYOUT_YUYV, 0x182},
        {ZE_IMAGE_FORMAT_LAYOUT_YUY2, 0x182},
        {ZE_IMAGE_FORMAT_LAYOUT_VYUY, 0x183},
        {ZE_IMAGE_FORMAT_LAYOUT_YVYU, 0x18f},
        {ZE_IMAGE_FORMAT_LAYOUT_UYVY, 0x190},
        {ZE_IMAGE_FORMAT_LAYOUT_NV12, 0x1a5},
        {ZE_IMAGE_FORMAT_LAYOUT_P010, 0x1a6},
        {ZE_IMAGE_FORMAT_LAYOUT_P012, 0x1a6},
        {ZE_IMAGE_FORMAT_LAYOUT_P016, 0x1a6},
    });
    const auto *found = std::ranges::find(formats, layout, [](const auto &row) { return row.first; });
    return found != formats.end() ? found->second : noFormat;
}

/// A write goes through these too. It leaves a stored channel that no component selects as it is.
ImageSurfaceState::ChannelSelect selectOf(uint8_t channel) {
    using enum ImageSurfaceState::ChannelSelect;
    constexpr std::array selects{Red, Green, Blue, Alpha, Zero, One};
    return selects[channel];
}

uint32_t layersOf(const ImageSpec &spec) {
    return spec.size[spec.type == ZE_IMAGE_TYPE_1DARRAY ? 1 : 2];
}

bool isArray(const ImageSpec &spec) {
    return spec.type == ZE_IMAGE_TYPE_1DARRAY || spec.type == ZE_IMAGE_TYPE_2DARRAY;
}

ImageSurfaceState surfaceOf(const Facts &facts, const ImageSpec &spec) {
    using enum ImageSurfaceState::Type;
    // By ze_image_type_t.
    constexpr std::array types{OneD, OneD, TwoD, TwoD, ThreeD, Buffer};
    ImageSurfaceState state{.surfaceType = types[spec.type],
                            .surfaceFormat = surfaceFormatOf(spec.format),
                            .surfaceBaseAddress = addressOf(spec.data),
                            .mocsIndex = facts.core().cachedMocs};
    std::ranges::transform(spec.format.reads, state.shaderChannelSelect.begin(), selectOf);
    if (spec.yuv) {
        using enum ImageSurfaceState::ChannelSelect;
        state.surfaceFormat = yuvFormatOf(spec.yuv->layout);
        state.yOffsetForUvPlane = spec.yuv->halvesHeight ? low(spec.yuv->u / spec.pitch.row) : 0;
        state.shaderChannelSelect = {Red, Green, Blue, One};
    }
    if (state.surfaceType == Buffer) {
        std::tie(state.width, state.height, state.depth) = RenderSurfaceState::spread(spec.size[0]);
        state.surfacePitch = spec.format.bytes - 1;
        return state;
    }
    const bool isRow = state.surfaceType == OneD;
    const uint32_t layers = layersOf(spec);
    const size_t qPitch = isRow ? spec.pitch.row / spec.format.bytes : spec.pitch.slice / spec.pitch.row;
    if (layers > 1 && qPitch > ImageSurfaceState::mostQPitch)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the image's layers are {} {} apart; the device takes {}",
             qPitch, isRow ? "texels" : "rows", ImageSurfaceState::mostQPitch);
    // A view of a buffer image has that one's pitch, which may be too large for the field.
    const size_t pitch = isRow || spec.size[1] * layers == 1
                             ? roundUp(size_t{spec.size[0]} * spec.format.bytes, 128)
                             : spec.pitch.row;
    state.surfaceArray = isArray(spec) && (layers > 1 || !facts.needs(NoArraysOfOneLayer));
    state.width = spec.size[0] - 1;
    state.height = isRow ? 0 : spec.size[1] - 1;
    state.depth = layers - 1;
    state.surfacePitch = low(pitch - 1);
    state.surfaceQPitch = layers > 1 ? low(qPitch) : 0;
    return state;
}

/// Intel's compiler expects the first three at these distances from a handle.
struct BindlessDescriptor {
    /// What a kernel reads through the surface `factsBuffer`.
    struct ImplicitArguments {
        uint8_t bytes = sizeof(ImplicitArguments), version = 0;
        uint64_t width, height, depth, arraySize;
        uint32_t samples = 0, channelType, channelOrder, mipLevels = 0;
    };

    SurfaceState image, factsBuffer;
    alignas(64) PackedSampler sampler;
    alignas(64) std::array<std::byte, SamplerState::borderColorBytes> border{};
    ImplicitArguments facts;
};

} // namespace

backend::ImageLimits imageLimitsOf(const Generation &generation) {
    if (!generation.core.hasSampler)
        return {};
    // The layers of a 1D array start on a multiple of 128 bytes, or on Xe-LP of 64 texels.
    const uint32_t pitchAlignment = generation.commands.hasMediaPipeline ? 64 * 16 : 128;
    return {.basic = {.maxImageDims1D = 16384,
                      .maxImageDims2D = 16384,
                      .maxImageDims3D = 2048,
                      .maxImageBufferSize = 1 << 27,
                      .maxImageArraySlices = 2048,
                      .maxSamplers = 16,
                      .maxReadImageArgs = 128,
                      .maxWriteImageArgs = 64},
            .baseAlignment = 64,
            .pitchAlignment = pitchAlignment,
            .rowsAlignment = ImageSurfaceState::verticalAlignment,
            .maxPitch = 1 << 18};
}

ze_image_sampler_filter_flags_t filtersOf(const TexelFormat &format) {
    if (surfaceFormatOf(format) == noFormat)
        return 0;
    const bool isInteger =
        format.type == ZE_IMAGE_FORMAT_TYPE_UINT || format.type == ZE_IMAGE_FORMAT_TYPE_SINT;
    return ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT | (isInteger ? 0 : ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR);
}

bool readsYuv(ze_image_format_layout_t layout) {
    return yuvFormatOf(layout) != noFormat;
}

bool hasSurface(const ImageSpec &spec) {
    return !spec.yuv || !spec.yuv->halvesHeight ||
           (spec.size[0] % 2 == 0 && spec.size[1] % 2 == 0 && spec.yuv->u % spec.pitch.row == 0 &&
            spec.yuv->u / spec.pitch.row <= ImageSurfaceState::mostPlaneOffset);
}

PackedSampler packSampler(const Facts &facts, const backend::Sampler &sampler, uint32_t border) {
    using enum SamplerState::AddressControl;
    // By ze_sampler_address_mode_t.
    constexpr std::array modes{ClampBorder, Wrap, Clamp, ClampBorder, Mirror};
    const bool isLinear = sampler.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR;
    return pack(facts.layout(), SamplerState{.modeFilter = isLinear ? SamplerState::Filter::Linear
                                                                    : SamplerState::Filter::Nearest,
                                             .addressControlMode = modes[sampler.addressMode],
                                             .nonNormalizedCoordinateEnable = !sampler.isNormalized,
                                             .borderColorPointer = border});
}

Texture::Texture(const Facts &facts, OwnMemory &memory, const ImageSpec &spec)
    : backend::Image(spec), state_(pack(facts.layout(), surfaceOf(facts, spec))) {
    if (!facts.generation.hasBindlessImages()) {
        if (spec.isBindless)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "{} has no bindless images", facts.name);
        return;
    }
    descriptor_ = memory.allocate(OwnMemory::Use::Instructions, sizeof(BindlessDescriptor));
    const uint64_t address = addressOf(descriptor_->data());
    handle_ = address - memory.instructionBase();
    using enum ImageFact;
    const BindlessDescriptor descriptor{
        .image = state_,
        .factsBuffer = bufferSurface(facts, address + offsetof(BindlessDescriptor, facts),
                                     sizeof(BindlessDescriptor::ImplicitArguments)),
        .sampler = packSampler(facts, spec.sampler.value_or(backend::Sampler{}),
                               low(handle_ + offsetof(BindlessDescriptor, border))),
        .facts = {.width = fact(Width),
                  .height = fact(Height),
                  .depth = fact(Depth),
                  .arraySize = fact(ArraySize),
                  .channelType = fact(ChannelType),
                  .channelOrder = fact(ChannelOrder)}};
    std::memcpy(descriptor_->data(), &descriptor, sizeof descriptor);
    // Another thread may submit the kernel, and its fence would not drain this one's write-combined stores.
    _mm_sfence();
}

uint32_t Texture::fact(ImageFact fact) const {
    switch (fact) {
    case ImageFact::Width:
        return spec().size[0];
    case ImageFact::Height:
        return spec().type == ZE_IMAGE_TYPE_1DARRAY ? 1 : spec().size[1];
    case ImageFact::Depth:
        return isArray(spec()) ? 1 : spec().size[2];
    case ImageFact::ArraySize:
        return isArray(spec()) ? layersOf(spec()) : 0;
    case ImageFact::ChannelType:
        return backend::openClTypeOf(spec().format);
    case ImageFact::ChannelOrder:
        return backend::openClOrderOf(spec().format);
    default:
        return 0;
    }
}

void Texture::requireAccess(ImageAccess access) const {
    if (access != ImageAccess::Read && spec().format.isSrgb)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
             "kernels on this device cannot write to an sRGB image");
    if (access == ImageAccess::ReadWrite && !formatsOf(spec().format)->hasTypedReads)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
             "kernels on this device cannot write to a read_write image of the format {}",
             backend::nameOf(ze_image_format_t{spec().format.layout, spec().format.type}));
}

} // namespace nadir::intel::kernels
