#include "devices/intel/sysman/windows/domains.h"

#include <cmath>

namespace nadir::intel {
namespace {

class KmdOverclock final : public backend::Overclock {
public:
    KmdOverclock(kmd::Driver &driver, uint32_t domain) : driver_(driver), domain_(domain) {}

    zes_oc_capabilities_t capabilities() override {
        using namespace kmd::frequency;
        const kmd::Replies can =
            read({canOverclock, mostFactory, mostFactoryVoltage, mostOverclocked, mostOverclockedVoltage,
                  celsius, amperes, hasHighVoltage, usesHighVoltage, hasExtendedMode, hasFixedMode});
        const double factoryVolts = can[2].valueOr(0U) / millivolts;
        const double mostVolts = can[4].valueOr(0U) / millivolts;
        return {.isOcSupported = can[0].isTrue(),
                .maxFactoryDefaultFrequency = static_cast<double>(can[1].valueOr(0U)),
                .maxFactoryDefaultVoltage = factoryVolts,
                .maxOcFrequency = static_cast<double>(can[3].valueOr(0U)),
                // The kernel driver tells no range of offsets, and judges each itself.
                .minOcVoltageOffset = -factoryVolts,
                .maxOcVoltageOffset = mostVolts,
                .maxOcVoltage = mostVolts,
                .isTjMaxSupported = can[5].valueOr(0U) != 0,
                .isIccMaxSupported = can[6].valueOr(0U) != 0,
                .isHighVoltModeCapable = can[7].isTrue(),
                .isHighVoltModeEnabled = can[8].isTrue(),
                .isExtendedModeSupported = can[9].isTrue(),
                .isFixedModeSupported = can[10].isTrue()};
    }

    Setting setting() override {
        using namespace kmd::frequency;
        const kmd::Replies now = read({isFixed, overridesVoltage, target, voltageTarget, voltageOffset});
        const zes_oc_mode_t voltageMode =
            now[1].value() != 0 ? ZES_OC_MODE_OVERRIDE : ZES_OC_MODE_INTERPOLATIVE;
        return {now[0].isTrue() ? ZES_OC_MODE_FIXED : voltageMode, static_cast<double>(now[2].value()),
                now[3].value() / millivolts, now[4].value<int32_t>() / millivolts};
    }

    void apply(const Setting &wanted) override {
        using namespace kmd::frequency;
        const Setting setting = wanted.mode == ZES_OC_MODE_OFF ? factorySetting() : wanted;
        // The clock comes last, when the voltage is there for it.
        driver_.change({isFixed.set(domain_, {setting.mode == ZES_OC_MODE_FIXED}),
                        overridesVoltage.set(domain_, {setting.mode == ZES_OC_MODE_OVERRIDE}),
                        voltageOffset.set(domain_, {toWord(setting.offsetVolts * millivolts)}),
                        voltageTarget.set(domain_, {toWord(setting.volts * millivolts)}),
                        target.set(domain_, {toWord(setting.mhz)})});
    }

    double limit(Limit which) override { return driver_.ask(itemOf(which).get(domain_)).value(); }

    void setLimit(Limit which, std::optional<double> value) override {
        using namespace kmd::frequency;
        const kmd::Item &factory = which == Limit::Amperes ? factoryAmperes : factoryCelsius;
        const uint32_t word = value ? toWord(*value) : driver_.ask(factory.get(domain_)).value();
        driver_.change({itemOf(which).set(domain_, {word})});
    }

private:
    /// In a volt.
    static constexpr double millivolts = 1000;

    static uint32_t toWord(double value) {
        if (std::abs(value) >= INT32_MAX)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is too much for any GPU", value);
        return static_cast<uint32_t>(std::lround(value));
    }

    static const kmd::Item &itemOf(Limit which) {
        return which == Limit::Amperes ? kmd::frequency::amperes : kmd::frequency::celsius;
    }

    kmd::Replies read(std::initializer_list<kmd::Item> items) {
        kmd::Requests requests;
        for (const kmd::Item &item : items)
            requests.push_back(item.get(domain_));
        return driver_.ask(requests);
    }

    Setting factorySetting() {
        const kmd::Replies most = read({kmd::frequency::mostFactory, kmd::frequency::mostFactoryVoltage});
        return {ZES_OC_MODE_INTERPOLATIVE, static_cast<double>(most[0].value()), most[1].value() / millivolts,
                0};
    }

    kmd::Driver &driver_;
    const uint32_t domain_;
};

} // namespace

std::unique_ptr<backend::Overclock> makeOverclock(kmd::Driver &driver, uint32_t domain) {
    return std::make_unique<KmdOverclock>(driver, domain);
}

} // namespace nadir::intel
