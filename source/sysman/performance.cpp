#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumPerformanceFactorDomains(Device &device, uint32_t &count, zes_perf_handle_t *domains) {
    enumerateHandles(count, domains, device.domain<Performance>(&backend::Monitor::findPerformance));
}

void zesPerformanceFactorGetProperties(Performance &performance, zes_perf_properties_t &properties) {
    fillOutput(properties, performance.sensor().properties());
}

void zesPerformanceFactorGetConfig(Performance &performance, double &factor) {
    factor = performance.sensor().factor();
}

void zesPerformanceFactorSetConfig(Performance &performance, double factor) {
    if (!(factor >= 0 && factor <= 100))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "factor is {}; it must be from 0 to 100", factor);
    performance.sensor().setFactor(factor);
}

} // namespace nadir::sysman
