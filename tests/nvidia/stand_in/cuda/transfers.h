// Copies and memsets, for a stream or for a graph. Each function checks its arguments as CUDA does at the
// call, and the work checks the memory again when it runs.
#pragma once

#include "stream.h"

namespace stand_in {

/// Neither side may be pageable.
Work makeCopy(const CUDA_MEMCPY3D &copy);
Work makeMemset(const CUDA_MEMSET_NODE_PARAMS &memset);

} // namespace stand_in
