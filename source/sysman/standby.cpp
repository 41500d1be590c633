#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumStandbyDomains(Device &device, uint32_t &count, zes_standby_handle_t *domains) {
    enumerateHandles(count, domains, device.domain<Standby>(&backend::Monitor::findStandby));
}

void zesStandbyGetProperties(Standby &standby, zes_standby_properties_t &properties) {
    fillOutput(properties, standby.sensor().properties());
}

void zesStandbyGetMode(Standby &standby, zes_standby_promo_mode_t &mode) {
    mode = standby.sensor().mode();
}

void zesStandbySetMode(Standby &standby, zes_standby_promo_mode_t mode) {
    standby.sensor().setMode(mode);
}

} // namespace nadir::sysman
