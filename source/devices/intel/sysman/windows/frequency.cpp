#include "devices/intel/sysman/windows/domains.h"
#include "devices/intel/sysman/windows/poll.h"

#include <cmath>

namespace nadir::intel {
namespace {

zes_freq_throttle_reason_flags_t throttleFlagsOf(uint32_t reasons) {
    constexpr std::array<std::pair<uint32_t, zes_freq_throttle_reason_flag_t>, 4> meanings{
        {{1 << 10, ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP},
         {1 << 11, ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP},
         {1 << 8, ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT},
         {1 << 0 | 1 << 1 | 1 << 6 | 1 << 7, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT}}};
    zes_freq_throttle_reason_flags_t flags = 0;
    for (const auto &[bits, flag] : meanings)
        flags |= (reasons & bits) != 0 ? flag : 0;
    return flags;
}

kmd::Requests stateRequests(uint32_t domain) {
    using namespace kmd::frequency;
    return {actual.get(domain),    requested.get(domain), sustainable.get(domain),
            efficient.get(domain), voltage.get(domain),   throttleReasons.get(domain)};
}

class FrequencyDomain final : public backend::FrequencySensor {
public:
    FrequencyDomain(kmd::Driver &driver, const std::shared_ptr<kmd::Reading::Poll> &poll, uint32_t domain,
                    double stepMhz)
        : driver_(driver),
          domain_(domain),
          stepMhz_(stepMhz),
          state_(poll, stateRequests(domain)),
          range_(poll, {kmd::frequency::range.get(domain)}),
          overclock_(makeOverclock(driver, domain)) {
        using namespace kmd::frequency;
        const kmd::Replies facts = driver.ask({canControl.get(domain), least.get(domain), most.get(domain)});
        properties_ = {.type = static_cast<zes_freq_domain_t>(domain),
                       .min = static_cast<double>(facts[1].valueOr(-1)),
                       .max = static_cast<double>(facts[2].valueOr(-1))};
        properties_.canControl = facts[0].isTrue() && hasBounds();
    }

    zes_freq_properties_t properties() const override { return properties_; }

    zes_freq_state_t state() override {
        const kmd::Replies replies = state_.take().replies;
        const auto mhz = [&](size_t i) { return static_cast<double>(replies[i].valueOr(-1)); };
        return {.currentVoltage = replies[4].isOffered() ? replies[4].value() / 1000.0 : -1,
                .request = mhz(1),
                .tdp = mhz(2),
                .efficient = mhz(3),
                .actual = static_cast<double>(replies[0].value()),
                .throttleReasons = throttleFlagsOf(replies[5].valueOr(0U))};
    }

    zes_freq_range_t range() override {
        if (!hasBounds())
            return {-1, -1};
        const auto [min, max] = range_.take().replies[0].value<std::array<uint32_t, 2>>();
        return {static_cast<double>(min), static_cast<double>(max)};
    }

    double stepMhz() const override { return hasBounds() ? stepMhz_ : FrequencySensor::stepMhz(); }

    void setRange(std::optional<double> min, std::optional<double> max) override {
        if (properties_.canControl == 0)
            backend::failLacking("control of this frequency");
        const auto whole = [](double mhz) { return static_cast<uint32_t>(std::lround(mhz)); };
        driver_.change({kmd::frequency::range.set(
            domain_, {whole(min.value_or(properties_.min)), whole(max.value_or(properties_.max))})});
    }

    backend::Overclock &overclock() override { return *overclock_; }

private:
    /// The memory's clock has none. Those that no GPU could have count as none.
    bool hasBounds() const {
        return properties_.min >= 0 && properties_.min <= properties_.max && properties_.max <= 100'000;
    }

    kmd::Driver &driver_;
    const uint32_t domain_;
    const double stepMhz_;
    zes_freq_properties_t properties_{};
    kmd::Reading state_;
    kmd::Reading range_;
    const std::unique_ptr<backend::Overclock> overclock_;
};

} // namespace

Sensors<backend::FrequencySensor> findFrequencies(kmd::Driver &driver, const Product &product) {
    const uint32_t mask = driver.ask(kmd::frequency::domainMask.get()).valueOr(0U);
    const double step =
        product.generation != nullptr ? product.generation->clockStepMhz : Generation{}.clockStepMhz;
    const auto poll = kmd::Reading::makePoll(driver);
    Sensors<backend::FrequencySensor> sensors;
    for (const uint32_t domain : {ZES_FREQ_DOMAIN_GPU, ZES_FREQ_DOMAIN_MEMORY, ZES_FREQ_DOMAIN_MEDIA})
        if ((mask >> domain & 1) != 0)
            sensors.push_back(std::make_unique<FrequencyDomain>(driver, poll, domain, step));
    return sensors;
}

} // namespace nadir::intel
