// What an image's descriptor means, and whether a device can have it.
#pragma once

#include "common/images/formats.h"
#include "core/device.h"

namespace nadir::core {

/// Throws UNSUPPORTED_FEATURE if the device has no images.
const backend::ImageLimits &imageLimitsOf(const Device &device);

/// Throws UNSUPPORTED_IMAGE_FORMAT if the device cannot hold it.
backend::ImageFormat formatOf(Device &device, const ze_image_desc_t &desc);

/// As ImageSpec has it. Throws if it is empty, or beyond the device's limits.
backend::Extent sizeOf(const Device &device, const ze_image_desc_t &desc);

backend::Sampler samplerOf(const ze_sampler_desc_t &desc);

/// Such as "a 2D array".
const char *nameOf(ze_image_type_t type);

/// The layers of a 1D array are slices to the application, and rows to the driver.
inline backend::Pitch withLayersAsRows(ze_image_type_t type, backend::Pitch pitch) {
    return type == ZE_IMAGE_TYPE_1DARRAY && pitch.slice != 0 ? backend::Pitch{pitch.slice, 0} : pitch;
}

} // namespace nadir::core
