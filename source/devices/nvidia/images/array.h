#pragma once

#include "backend/image.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// A format as CUDA names it.
struct ArrayFormat {
    Cuda::ChannelFormat channel;
    unsigned channels;

    bool operator==(const ArrayFormat &) const = default;
};

/// Nothing unless it has 1, 2 or 4 channels of one size, in a type that the texture units convert.
std::optional<ArrayFormat> arrayFormatOf(const backend::TexelFormat &format);
/// The same for a texture over plain memory. CUDA takes no normalized format there, and converts integers
/// instead.
std::optional<ArrayFormat> linearFormatOf(const backend::TexelFormat &format);

/// A CUDA array, with a surface object for all of its views.
class Array final : public backend::ImageStorage {
public:
    Array(Gpu &gpu, const backend::ImageSpec &spec, ArrayFormat format);
    Array(const Array &) = delete;
    Array &operator=(const Array &) = delete;
    ~Array() override;

    static const Array &of(const backend::ImageSpec &spec) {
        return static_cast<const Array &>(*spec.storage);
    }

    Cuda::Array handle() const { return handle_; }
    uint64_t surface() const { return surface_; }
    ArrayFormat format() const { return format_; }

private:
    Gpu &gpu_;
    const ArrayFormat format_;
    const size_t bytes_;
    Cuda::Array handle_ = nullptr;
    uint64_t surface_ = 0;
};

/// Null for a buffer image, and for a format that arrays do not hold.
std::shared_ptr<backend::ImageStorage> createArray(Gpu &gpu, const backend::ImageSpec &spec);

} // namespace nadir::nvidia
