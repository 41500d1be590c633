#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumEngineGroups(Device &device, uint32_t &count, zes_engine_handle_t *engines) {
    device.enumerateDomain<Engine>(count, engines, &backend::Monitor::findEngines);
}

void zesEngineGetProperties(Engine &engine, zes_engine_properties_t &properties) {
    fillOutput(properties, engine.sensor().properties());
}

void zesEngineGetActivity(Engine &engine, zes_engine_stats_t &activity) {
    activity = engine.sensor().activity();
}

} // namespace nadir::sysman
