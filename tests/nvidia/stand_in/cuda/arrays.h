#pragma once

#include "handles.h"

namespace stand_in {

/// Its texels have no address, and lie without gaps. Its layers are slices.
struct Array {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    size_t texelBytes, rowBytes, rows, slices;
    std::shared_ptr<void> charge;
    std::shared_ptr<std::byte> texels;
};

using Arrays = Handles<CUarray, Array>;

} // namespace stand_in
