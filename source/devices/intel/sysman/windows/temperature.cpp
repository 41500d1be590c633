#include "devices/intel/sysman/windows/domains.h"
#include "devices/intel/sysman/windows/poll.h"

namespace nadir::intel {
namespace {

class Thermometer final : public backend::TemperatureSensor {
public:
    Thermometer(const zes_temp_properties_t &properties, kmd::Reading reading)
        : properties_(properties), reading_(std::move(reading)) {}

    zes_temp_properties_t properties() const override { return properties_; }
    double celsius() override { return reading_.take().replies[0].value<int32_t>(); }

private:
    const zes_temp_properties_t properties_;
    kmd::Reading reading_;
};

} // namespace

Sensors<backend::TemperatureSensor> findTemperatures(kmd::Driver &driver) {
    using namespace kmd::temperature;
    constexpr std::array types{ZES_TEMP_SENSORS_GLOBAL, ZES_TEMP_SENSORS_GPU, ZES_TEMP_SENSORS_MEMORY};
    const auto poll = kmd::Reading::makePoll(driver);
    Sensors<backend::TemperatureSensor> sensors;
    for (uint32_t domain = 0; domain < types.size(); ++domain) {
        const kmd::Replies facts = driver.ask({domains.get(domain), current.get(domain), most.get(domain)});
        if (facts[0].valueOr(0U) != 0 && facts[1].isOffered())
            sensors.push_back(std::make_unique<Thermometer>(
                zes_temp_properties_t{.type = types[domain],
                                      .maxTemperature = static_cast<double>(facts[2].valueOr(0))},
                kmd::Reading(poll, {current.get(domain)})));
    }
    return sensors;
}

} // namespace nadir::intel
