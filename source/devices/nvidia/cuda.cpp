#include "devices/nvidia/cuda.h"

#include "base/lazy.h"

#include <algorithm>

namespace nadir::nvidia {

void Cuda::fail(const char *function, int result) {
    const char *words = "an unknown error";
    const char *known = nullptr;
    if (cuda().getErrorString.attempt(result, &known) == 0)
        words = known;
    // After these, a kernel or the GPU has faulted, and the context is of no further use.
    constexpr std::array fatal{214, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 999};
    const bool isLost = std::ranges::count(fatal, result) != 0;
    nadir::fail(isLost                  ? ZE_RESULT_ERROR_DEVICE_LOST
                : result == outOfMemory ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                                        : ZE_RESULT_ERROR_UNKNOWN,
                "CUDA's {} has failed: {} ({})", function, words, result);
}

const Cuda &cuda() {
    return perProcess<Cuda>();
}

} // namespace nadir::nvidia
