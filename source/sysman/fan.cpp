#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumFans(Device &device, uint32_t &count, zes_fan_handle_t *fans) {
    enumerateHandles(count, fans, device.domain<Fan>(&backend::Monitor::findFans));
}

void zesFanGetProperties(Fan &fan, zes_fan_properties_t &properties) {
    fillOutput(properties, fan.sensor().properties());
}

// No back end can take a fan away from the firmware.
void zesFanGetConfig(Fan &, zes_fan_config_t &config) {
    fillOutput(
        config,
        {.mode = ZES_FAN_SPEED_MODE_DEFAULT, .speedFixed = {.speed = -1}, .speedTable = {.numPoints = -1}});
}

void zesFanGetState(Fan &fan, zes_fan_speed_units_t units, int32_t &speed) {
    if (units != ZES_FAN_SPEED_UNITS_RPM)
        backend::failLacking("fan speed in percent");
    speed = fan.sensor().rpm();
}

} // namespace nadir::sysman
