#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumEngineGroups(Device &device, uint32_t &count, zes_engine_handle_t *engines) {
    enumerateHandles(count, engines, device.domain<Engine>(&backend::Monitor::findEngines));
}

void zesEngineGetProperties(Engine &engine, zes_engine_properties_t &properties) {
    fillOutput(properties, engine.sensor().properties());
    if (auto *more = findInChain<zes_engine_ext_properties_t>(properties.pNext,
                                                              ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES))
        more->countOfVirtualFunctionInstance = engine.sensor().virtualFunctions();
}

void zesEngineGetActivity(Engine &engine, zes_engine_stats_t &activity) {
    activity = engine.sensor().activity();
}

void zesEngineGetActivityExt(Engine &engine, uint32_t &count, zes_engine_stats_t *activities) {
    enumerateValues(count, activities, engine.sensor().activityByFunction());
}

} // namespace nadir::sysman
