#pragma once

#include "devices/intel/kernels/kernel.h"

namespace nadir::intel::kernels {

/// Where called functions find their implicit arguments. Version 0 ends before `scratch`.
struct ImplicitBlock {
    /// With what depends on the kernel alone.
    static ImplicitBlock emptyFor(const Kernel &kernel) {
        const bool isFirstVersion = kernel.blockVersion == 0;
        return {.size = static_cast<uint8_t>(isFirstVersion ? offsetof(ImplicitBlock, scratch)
                                                            : offsetof(ImplicitBlock, rest)),
                .version = static_cast<uint8_t>(isFirstVersion ? 0 : 1),
                .lanes = static_cast<uint8_t>(kernel.lanes)};
    }

    uint8_t size, version, dimensions, lanes;
    backend::Extent groupSize;
    std::array<uint64_t, 3> globalSize;
    uint64_t printBuffer;
    std::array<uint64_t, 3> globalOffset;
    uint64_t localIds;
    backend::Extent groupCount;
    uint32_t padding;
    uint64_t rayTracing, assertBuffer, scratch, syncBuffer;
    backend::Extent enqueuedGroupSize;
    std::array<uint32_t, 13> rest;
};
static_assert(sizeof(ImplicitBlock) == 192 && offsetof(ImplicitBlock, scratch) == 112);

} // namespace nadir::intel::kernels
