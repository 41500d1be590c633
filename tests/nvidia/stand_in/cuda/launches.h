#pragma once

#include "stream.h"

namespace stand_in {

/// Checks the launch against the device's limits, and copies its parameters.
Work makeLaunch(const CUDA_KERNEL_NODE_PARAMS_v1 &launch);

} // namespace stand_in
