#pragma once

#include "devices/nvidia/cuda.h"

namespace nadir::nvidia {

/// While the application captures a stream in CUDA's default, global mode, a call that allocates, frees or
/// waits fails on every thread, and invalidates the capture. This exempts the calling thread for as long as
/// it lives. Nadir's work never belongs in the application's graph, so the exemption is safe.
///
/// No mode permits cuCtxSynchronize or the legacy stream during a capture, so Nadir uses neither.
class RelaxedCaptureMode {
public:
    RelaxedCaptureMode() noexcept
        : isExchanged_(cuda().threadExchangeStreamCaptureMode.attempt(&mode_) == 0) {}
    RelaxedCaptureMode(const RelaxedCaptureMode &) = delete;
    RelaxedCaptureMode &operator=(const RelaxedCaptureMode &) = delete;
    ~RelaxedCaptureMode() {
        if (isExchanged_)
            cuda().threadExchangeStreamCaptureMode.attempt(&mode_);
    }

private:
    /// After the exchange, the thread's earlier mode.
    int mode_ = Cuda::streamCaptureModeRelaxed;
    const bool isExchanged_;
};

} // namespace nadir::nvidia
