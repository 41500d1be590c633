#include "profiler/device_clock.h"

#include "os_interface/clock.h"
#include "profiler/driver.h"

#include <cmath>

namespace nadir::profiler {

DeviceClock::DeviceClock(ze_device_handle_t device) : device_(device) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    if (ze().Device.pfnGetProperties(device, &properties) != ZE_RESULT_SUCCESS ||
        properties.timerResolution == 0)
        return;
    nanosecondsInTick_ = std::nano::den / static_cast<double>(properties.timerResolution);
    if (properties.kernelTimestampValidBits < 64)
        mask_ = (uint64_t{1} << properties.kernelTimestampValidBits) - 1;
}

DeviceClock::Span DeviceClock::convert(const ze_kernel_timestamp_data_t &ticks) {
    // The clocks drift apart, but reading a GPU's is not free.
    if (static_cast<uint64_t>(os::rawMonotonicTime().count()) - host_ > std::nano::den)
        ze().Device.pfnGetGlobalTimestamps(device_, &host_, &ticks_);
    const auto nanoseconds = [&](uint64_t count) {
        return std::llround(static_cast<double>(count & mask_) * nanosecondsInTick_);
    };
    const bool endsLater = ((ticks.kernelEnd - ticks_) & mask_) <= mask_ / 2;
    const int64_t end = static_cast<int64_t>(host_) + (endsLater ? nanoseconds(ticks.kernelEnd - ticks_)
                                                                 : -nanoseconds(ticks_ - ticks.kernelEnd));
    const int64_t duration = nanoseconds(ticks.kernelEnd - ticks.kernelStart);
    return {end - duration, duration};
}

} // namespace nadir::profiler
