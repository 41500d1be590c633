#include "devices/nvidia/sysman/card.h"

#include <cmath>

namespace nadir::nvidia {
namespace {

/// As NVML numbers them.
constexpr std::array<std::pair<zes_freq_domain_t, int>, 3> clockKinds{
    {{ZES_FREQ_DOMAIN_GPU, 1}, {ZES_FREQ_DOMAIN_MEMORY, 2}, {ZES_FREQ_DOMAIN_MEDIA, 3}}};

struct CardClock final : CardSensor<backend::FrequencySensor> {
    CardClock(Card of, const zes_freq_properties_t &properties, double step)
        : CardSensor(of, properties), step(step) {}

    zes_freq_state_t state() override {
        constexpr std::array<std::pair<uint64_t, zes_freq_throttle_reason_flag_t>, 4> meanings{
            {{0x2, ZES_FREQ_THROTTLE_REASON_FLAG_SW_RANGE},
             {0x4, ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP},
             {0x20 | 0x40, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
             {0x80, ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT}}};
        const zes_freq_domain_t type = properties().type;
        zes_freq_state_t state{.currentVoltage = -1, .request = -1, .tdp = -1, .efficient = -1};
        state.actual = card.read(nvml().mhz, clockKinds.at(type).second);
        const uint64_t reasons =
            type == ZES_FREQ_DOMAIN_GPU ? card.probe<uint64_t>(nvml().throttleReasons).value_or(0) : 0;
        for (const auto &[bits, flag] : meanings)
            state.throttleReasons |= (reasons & bits) != 0 ? flag : 0;
        // The hardware has slowed down, and neither for heat nor for the supply: a spike of power is left.
        if ((reasons & (0x8 | 0x40 | 0x80)) == 0x8)
            state.throttleReasons |= ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP;
        return state;
    }

    zes_freq_range_t range() override {
        const std::lock_guard lock(mutex);
        return locked;
    }

    double stepMhz() const override { return step != 0 ? step : FrequencySensor::stepMhz(); }

    void setRange(std::optional<double> min, std::optional<double> max) override {
        const zes_freq_properties_t hardware = properties();
        if (hardware.canControl == 0)
            FrequencySensor::setRange(min, max);
        const zes_freq_range_t wanted{min.value_or(hardware.min), max.value_or(hardware.max)};
        const bool isWhole = wanted.min == hardware.min && wanted.max == hardware.max;
        const std::lock_guard lock(mutex);
        if (isWhole)
            nvml().unlockClock(card.handle);
        else
            nvml().lockClock(card.handle, std::lround(wanted.min), std::lround(wanted.max));
        locked = wanted;
    }

    /// 0 where the clocks are not known, or not evenly spaced.
    const double step;
    std::mutex mutex;
    /// NVML does not tell what another process has set.
    zes_freq_range_t locked{-1, -1};
};

/// Those of the multiprocessors, rising, while the memory is at its fastest. Empty if they are not known.
std::vector<unsigned> listClocks(Card card) {
    std::vector<unsigned> clocks(1024);
    unsigned count = clocks.size();
    const auto memory = card.probe(nvml().mostMhz, clockKinds[ZES_FREQ_DOMAIN_MEMORY].second);
    clocks.resize(
        memory && nvml().availableMhz.attempt(card.handle, *memory, &count, clocks.data()) == 0 ? count : 0);
    std::ranges::sort(clocks);
    return clocks;
}

double stepOf(const std::vector<unsigned> &clocks) {
    const double step = (clocks.back() - clocks.front()) / static_cast<double>(clocks.size() - 1);
    // Some cards step by 7.5 MHz, and list whole numbers.
    for (size_t i = 0; i < clocks.size(); ++i)
        if (std::abs(clocks.front() + step * static_cast<double>(i) - clocks[i]) >= 1)
            return 0;
    return step;
}

} // namespace

backend::Sensors<backend::FrequencySensor> findFrequenciesOf(Card card) {
    backend::Sensors<backend::FrequencySensor> sensors;
    for (const auto &[type, number] : clockKinds) {
        const auto most = card.probe(nvml().mostMhz, number);
        if (!most)
            continue;
        const auto clocks = type == ZES_FREQ_DOMAIN_GPU ? listClocks(card) : std::vector<unsigned>();
        const bool isListed = clocks.size() > 1;
        const zes_freq_properties_t properties{.type = type,
                                               .canControl = isListed,
                                               .min = isListed ? clocks.front() : 0.0,
                                               .max = static_cast<double>(isListed ? clocks.back() : *most)};
        sensors.push_back(std::make_unique<CardClock>(card, properties, isListed ? stepOf(clocks) : 0));
    }
    return sensors;
}

} // namespace nadir::nvidia
