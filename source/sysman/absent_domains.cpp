#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

// The domains that no back end offers. Monitors enumerate them all, and take an error for a broken device.

void zesDeviceEnumDiagnosticTestSuites(Device &, uint32_t &count, zes_diag_handle_t *) {
    count = 0;
}

void zesDeviceEnumFabricPorts(Device &, uint32_t &count, zes_fabric_port_handle_t *) {
    count = 0;
}

void zesDeviceEnumLeds(Device &, uint32_t &count, zes_led_handle_t *) {
    count = 0;
}

void zesDeviceEnumOverclockDomains(Device &, uint32_t &count, zes_overclock_handle_t *) {
    count = 0;
}

void zesDeviceEnumPsus(Device &, uint32_t &count, zes_psu_handle_t *) {
    count = 0;
}

} // namespace nadir::sysman
