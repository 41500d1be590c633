#include "core/image_rules.h"

#include "base/structures.h"

namespace nadir::core {

const backend::ImageLimits &imageLimitsOf(const Device &device) {
    const backend::ImageLimits &limits = device.description().images;
    if (limits.basic.maxImageDims2D == 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device has no images or samplers");
    return limits;
}

backend::ImageFormat formatOf(Device &device, const ze_image_desc_t &desc) {
    imageLimitsOf(device);
    const auto *srgb = findInChain<const ze_srgb_ext_desc_t>(desc.pNext, ZE_STRUCTURE_TYPE_SRGB_EXT_DESC);
    backend::ImageFormat format = backend::describeFormat(desc.format, srgb != nullptr && srgb->sRGB != 0);
    if (desc.type == ZE_IMAGE_TYPE_BUFFER && !format.isForKernels)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "a buffer image cannot have the format {}",
             backend::nameOf(desc.format));
    for (const backend::Plane &plane : format.planes)
        if (device.backend().filtersOf(plane.format) == 0)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "the device has no images of the format {}",
                 backend::nameOf(desc.format));
    return format;
}

backend::Extent sizeOf(const Device &device, const ze_image_desc_t &desc) {
    const ze_device_image_properties_t &limits = imageLimitsOf(device).basic;
    const auto check = [&](const char *name, uint64_t value, uint64_t most) {
        if (value == 0 || value > most)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "{} is {}; for {} the device takes 1 to {}", name, value,
                 nameOf(desc.type), most);
        return static_cast<uint32_t>(value);
    };
    // DPC++ gives 1 for an image without mipmaps.
    if (desc.miplevels > 1)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "miplevels is {}, and images have no mipmaps",
             desc.miplevels);
    const auto layers = [&] {
        return check("arraylevels", std::max(desc.arraylevels, 1U), limits.maxImageArraySlices);
    };
    switch (desc.type) {
    case ZE_IMAGE_TYPE_BUFFER:
        return {check("width", desc.width, std::min<uint64_t>(limits.maxImageBufferSize, INT32_MAX)), 1, 1};
    case ZE_IMAGE_TYPE_1D:
    case ZE_IMAGE_TYPE_1DARRAY:
        return {check("width", desc.width, limits.maxImageDims1D),
                desc.type == ZE_IMAGE_TYPE_1D ? 1 : layers(), 1};
    case ZE_IMAGE_TYPE_2D:
    case ZE_IMAGE_TYPE_2DARRAY:
        return {check("width", desc.width, limits.maxImageDims2D),
                check("height", desc.height, limits.maxImageDims2D),
                desc.type == ZE_IMAGE_TYPE_2D ? 1 : layers()};
    default:
        return {check("width", desc.width, limits.maxImageDims3D),
                check("height", desc.height, limits.maxImageDims3D),
                check("depth", desc.depth, limits.maxImageDims3D)};
    }
}

backend::Sampler samplerOf(const ze_sampler_desc_t &desc) {
    if (desc.addressMode > ZE_SAMPLER_ADDRESS_MODE_MIRROR || desc.filterMode > ZE_SAMPLER_FILTER_MODE_LINEAR)
        fail(ZE_RESULT_ERROR_INVALID_ENUMERATION, "there is no sampler with addressMode {} and filterMode {}",
             static_cast<uint32_t>(desc.addressMode), static_cast<uint32_t>(desc.filterMode));
    return {desc.addressMode, desc.filterMode, desc.isNormalized != 0};
}

const char *nameOf(ze_image_type_t type) {
    constexpr std::array names{"a 1D image", "a 1D array", "a 2D image",
                               "a 2D array", "a 3D image", "a buffer image"};
    return names.at(type);
}

} // namespace nadir::core
