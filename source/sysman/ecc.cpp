#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEccAvailable(Device &device, ze_bool_t &available) {
    available = device.monitor().ecc() != ZES_DEVICE_ECC_STATE_UNAVAILABLE;
}

void zesDeviceEccConfigurable(Device &device, ze_bool_t &configurable) {
    device.monitor().ecc(); // Where the state is not known, neither is this.
    configurable = device.monitor().pendingEcc().has_value();
}

void zesDeviceGetEccState(Device &device, zes_device_ecc_properties_t &properties) {
    const zes_device_ecc_state_t state = device.monitor().ecc();
    const zes_device_ecc_state_t pending = device.monitor().pendingEcc().value_or(state);
    fillOutput(properties, {.currentState = state,
                            .pendingState = pending,
                            .pendingAction = pending != state ? ZES_DEVICE_ACTION_WARM_CARD_RESET
                                                              : ZES_DEVICE_ACTION_NONE});
}

void zesDeviceSetEccState(Device &device, const zes_device_ecc_desc_t &wanted,
                          zes_device_ecc_properties_t &properties) {
    if (wanted.state == ZES_DEVICE_ECC_STATE_UNAVAILABLE)
        fail(ZE_RESULT_ERROR_INVALID_ENUMERATION, "newState->state must be ENABLED or DISABLED");
    device.monitor().setEcc(wanted.state == ZES_DEVICE_ECC_STATE_ENABLED);
    sysman::zesDeviceGetEccState(device, properties);
}

} // namespace nadir::sysman
