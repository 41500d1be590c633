#pragma once

#include "backend/launch.h"
#include "compiler/ptx_images.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

backend::ImageLimits describeImages(int device);

/// It makes a texture object for each sampler at once, which is at most 12, so a launch makes none.
backend::ImageRef makeImage(Gpu &gpu, const backend::ImageSpec &spec);

using ImageSlots = std::vector<compiler::PtxImageSlot>;

/// The third parameter of a direct entry. It is empty unless the texture units can serve every use.
ImageSlots imageSlotsFor(const backend::Launch &launch, std::span<const compiler::PtxImageUse> uses);

} // namespace nadir::nvidia
