#include "devices/nvidia/images/array.h"

#include "devices/nvidia/memory/device_memory.h"

namespace nadir::nvidia {
namespace {

struct ChannelKind {
    ze_image_format_type_t type;
    uint8_t bits;
    Cuda::ChannelFormat ofIntegers;
    /// For one channel. Those for two and for four follow it.
    std::optional<Cuda::ChannelFormat> normalized;
};

const ChannelKind *channelKindOf(const backend::TexelFormat &format, unsigned &channels) {
    using enum Cuda::ChannelFormat;
    static constexpr auto kinds = std::to_array<ChannelKind>({
        {ZE_IMAGE_FORMAT_TYPE_UINT, 8, Uint8},
        {ZE_IMAGE_FORMAT_TYPE_UINT, 16, Uint16},
        {ZE_IMAGE_FORMAT_TYPE_UINT, 32, Uint32},
        {ZE_IMAGE_FORMAT_TYPE_SINT, 8, Sint8},
        {ZE_IMAGE_FORMAT_TYPE_SINT, 16, Sint16},
        {ZE_IMAGE_FORMAT_TYPE_SINT, 32, Sint32},
        {ZE_IMAGE_FORMAT_TYPE_UNORM, 8, Uint8, Unorm8X1},
        {ZE_IMAGE_FORMAT_TYPE_UNORM, 16, Uint16, Unorm16X1},
        {ZE_IMAGE_FORMAT_TYPE_SNORM, 8, Sint8, Snorm8X1},
        {ZE_IMAGE_FORMAT_TYPE_SNORM, 16, Sint16, Snorm16X1},
        {ZE_IMAGE_FORMAT_TYPE_FLOAT, 16, Half},
        {ZE_IMAGE_FORMAT_TYPE_FLOAT, 32, Float},
    });
    channels = std::ranges::count(format.bits, format.bits[0]);
    for (const ChannelKind &kind : kinds)
        if (kind.type == format.type && kind.bits == format.bits[0] && channels != 3)
            return &kind;
    return nullptr;
}

Cuda::ArrayDescriptor describeArray(const backend::ImageSpec &spec, ArrayFormat format) {
    const auto [width, height, depth] = spec.size;
    Cuda::ArrayDescriptor descriptor{.width = width,
                                     .format = format.channel,
                                     .channels = format.channels,
                                     .flags = Cuda::ArrayDescriptor::hasSurfaces};
    if (spec.type == ZE_IMAGE_TYPE_1DARRAY)
        descriptor.depth = height;
    else // CUDA's own 1D textures take no integer coordinates, and mix the border into every linear sample.
        descriptor.height = height;
    if (spec.type == ZE_IMAGE_TYPE_2DARRAY || spec.type == ZE_IMAGE_TYPE_3D)
        descriptor.depth = depth;
    if (spec.type == ZE_IMAGE_TYPE_1DARRAY || spec.type == ZE_IMAGE_TYPE_2DARRAY)
        descriptor.flags |= Cuda::ArrayDescriptor::isLayered;
    return descriptor;
}

} // namespace

std::optional<ArrayFormat> arrayFormatOf(const backend::TexelFormat &format) {
    unsigned channels = 0;
    const ChannelKind *kind = channelKindOf(format, channels);
    if (kind == nullptr || !kind->normalized)
        return linearFormatOf(format);
    return ArrayFormat{
        static_cast<Cuda::ChannelFormat>(static_cast<unsigned>(*kind->normalized) + channels / 2), channels};
}

std::optional<ArrayFormat> linearFormatOf(const backend::TexelFormat &format) {
    unsigned channels = 0;
    const ChannelKind *kind = channelKindOf(format, channels);
    return kind != nullptr ? std::optional(ArrayFormat{kind->ofIntegers, channels}) : std::nullopt;
}

Array::Array(Gpu &gpu, const backend::ImageSpec &spec, ArrayFormat format)
    : gpu_(gpu),
      format_(format),
      bytes_(size_t{spec.format.bytes} * spec.size[0] * spec.size[1] * spec.size[2]) {
    const Gpu::Use use(gpu);
    const Cuda::ArrayDescriptor descriptor = describeArray(spec, format);
    const int result = cuda().array3DCreate.attempt(&handle_, &descriptor);
    if (result == Cuda::outOfMemory)
        failToFit(bytes_);
    cuda().array3DCreate.check(result);
    const Cuda::ResourceDesc resource{.start = handle_};
    if (const int failure = cuda().surfObjectCreate.attempt(&surface_, &resource); failure != 0) {
        gpu.dispose([array = handle_] { cuda().arrayDestroy.attempt(array); }, bytes_);
        cuda().surfObjectCreate.check(failure);
    }
}

// CUDA waits for every running kernel before it destroys an array.
Array::~Array() {
    gpu_.dispose(
        [array = handle_, surface = surface_] {
            cuda().surfObjectDestroy.attempt(surface);
            cuda().arrayDestroy.attempt(array);
        },
        bytes_);
}

std::shared_ptr<backend::ImageStorage> createArray(Gpu &gpu, const backend::ImageSpec &spec) {
    const std::optional<ArrayFormat> format = arrayFormatOf(spec.format);
    if (!format || spec.type == ZE_IMAGE_TYPE_BUFFER)
        return nullptr;
    gpu.awaitReleases();
    return gpu.withRoom([&] { return std::make_shared<Array>(gpu, spec, *format); });
}

} // namespace nadir::nvidia
