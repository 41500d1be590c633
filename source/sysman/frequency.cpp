#include "entry_points.h"
#include "sysman/device.h"

#include <cmath>

namespace nadir::sysman {

void zesDeviceEnumFrequencyDomains(Device &device, uint32_t &count, zes_freq_handle_t *domains) {
    enumerateHandles(count, domains, device.domain<Frequency>(&backend::Monitor::findFrequencies));
}

void zesFrequencyGetProperties(Frequency &frequency, zes_freq_properties_t &properties) {
    fillOutput(properties, frequency.sensor().properties());
}

void zesFrequencyGetState(Frequency &frequency, zes_freq_state_t &state) {
    fillOutput(state, frequency.sensor().state());
}

void zesFrequencyGetRange(Frequency &frequency, zes_freq_range_t &range) {
    range = frequency.sensor().range();
}

void zesFrequencyGetAvailableClocks(Frequency &frequency, uint32_t &count, double *clocks) {
    const zes_freq_properties_t hardware = frequency.sensor().properties();
    const double step = frequency.sensor().stepMhz();
    std::vector<double> all;
    for (int steps = 0; hardware.min + (steps + 0.5) * step < hardware.max; ++steps)
        all.push_back(std::round(hardware.min + steps * step));
    all.push_back(hardware.max);
    enumerateValues(count, clocks, all);
}

void zesFrequencySetRange(Frequency &frequency, const zes_freq_range_t &range) {
    const zes_freq_properties_t hardware = frequency.sensor().properties();
    const auto resolve = [&](double mhz, double forZero) -> std::optional<double> {
        if (mhz == -1)
            return std::nullopt;
        if (!(mhz >= 0))
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is no frequency; -1 stands for the factory's", mhz);
        return std::clamp(mhz == 0 ? forZero : mhz, hardware.min, hardware.max);
    };
    if (range.max > 0 && range.min > range.max)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the range's min, {} MHz, is above its max, {} MHz", range.min,
             range.max);
    frequency.sensor().setRange(resolve(range.min, hardware.min), resolve(range.max, hardware.max));
}

} // namespace nadir::sysman
