// The overclocking of a frequency domain (zesFrequencyOc).

#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {
namespace {

using backend::Overclock;

void requireWithin(std::string_view what, double value, double least, double most, std::string_view unit) {
    if (!(value >= least && value <= most))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the {0} is {1} {4}; it must be from {2} to {3} {4}", what,
             value, least, most, unit);
}

/// `change(setting, capabilities)` checks and makes the change.
template <class Change>
void changeSetting(Frequency &frequency, Change change) {
    Overclock &overclock = frequency.sensor().overclock();
    const zes_oc_capabilities_t capabilities = overclock.capabilities();
    if (capabilities.isOcSupported == 0)
        backend::failLacking("overclocking of this domain");
    Overclock::Setting setting = overclock.setting();
    change(setting, capabilities);
    overclock.apply(setting);
}

void setOcLimit(Frequency &frequency, Overclock::Limit which, double value) {
    if (!(value >= 0))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is no limit; 0 stands for the factory's", value);
    frequency.sensor().overclock().setLimit(which, value != 0 ? std::optional(value) : std::nullopt);
}

} // namespace

void zesFrequencyOcGetCapabilities(Frequency &frequency, zes_oc_capabilities_t &capabilities) {
    fillOutput(capabilities, frequency.sensor().overclock().capabilities());
}

void zesFrequencyOcGetFrequencyTarget(Frequency &frequency, double &mhz) {
    mhz = frequency.sensor().overclock().setting().mhz;
}

void zesFrequencyOcSetFrequencyTarget(Frequency &frequency, double mhz) {
    changeSetting(frequency, [&](Overclock::Setting &setting, const zes_oc_capabilities_t &can) {
        requireWithin("frequency", mhz, 0, can.maxOcFrequency, "MHz");
        setting.mhz = mhz;
    });
}

void zesFrequencyOcGetVoltageTarget(Frequency &frequency, double &volts, double &offsetVolts) {
    const Overclock::Setting setting = frequency.sensor().overclock().setting();
    volts = setting.volts;
    offsetVolts = setting.offsetVolts;
}

void zesFrequencyOcSetVoltageTarget(Frequency &frequency, double volts, double offsetVolts) {
    changeSetting(frequency, [&](Overclock::Setting &setting, const zes_oc_capabilities_t &can) {
        requireWithin("voltage", volts, 0, can.maxOcVoltage, "V");
        requireWithin("offset", offsetVolts, can.minOcVoltageOffset, can.maxOcVoltageOffset, "V");
        setting.volts = volts;
        setting.offsetVolts = offsetVolts;
    });
}

void zesFrequencyOcGetMode(Frequency &frequency, zes_oc_mode_t &mode) {
    mode = frequency.sensor().overclock().setting().mode;
}

void zesFrequencyOcSetMode(Frequency &frequency, zes_oc_mode_t mode) {
    changeSetting(frequency, [&](Overclock::Setting &setting, const zes_oc_capabilities_t &can) {
        if (mode == ZES_OC_MODE_FIXED && can.isFixedModeSupported == 0)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION, "the domain has no fixed mode");
        setting.mode = mode;
    });
}

void zesFrequencyOcGetIccMax(Frequency &frequency, double &amperes) {
    amperes = frequency.sensor().overclock().limit(Overclock::Limit::Amperes);
}

void zesFrequencyOcSetIccMax(Frequency &frequency, double amperes) {
    setOcLimit(frequency, Overclock::Limit::Amperes, amperes);
}

void zesFrequencyOcGetTjMax(Frequency &frequency, double &celsius) {
    celsius = frequency.sensor().overclock().limit(Overclock::Limit::Celsius);
}

void zesFrequencyOcSetTjMax(Frequency &frequency, double celsius) {
    setOcLimit(frequency, Overclock::Limit::Celsius, celsius);
}

} // namespace nadir::sysman
