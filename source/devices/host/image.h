// The host's images lie in plain memory, and kernels read them through descriptors.
#pragma once

#include "compiler/image_descriptor.h"

namespace nadir::host {

class PlainImage final : public backend::Image {
public:
    explicit PlainImage(const backend::ImageSpec &spec)
        : Image(spec), descriptor_(compiler::describeImage(spec)) {}

    uint64_t handle() const override { return reinterpret_cast<uintptr_t>(&descriptor_); }
    const compiler::TexelLayout &layout() const { return descriptor_.layout; }

private:
    const compiler::ImageDescriptor descriptor_;
};

} // namespace nadir::host
