// The entry points that make and describe images and samplers.

#include "base/numbers.h"
#include "base/structures.h"
#include "core/external_memory.h"
#include "core/image.h"
#include "core/image_rules.h"
#include "entry_points.h"

namespace nadir::core {

// Limits of 0 say that there are no images.
void zeDeviceGetImageProperties(Device &device, ze_device_image_properties_t &properties) {
    const backend::ImageLimits &limits = device.description().images;
    fillOutput(properties, limits.basic);
    fillExtension<ze_device_pitched_alloc_exp_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_PITCHED_ALLOC_DEVICE_EXP_PROPERTIES,
        {.maxImageLinearWidth = limits.basic.maxImageDims2D,
         .maxImageLinearHeight = limits.basic.maxImageDims2D});
    fillExtension<ze_pitched_alloc_2dimage_linear_pitch_exp_info_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_PITCHED_ALLOC_2DIMAGE_LINEAR_PITCH_EXP_INFO,
        {.pitchAlign = limits.pitchAlignment, .maxSupportedPitch = limits.maxPitch});
}

void zeImageGetProperties(Device &device, const ze_image_desc_t &desc, ze_image_properties_t &properties) {
    auto *support = findInChain<ze_image_format_support_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_IMAGE_FORMAT_SUPPORT_EXT_PROPERTIES);
    properties.samplerFilterFlags = 0;
    try {
        properties.samplerFilterFlags = device.backend().filtersOf(formatOf(device, desc).planes[0].format);
    } catch (const Error &error) {
        if (error.code() != ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT)
            throw;
    }
    if (support != nullptr)
        support->supported = properties.samplerFilterFlags != 0;
}

void zeImageCreate(Context &context, Device &device, const ze_image_desc_t &desc, ze_image_handle_t &image) {
    image = createObject<Image>(context, device, desc);
}

void zeImageViewCreateExt(Context &context, Device &device, const ze_image_desc_t &desc, Image &image,
                          ze_image_handle_t &view) {
    view = createObject<Image>(context, device, desc, image);
}

void zeImageViewCreateExp(Context &context, Device &device, const ze_image_desc_t &desc, Image &image,
                          ze_image_handle_t &view) {
    core::zeImageViewCreateExt(context, device, desc, image, view);
}

void zeImageDestroy(Image &image) {
    image.outlastKernels();
    destroyObject(image);
}

void zeImageGetMemoryPropertiesExp(Image &image, ze_image_memory_properties_exp_t &properties) {
    const backend::Pitch pitch = image.planes()[0]->spec().pitch;
    properties.size = image.bytes();
    properties.rowPitch = pitch.row;
    properties.slicePitch = pitch.slice;
}

void zeImageGetAllocPropertiesExt(Context &context, Image &image,
                                  ze_image_allocation_ext_properties_t &properties) {
    exportIfAsked(context, &image.device(), properties.pNext, [&] {
        if (!image.physical())
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "the image was not created with a ze_external_memory_export_desc_t");
        return image.physical();
    });
    properties.id = image.memoryId();
}

void zeImageGetDeviceOffsetExp(Image &image, uint64_t &offset) {
    if (!image.planes()[0]->spec().isBindless)
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "the image was not created with a ze_image_bindless_exp_desc_t");
    offset = image.forKernels()->handle();
}

void zeMemGetPitchFor2dImage(Context &context, Device &device, size_t width, size_t height,
                             unsigned int texelBytes, size_t *pitch) {
    if (pitch == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "rowPitch is null");
    const backend::ImageLimits &limits = imageLimitsOf(context.requireMember(device));
    constexpr unsigned mostTexelBytes = 16;
    if (texelBytes == 0 || texelBytes > mostTexelBytes)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "elementSizeInBytes is {}; a texel has 1 to {}", texelBytes,
             mostTexelBytes);
    if (std::max(width, height) > limits.basic.maxImageDims2D)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the image is {} x {}; the device's maxImageDims2D is {}",
             width, height, limits.basic.maxImageDims2D);
    *pitch = roundUp(width * texelBytes, limits.pitchAlignment);
}

// An image is resident for as long as it lives.
void zeContextMakeImageResident(Context &context, Device &device, Image &image) {
    if (&context.requireMember(device).driver() != &image.device().driver())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image belongs to another driver");
}

void zeContextEvictImage(Context &context, Device &device, Image &image) {
    core::zeContextMakeImageResident(context, device, image);
}

void zeSamplerCreate(Context &context, Device &device, const ze_sampler_desc_t &desc,
                     ze_sampler_handle_t &sampler) {
    imageLimitsOf(context.requireMember(device));
    sampler = createObject<Sampler>(samplerOf(desc));
}

void zeSamplerDestroy(Sampler &sampler) {
    destroyObject(sampler);
}

} // namespace nadir::core
