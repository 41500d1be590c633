// A stand-in for libcuda, on which the NVIDIA back end runs without a GPU. This is what a test may ask of it,
// besides the CUDA driver API. docs/nvidia.md lists the rules that it enforces.
#pragma once

#include <cuda.h>

#include <vector>

namespace stand_in {

/// Whether cuInit has succeeded in this process.
bool hasCudaStarted();
/// Makes cuInit return `result`, as on a machine whose driver is broken.
void failCudaInit(CUresult result);

/// Acts as if a kernel had faulted: running work stops, queued work is dropped, and every later call that
/// needs a context returns `error`. The first fault stays for the life of the process.
void injectFault(CUresult error = CUDA_ERROR_ILLEGAL_ADDRESS);

/// The priorities of the streams that exist, oldest first. They do not affect the order of work.
std::vector<int> streamPriorities();

struct ImageObjects {
    size_t arrays, textures, surfaces;
};
/// How many exist.
ImageObjects countImageObjects();

} // namespace stand_in
