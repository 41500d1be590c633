// The random kernels, compiled as C++ and run with a thread for each work-item of a group.
#pragma once

#include <array>
#include <cstdint>
#include <span>

struct ReferenceKernel {
    const char *name;
    void (*function)(uint32_t *out, const uint32_t *in, uint32_t a, uint32_t b);

    using Size = std::array<uint32_t, 2>;
    void run(Size groupSize, Size groupCount, uint32_t *out, const uint32_t *in, uint32_t a,
             uint32_t b) const;
};

std::span<const ReferenceKernel> referenceKernels();
