#include "devices/nvidia/cuda.h"

#include "base/lazy.h"

namespace nadir::nvidia {

void Cuda::fail(const char *function, int result) {
    const char *words = "an unknown error";
    const char *known = nullptr;
    if (cuda().errorText.attempt(result, &known) == 0)
        words = known;
    // From 700 to 719, a kernel has faulted, and the context is of no further use. 701 is a launch that was
    // refused.
    const bool isLost = (result >= 700 && result < 720 && result != 701 && (result < 704 || result > 708) &&
                         result != 712 && result != 713) ||
                        result == 214 || result == 999;
    nadir::fail(isLost        ? ZE_RESULT_ERROR_DEVICE_LOST
                : result == 2 ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                              : ZE_RESULT_ERROR_UNKNOWN,
                "CUDA's {} has failed: {} ({})", function, words, result);
}

const Cuda &cuda() {
    return perProcess<Cuda>();
}

} // namespace nadir::nvidia
