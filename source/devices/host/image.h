// The host's images lie in plain memory, and kernels read them through descriptors.
#pragma once

#include "compiler/image_descriptor.h"

namespace nadir::host {

backend::ImageRef makeImage(const backend::ImageSpec &spec);

/// Empty unless the number is the handle of an image that exists. Any thread may ask.
std::optional<compiler::ImageDescriptor> findImage(uint64_t handle);

} // namespace nadir::host
