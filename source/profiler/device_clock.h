#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>

namespace nadir::profiler {

/// Puts a device's kernel timestamps on the host's clock.
class DeviceClock {
public:
    explicit DeviceClock(ze_device_handle_t device);

    struct Span {
        int64_t start;
        int64_t duration;
    };
    /// The end must be recent: within half of the time in which the timestamps wrap.
    Span convert(const ze_kernel_timestamp_data_t &ticks);

private:
    ze_device_handle_t device_;
    double nanosecondsInTick_ = 1;
    uint64_t mask_ = UINT64_MAX;
    /// One moment on both clocks.
    uint64_t host_ = 0;
    uint64_t ticks_ = 0;
};

} // namespace nadir::profiler
