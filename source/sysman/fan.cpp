#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumFans(Device &device, uint32_t &count, zes_fan_handle_t *fans) {
    enumerateHandles(count, fans, device.domain<Fan>(&backend::Monitor::findFans));
}

void zesFanGetProperties(Fan &fan, zes_fan_properties_t &properties) {
    fillOutput(properties, fan.sensor().properties());
}

void zesFanGetConfig(Fan &fan, zes_fan_config_t &config) {
    fillOutput(config, fan.sensor().config());
}

void zesFanSetDefaultMode(Fan &fan) {
    fan.sensor().setTable({});
}

void zesFanSetSpeedTableMode(Fan &fan, const zes_fan_speed_table_t &table) {
    const int32_t most = fan.sensor().properties().maxPoints;
    if (most <= 0)
        backend::failLacking("speed table for this fan");
    if (table.numPoints < 1 || table.numPoints > most)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the table has {} points; the fan takes 1 to {}",
             table.numPoints, most);
    const auto points = std::span(table.table).first(table.numPoints);
    for (size_t i = 0; i < points.size(); ++i) {
        if (points[i].speed.units != ZES_FAN_SPEED_UNITS_PERCENT)
            backend::failLacking("speed table in RPM");
        if (points[i].speed.speed < 0 || points[i].speed.speed > 100)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "point {} has a speed of {}%", i, points[i].speed.speed);
        if (i != 0 && points[i].temperature < points[i - 1].temperature)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "point {} is colder than the one before it", i);
    }
    fan.sensor().setTable(points);
}

void zesFanGetState(Fan &fan, zes_fan_speed_units_t units, int32_t &speed) {
    if (units != ZES_FAN_SPEED_UNITS_RPM)
        backend::failLacking("fan speed in percent");
    speed = fan.sensor().rpm();
}

} // namespace nadir::sysman
