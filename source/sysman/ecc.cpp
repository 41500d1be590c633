#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

// No back end can change the state.

void zesDeviceEccAvailable(Device &device, ze_bool_t &available) {
    available = device.monitor().ecc() != ZES_DEVICE_ECC_STATE_UNAVAILABLE;
}

void zesDeviceEccConfigurable(Device &device, ze_bool_t &configurable) {
    device.monitor().ecc(); // Where the state is not known, neither is this.
    configurable = 0;
}

void zesDeviceGetEccState(Device &device, zes_device_ecc_properties_t &properties) {
    const zes_device_ecc_state_t state = device.monitor().ecc();
    fillOutput(properties,
               {.currentState = state, .pendingState = state, .pendingAction = ZES_DEVICE_ACTION_NONE});
}

} // namespace nadir::sysman
