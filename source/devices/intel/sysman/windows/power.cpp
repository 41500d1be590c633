#include "common/sysman/rising_counter.h"
#include "devices/intel/sysman/windows/domains.h"
#include "devices/intel/sysman/windows/poll.h"

#include <cmath>

namespace nadir::intel {
namespace {

using Limit = zes_power_limit_ext_desc_t;

struct LimitKind {
    zes_power_level_t level;
    zes_power_source_t source;
    kmd::Item isEnabled;
    kmd::Item milliwatts;
};

constexpr std::array limitKinds{
    LimitKind{ZES_POWER_LEVEL_SUSTAINED, ZES_POWER_SOURCE_ANY, kmd::power::hasSustained,
              kmd::power::sustained},
    LimitKind{ZES_POWER_LEVEL_BURST, ZES_POWER_SOURCE_ANY, kmd::power::hasBurst, kmd::power::burst},
    LimitKind{ZES_POWER_LEVEL_PEAK, ZES_POWER_SOURCE_MAINS, kmd::power::hasPeak, kmd::power::peakOnMains},
    LimitKind{ZES_POWER_LEVEL_PEAK, ZES_POWER_SOURCE_BATTERY, kmd::power::hasPeak,
              kmd::power::peakOnBattery}};

/// The limits that are in force. The kernel driver cannot turn one on or off.
std::vector<LimitKind> findLimitKinds(kmd::Driver &driver, uint32_t domain) {
    kmd::Requests requests;
    for (const LimitKind &kind : limitKinds)
        requests.insert(requests.end(), {kind.isEnabled.get(domain), kind.milliwatts.get(domain)});
    const kmd::Replies replies = driver.ask(requests);
    std::vector<LimitKind> kinds;
    for (size_t i = 0; i < limitKinds.size(); ++i)
        if (replies[2 * i].isTrue() && replies[2 * i + 1].isOffered())
            kinds.push_back(limitKinds[i]);
    return kinds;
}

kmd::Requests limitRequests(std::span<const LimitKind> kinds, uint32_t domain) {
    kmd::Requests requests{kmd::power::interval.get(domain)};
    for (const LimitKind &kind : kinds)
        requests.push_back(kind.milliwatts.get(domain));
    return requests;
}

class PowerDomain final : public backend::PowerSensor {
public:
    PowerDomain(kmd::Driver &driver, const std::shared_ptr<kmd::Reading::Poll> &poll, uint32_t domain)
        : driver_(driver),
          domain_(domain),
          kinds_(findLimitKinds(driver, domain)),
          energy_(poll, {kmd::power::energy.get(domain)}),
          limits_(poll, limitRequests(kinds_, domain)) {
        using namespace kmd::power;
        const kmd::Replies facts = driver.ask(
            {hasThreshold.get(domain), rated.get(domain), leastLimit.get(domain), mostLimit.get(domain)});
        properties_ = {.canControl = !kinds_.empty(),
                       .isEnergyThresholdSupported = facts[0].isTrue(),
                       .defaultLimit = facts[1].valueOr(-1),
                       .minLimit = facts[2].valueOr(-1),
                       .maxLimit = facts[3].valueOr(-1)};
    }

    zes_power_properties_t properties() const override { return properties_; }
    zes_power_domain_t domain() const override {
        return domain_ == 0 ? ZES_POWER_DOMAIN_PACKAGE : ZES_POWER_DOMAIN_CARD;
    }

    zes_power_energy_counter_t energy() override {
        const std::lock_guard lock(mutex_);
        const auto sample = energy_.take();
        return {microjoules_.update(sample.replies[0].value<uint64_t>()), sample.microseconds};
    }

    std::vector<Limit> limits() override {
        const kmd::Replies replies = limits_.take().replies;
        std::vector<Limit> limits;
        for (const LimitKind &kind : kinds_) {
            const bool hasInterval = kind.level == ZES_POWER_LEVEL_SUSTAINED && replies[0].isOffered();
            limits.push_back({.level = kind.level,
                              .source = kind.source,
                              .limitUnit = ZES_LIMIT_UNIT_POWER,
                              .enabledStateLocked = 1,
                              .enabled = 1,
                              .intervalValueLocked = !hasInterval,
                              .interval = hasInterval ? replies[0].value<int32_t>() : 0,
                              .limit = replies[1 + limits.size()].value<int32_t>()});
        }
        return limits;
    }

    void setLimits(std::span<const Limit> limits) override {
        kmd::Requests setters;
        for (const Limit &limit : limits) {
            const auto kind = std::ranges::find_if(kinds_, [&](const LimitKind &each) {
                return each.level == limit.level && each.source == limit.source;
            });
            setters.push_back(kind->milliwatts.set(domain_, {requirePositive(limit.limit, "mW")}));
            if (limit.intervalValueLocked == 0)
                setters.push_back(kmd::power::interval.set(domain_, {requirePositive(limit.interval, "ms")}));
        }
        driver_.change(setters);
    }

    zes_energy_threshold_t threshold() override {
        requireThreshold();
        const auto [joules, process] =
            driver_.ask(kmd::power::threshold.get(domain_)).value<std::array<uint32_t, 2>>();
        return {joules != 0, static_cast<double>(joules), joules != 0 ? process : UINT32_MAX};
    }

    void setThreshold(double joules) override {
        requireThreshold();
        if (joules > UINT32_MAX)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the threshold is {} J; the most is {}", joules,
                 UINT32_MAX);
        driver_.change({kmd::power::threshold.set(domain_, {static_cast<uint32_t>(std::ceil(joules))})});
    }

private:
    static uint32_t requirePositive(int32_t value, std::string_view unit) {
        if (value <= 0)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a power limit cannot have {} {}", value, unit);
        return static_cast<uint32_t>(value);
    }

    void requireThreshold() const {
        if (properties_.isEnergyThresholdSupported == 0)
            backend::failLacking("energy threshold");
    }

    kmd::Driver &driver_;
    const uint32_t domain_;
    const std::vector<LimitKind> kinds_;
    zes_power_properties_t properties_{};
    kmd::Reading energy_;
    kmd::Reading limits_;
    std::mutex mutex_;
    backend::RisingCounter microjoules_;
};

} // namespace

Sensors<backend::PowerSensor> findPower(kmd::Driver &driver) {
    const kmd::Replies found =
        driver.ask({kmd::power::energy.get(0), kmd::power::energy.get(1), kmd::power::domains.get()});
    const auto poll = kmd::Reading::makePoll(driver);
    Sensors<backend::PowerSensor> sensors;
    for (uint32_t domain = 0; domain < std::min(found[2].valueOr(0U), 2U); ++domain)
        if (found[domain].isOffered())
            sensors.push_back(std::make_unique<PowerDomain>(driver, poll, domain));
    return sensors;
}

} // namespace nadir::intel
