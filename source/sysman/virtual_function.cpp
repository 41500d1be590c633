#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumEnabledVFExp(Device &device, uint32_t &count, zes_vf_handle_t *functions) {
    std::vector<const VirtualFunction *> enabled;
    for (const auto &function : device.domain<VirtualFunction>(&backend::Monitor::findVirtualFunctions))
        if (function->sensor().isEnabled())
            enabled.push_back(function.get());
    enumerateHandles(count, functions, enabled);
}

void zesVFManagementGetVFCapabilitiesExp2(VirtualFunction &function,
                                          zes_vf_exp2_capabilities_t &capabilities) {
    fillOutput(capabilities, function.sensor().capabilities());
}

void zesVFManagementGetVFCapabilitiesExp(VirtualFunction &function, zes_vf_exp_capabilities_t &capabilities) {
    const zes_vf_exp2_capabilities_t newer = function.sensor().capabilities();
    fillOutput(capabilities,
               {.address = newer.address,
                .vfDeviceMemSize = static_cast<uint32_t>(newer.vfDeviceMemSize >> 10), // In kilobytes.
                .vfID = newer.vfID});
}

void zesVFManagementGetVFEngineUtilizationExp2(VirtualFunction &function, uint32_t &count,
                                               zes_vf_util_engine_exp2_t *engines) {
    enumerateStructures(count, engines, function.sensor().activity());
}

} // namespace nadir::sysman
