#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumFirmwares(Device &device, uint32_t &count, zes_firmware_handle_t *firmware) {
    enumerateHandles(count, firmware, device.domain<Firmware>(&backend::Monitor::findFirmware));
}

void zesFirmwareGetProperties(Firmware &firmware, zes_firmware_properties_t &properties) {
    std::string version = "unknown"; // The specification's word for it, and the name is still of use.
    try {
        version = firmware.sensor().version();
    } catch (const Error &error) {
        if (error.code() != ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
            throw;
    }
    fillOutput(properties, firmware.sensor().properties());
    copyText(properties.version, version);
}

} // namespace nadir::sysman
