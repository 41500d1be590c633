#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumMemoryModules(Device &device, uint32_t &count, zes_mem_handle_t *modules) {
    enumerateHandles(count, modules, device.domain<Memory>(&backend::Monitor::findMemory));
}

void zesMemoryGetProperties(Memory &memory, zes_mem_properties_t &properties) {
    fillOutput(properties, memory.sensor().properties());
}

void zesMemoryGetState(Memory &memory, zes_mem_state_t &state) {
    fillOutput(state, memory.sensor().state());
}

void zesMemoryGetBandwidth(Memory &memory, zes_mem_bandwidth_t &bandwidth) {
    bandwidth = memory.sensor().bandwidth();
}

} // namespace nadir::sysman
