#pragma once

#include "backend/command.h"
#include "devices/nvidia/cuda.h"

namespace nadir::nvidia {

/// The copy as one call of CUDA's. Nothing if the sides count their slices in ways that one call cannot join.
/// With a side in memory that has no gaps, there always is one.
std::optional<Cuda::Memcpy3D> boxOf(const backend::CopyImage &copy);

} // namespace nadir::nvidia
