#include "compiler/image_descriptor.h"

#include "common/images/formats.h"

namespace nadir::compiler {

ImageDescriptor describeImage(const backend::ImageSpec &spec) {
    const backend::TexelFormat &format = spec.format;
    const auto data = reinterpret_cast<uintptr_t>(spec.data);
    const bool isCompact = spec.pitch.slice * spec.size[2] <= INT32_MAX &&
                           (format.bytes > 2 || (data % 4 == 0 && spec.pitch.row % format.bytes == 0));
    // OpenCL C adds these to SPIR-V's numbers.
    constexpr uint32_t firstOrder = 0x10B0;
    constexpr uint32_t firstType = 0x10D0;
    return {data,
            spec.pitch.row,
            spec.pitch.slice,
            {spec.size[0], spec.size[1], spec.size[2], openClOrderOf(format) - firstOrder,
             openClTypeOf(format) - firstType, spec.sampler.value_or(backend::Sampler{}).bits()},
            {format.bytes, static_cast<uint8_t>(format.type), static_cast<uint8_t>(format.isSrgb),
             static_cast<uint8_t>(isCompact), format.bits, format.shifts, format.reads, format.writes}};
}

} // namespace nadir::compiler
