#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumFrequencyDomains(Device &device, uint32_t &count, zes_freq_handle_t *domains) {
    device.enumerateDomain<Frequency>(count, domains, &backend::Monitor::findFrequencies);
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

} // namespace nadir::sysman
