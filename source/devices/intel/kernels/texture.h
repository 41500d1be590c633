// Images and samplers, as the hardware takes them. An image is a linear surface in plain memory.
#pragma once

#include "backend/image.h"
#include "devices/intel/commands/image_state.h"
#include "devices/intel/kernels/kernel.h"
#include "devices/intel/kernels/surfaces.h"
#include "devices/intel/memory/own_memory.h"

namespace nadir::intel::kernels {

backend::ImageLimits imageLimitsOf(const Generation &generation);
ze_image_sampler_filter_flags_t filtersOf(const backend::TexelFormat &format);
bool readsYuv(ze_image_format_layout_t layout);
/// False for a frame of YUV whose planes the surface state cannot describe.
bool hasSurface(const backend::ImageSpec &spec);

using PackedSampler = std::array<uint32_t, SamplerState::mostWords>;
/// `border` is the place of zeros in the dynamic state.
PackedSampler packSampler(const Facts &facts, const backend::Sampler &sampler, uint32_t border);

/// An image of the API. Here `Image` is a module that has been loaded.
class Texture final : public backend::Image {
public:
    /// The format is one that filtersOf() takes.
    Texture(const Facts &facts, OwnMemory &memory, const backend::ImageSpec &spec);

    static const Texture &of(const backend::ImageRef &image) { return static_cast<const Texture &>(*image); }

    /// Where its descriptor is among the bindless surfaces. 0 on a GPU that has none.
    uint64_t handle() const override { return handle_; }
    /// For a binding table.
    const SurfaceState &state() const { return state_; }
    uint32_t fact(ImageFact fact) const;
    /// Throws unless typed messages can do this with its format.
    void requireAccess(ImageAccess access) const;

private:
    SurfaceState state_;
    std::shared_ptr<backend::Block> descriptor_;
    uint64_t handle_ = 0;
};

} // namespace nadir::intel::kernels
