#include "common/sysman/rising_counter.h"
#include "devices/nvidia/sysman/card.h"
#include "os_interface/clock.h"

namespace nadir::nvidia {
namespace {

struct CardPower final : CardSensor<backend::PowerSensor> {
    using CardSensor::CardSensor;

    zes_power_domain_t domain() const override { return ZES_POWER_DOMAIN_CARD; }

    zes_power_energy_counter_t energy() override {
        const std::lock_guard lock(mutex);
        return {1000 * millijoules.update(card.read<uint64_t>(nvml().millijoules)), os::microsecondsNow()};
    }

    std::vector<zes_power_limit_ext_desc_t> limits() override {
        const auto milliwatts = card.probe(nvml().powerLimit);
        if (!milliwatts)
            return {};
        return {{.level = ZES_POWER_LEVEL_SUSTAINED,
                 .source = ZES_POWER_SOURCE_ANY,
                 .limitUnit = ZES_LIMIT_UNIT_POWER,
                 .enabledStateLocked = 1,
                 .enabled = 1,
                 .intervalValueLocked = 1,
                 .limitValueLocked = properties().canControl == 0,
                 .limit = static_cast<int32_t>(*milliwatts)}};
    }

    void setLimits(std::span<const zes_power_limit_ext_desc_t> limits) override {
        const zes_power_properties_t allowed = properties();
        if (allowed.canControl == 0)
            backend::failLacking("control of its power limit");
        for (const zes_power_limit_ext_desc_t &limit : limits) {
            if (limit.limit < allowed.minLimit || limit.limit > allowed.maxLimit)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the limit is {} mW; the card takes from {} to {}",
                     limit.limit, allowed.minLimit, allowed.maxLimit);
            nvml().setPowerLimit(card.handle, limit.limit);
        }
    }

    std::mutex mutex;
    backend::RisingCounter millijoules;
};

} // namespace

backend::Sensors<backend::PowerSensor> findPowerOf(Card card) {
    unsigned least = UINT32_MAX;
    const int32_t most = card.known(nvml().powerRange, &least);
    return oneSensor<CardPower>(card, card.probe<uint64_t>(nvml().millijoules).has_value(),
                                {.canControl = static_cast<int32_t>(least) < most,
                                 .defaultLimit = card.known(nvml().ratedPower),
                                 .minLimit = static_cast<int32_t>(least),
                                 .maxLimit = most});
}

} // namespace nadir::nvidia
