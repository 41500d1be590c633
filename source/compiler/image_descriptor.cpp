#include "compiler/image_descriptor.h"

#include "common/images/formats.h"

namespace nadir::compiler {
namespace {

/// The descriptor is that of the first plane so far.
void describeYuv(const backend::Yuv &yuv, ImageDescriptor &descriptor) {
    TexelLayout &layout = descriptor.layout;
    const uint8_t bits = layout.bits[0];
    layout.bits = {bits, bits, bits, 0};
    layout.shifts = {0, 32, 64, 0};
    layout.reads = {0, 1, 2, backend::TexelFormat::one};
    layout.isYuv = 1;
    layout.halvesHeight = yuv.halvesHeight ? 1 : 0;
    if (yuv.v + descriptor.slicePitch > INT32_MAX)
        layout.isCompact = 0;
    descriptor.yuvOffsets = {yuv.v, yuv.y, yuv.u};
}

} // namespace

ImageDescriptor describeImage(const backend::ImageSpec &spec) {
    const backend::TexelFormat &format = spec.format;
    const auto data = reinterpret_cast<uintptr_t>(spec.data);
    const bool isCompact = spec.pitch.slice * spec.size[2] <= INT32_MAX &&
                           (format.bytes > 2 || (data % 4 == 0 && spec.pitch.row % format.bytes == 0));
    // OpenCL C adds these to SPIR-V's numbers.
    constexpr uint32_t firstOrder = 0x10B0;
    constexpr uint32_t firstType = 0x10D0;
    ImageDescriptor descriptor{
        data,
        spec.pitch.row,
        spec.pitch.slice,
        {spec.size[0], spec.size[1], spec.size[2], openClOrderOf(format) - firstOrder,
         openClTypeOf(format) - firstType, spec.sampler.value_or(backend::Sampler{}).bits()},
        {format.bytes, static_cast<uint8_t>(format.type), static_cast<uint8_t>(format.isSrgb),
         static_cast<uint8_t>(isCompact), format.bits, format.shifts, format.reads, format.writes}};
    if (spec.yuv)
        describeYuv(*spec.yuv, descriptor);
    return descriptor;
}

ze_image_sampler_filter_flags_t softwareFiltersOf(const backend::TexelFormat &format) {
    const bool isInteger =
        format.type == ZE_IMAGE_FORMAT_TYPE_UINT || format.type == ZE_IMAGE_FORMAT_TYPE_SINT;
    return ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT | (isInteger ? 0 : ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR);
}

} // namespace nadir::compiler
