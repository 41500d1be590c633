#pragma once

#include <cuda.h>

#include <atomic>

/// The primary context of a device. It lives as long as the process.
struct CUctx_st {
    CUdevice device = 0;
    std::atomic<size_t> stackBytes{1024};
    std::atomic<size_t> allocatedBytes{0};
};

namespace stand_in {

/// Fails the call if the thread has none.
CUcontext currentContext();

} // namespace stand_in
