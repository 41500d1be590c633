#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumFirmwares(Device &device, uint32_t &count, zes_firmware_handle_t *firmware) {
    enumerateHandles(count, firmware, device.domain<Firmware>(&backend::Monitor::findFirmware));
}

void zesFirmwareGetProperties(Firmware &firmware, zes_firmware_properties_t &properties) {
    const std::string version = firmware.sensor().version();
    fillOutput(properties, firmware.sensor().properties());
    copyText(properties.version, version);
}

} // namespace nadir::sysman
