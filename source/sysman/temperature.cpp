#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumTemperatureSensors(Device &device, uint32_t &count, zes_temp_handle_t *sensors) {
    enumerateHandles(count, sensors, device.domain<Temperature>(&backend::Monitor::findTemperatures));
}

void zesTemperatureGetProperties(Temperature &temperature, zes_temp_properties_t &properties) {
    fillOutput(properties, temperature.sensor().properties());
}

void zesTemperatureGetState(Temperature &temperature, double &celsius) {
    celsius = temperature.sensor().celsius();
}

} // namespace nadir::sysman
