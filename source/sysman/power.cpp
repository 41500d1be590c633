#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumPowerDomains(Device &device, uint32_t &count, zes_pwr_handle_t *domains) {
    device.enumerateDomain<Power>(count, domains, &backend::Monitor::findPower);
}

void zesPowerGetProperties(Power &power, zes_power_properties_t &properties) {
    fillOutput(properties, power.sensor().properties());
    const zes_power_domain_t domain = power.sensor().domain();
    fillExtension<zes_power_domain_exp_properties_t>(
        properties.pNext, ZES_STRUCTURE_TYPE_POWER_DOMAIN_EXP_PROPERTIES, {.powerDomain = domain});
    if (auto *more = findInChain<zes_power_ext_properties_t>(properties.pNext,
                                                             ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES)) {
        more->domain = domain;
        if (more->defaultLimit != nullptr)
            fillOutput(*more->defaultLimit, {.limit = properties.defaultLimit});
    }
}

void zesPowerGetEnergyCounter(Power &power, zes_power_energy_counter_t &energy) {
    energy = power.sensor().energy();
}

} // namespace nadir::sysman
