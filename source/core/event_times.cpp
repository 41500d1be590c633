// The queries of an event's times. A command runs on one queue, so it has one pair of them.

#include "base/structures.h"
#include "core/event.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

/// Empty until the event is signalled.
std::optional<ze_kernel_timestamp_result_t> timesOf(const Event &event) {
    event.requireTimed();
    const backend::EventRef state = event.state();
    return state->wait(os::deadlineAfter(0)) ? state->times() : std::nullopt;
}

ze_synchronized_timestamp_result_ext_t onHostClock(const ze_kernel_timestamp_result_t &times,
                                                   Device &device) {
    const ze_device_properties_t &timer = device.description().device;
    const auto now = device.backend().readClocks();
    const auto convert = [&](uint64_t ticks) {
        const uint64_t ago =
            (now.deviceTicks - ticks) & (UINT64_MAX >> (64 - timer.kernelTimestampValidBits));
        using Wide = unsigned __int128;
        return static_cast<uint64_t>(now.host.count()) -
               static_cast<uint64_t>(Wide{ago} * std::nano::den / timer.timerResolution);
    };
    return {{convert(times.global.kernelStart), convert(times.global.kernelEnd)},
            {convert(times.context.kernelStart), convert(times.context.kernelEnd)}};
}

} // namespace

ze_result_t zeEventQueryKernelTimestamp(Event &event, ze_kernel_timestamp_result_t &result) {
    const auto times = timesOf(event);
    if (times)
        result = *times;
    return readiness(times.has_value());
}

ze_result_t zeEventQueryTimestampsExp(Event &event, Device &, uint32_t &count,
                                      ze_kernel_timestamp_result_t *results) {
    event.requireTimed();
    const bool counting = std::exchange(count, 1) == 0 || results == nullptr;
    return counting ? ZE_RESULT_SUCCESS : core::zeEventQueryKernelTimestamp(event, *results);
}

ze_result_t
zeEventQueryKernelTimestampsExt(Event &event, Device &device, uint32_t &count,
                                ze_event_query_kernel_timestamps_results_ext_properties_t *results) {
    const auto times = timesOf(event);
    if (std::exchange(count, 1) == 0 || results == nullptr)
        return ZE_RESULT_SUCCESS;
    if (times && results->pKernelTimestampsBuffer != nullptr)
        *results->pKernelTimestampsBuffer = *times;
    if (times && results->pSynchronizedTimestampsBuffer != nullptr)
        *results->pSynchronizedTimestampsBuffer = onHostClock(*times, device);
    return readiness(times.has_value());
}

} // namespace nadir::core
