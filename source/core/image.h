#pragma once

#include "common/images/formats.h"
#include "core/context.h"

namespace nadir::core {

/// An image or a view of one. It never changes, so any thread may use it. Its texels last as long as any
/// image, view or command that has them.
class Image : public Object<Image, ze_image_handle_t> {
public:
    static constexpr const char *noun = "an image";

    Image(Context &context, Device &device, const ze_image_desc_t &desc);
    /// A view.
    Image(Context &context, Device &device, const ze_image_desc_t &desc, const Image &viewed);

    Device &device() const { return device_; }
    const ze_image_format_t &format() const { return format_; }
    std::span<const backend::ImageRef> planes() const { return {planes_.data(), planes_.size()}; }
    /// The only plane, or the whole of a YUV frame. Throws if kernels must take views instead.
    const backend::ImageRef &forKernels() const;

    /// The same for an image and its views.
    backend::ResourceId memoryId() const { return memory_.id; }
    uint64_t bytes() const { return memory_.bytes; }
    /// Null unless it was imported, or made to be exported.
    const std::shared_ptr<backend::Physical> &physical() const { return memory_.physical; }
    /// What a copy assumes of the application's memory where it is given no pitch; 0 for none.
    backend::Pitch customPitch() const { return customPitch_; }

    /// Keeps it for the kernels that have been submitted, as they may hold its handle as a mere number.
    void outlastKernels() const;

private:
    using Specs = boost::container::static_vector<backend::ImageSpec, 3>;

    void place(Context &context, const void *chain, Specs &specs);
    void createPlanes(Context &context, const backend::ImageFormat &format, const Specs &specs);

    ze_context_handle_t context_;
    Device &device_;
    ze_image_format_t format_;
    bool isForKernels_ = true;
    backend::Pitch customPitch_{};
    struct {
        backend::ResourceId id = 0;
        uint64_t bytes = 0;
        std::shared_ptr<backend::Physical> physical;
    } memory_;
    backend::ResourceId id_ = Allocation::nextId();
    boost::container::static_vector<backend::ImageRef, 3> planes_;
    /// Null unless it is a frame that kernels can read whole.
    backend::ImageRef frame_;
};

class Sampler : public Object<Sampler, ze_sampler_handle_t> {
public:
    static constexpr const char *noun = "a sampler";

    explicit Sampler(const backend::Sampler &state) : state_(state) {}

    const backend::Sampler &state() const { return state_; }

private:
    backend::Sampler state_;
};

} // namespace nadir::core
