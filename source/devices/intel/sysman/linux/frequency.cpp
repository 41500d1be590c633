#include "devices/intel/sysman/linux/domains.h"
#include "devices/intel/sysman/linux/hwmon.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <list>

namespace nadir::intel {
namespace {

constexpr auto throttleReasons = std::to_array<std::pair<const char *, zes_freq_throttle_reason_flags_t>>({
    {"pl1", ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP},
    {"psys_pl1", ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP},
    {"pl2", ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP},
    {"psys_pl2", ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP},
    {"pl4", ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT},
    {"vr_tdc", ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT},
    {"iccmax", ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT},
    {"thermal", ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
    {"prochot", ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
    {"ratl", ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
    {"vr_thermalert", ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
    {"vr_thermal", ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
    {"soc_thermal", ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
    {"mem_thermal", ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
    {"psys_crit", ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT},
    {"pwrbrk", ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT},
});

class GtFrequency final : public backend::FrequencySensor {
public:
    GtFrequency(Card &card, const zes_freq_properties_t &properties, GtFiles files,
                const fs::path &millivolts)
        : card_(card),
          properties_(properties),
          files_(std::move(files)),
          min_(card, files_.min),
          max_(card, files_.max),
          actual_(card, files_.actual),
          requested_(card, files_.requested),
          efficient_(card, files_.efficient),
          achievable_(card, files_.achievable),
          throttled_(card, files_.throttled),
          millivolts_(card, millivolts) {
        properties_.canControl = min_ && max_;
    }

    zes_freq_properties_t properties() const override { return properties_; }

    double stepMhz() const override {
        const Generation *generation = card_.hardware().product.generation;
        return generation != nullptr ? generation->clockStepMhz : Generation{}.clockStepMhz;
    }

    zes_freq_state_t state() override {
        // The specification has -1 for "not known", so one bad file need not cost the others.
        const bool asleep = card_.isAsleep();
        const auto optional = [&](Reading &reading, double scale = 1) {
            try {
                return reading && !asleep ? static_cast<double>(reading.get(false)) / scale : -1;
            } catch (const Error &) {
                return -1.0;
            }
        };
        return {.currentVoltage = optional(millivolts_, 1000),
                .request = optional(requested_),
                .tdp = optional(achievable_),
                .efficient = optional(efficient_),
                .actual = asleep ? 0 : static_cast<double>(actual_.getOr(false, -1)),
                .throttleReasons = optional(throttled_) > 0 ? readThrottleReasons() : 0};
    }

    zes_freq_range_t range() override {
        const bool asleep = card_.isAsleep();
        return {static_cast<double>(min_.getOr(asleep, -1)), static_cast<double>(max_.getOr(asleep, -1))};
    }

    void setRange(std::optional<double> min, std::optional<double> max) override {
        if (properties_.canControl == 0)
            FrequencySensor::setRange(min, max);
        const auto turn = card_.takeSettersTurn();
        const auto resolve = [](std::optional<double> mhz, const fs::path &factory, double hardware) {
            return mhz ? std::llround(*mhz)
                       : static_cast<int64_t>(
                             os::probeNumber(renumbered(factory)).value_or(std::llround(hardware)));
        };
        std::vector<Change> changes{{&min_, resolve(min, files_.factoryMin, properties_.min)},
                                    {&max_, resolve(max, files_.factoryMax, properties_.max)}};
        const int64_t highest = changes[1].value;
        if (changes[0].value > highest)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the range's min, {} MHz, is above its max, {} MHz",
                 changes[0].value, highest);
        // The kernel refuses a min above the max, even for a moment.
        if (changes[0].value > max_.get(false))
            std::ranges::reverse(changes);
        Reading boost(card_, files_.boost);
        if (boost)
            changes.push_back({&boost, highest});
        apply(changes);
    }

private:
    zes_freq_throttle_reason_flags_t readThrottleReasons() {
        std::call_once(reasonsFound_, [&] {
            reasons_.clear(); // Of an attempt that has failed.
            for (const auto &[name, flag] : throttleReasons)
                reasons_.emplace_back(card_, files_.throttleReason + name);
        });
        zes_freq_throttle_reason_flags_t flags = 0;
        const auto *known = throttleReasons.begin();
        for (Reading &reason : reasons_)
            flags |= (known++)->second * (reason.getOr(false, 0) != 0 ? 1 : 0);
        return flags;
    }

    Card &card_;
    zes_freq_properties_t properties_;
    GtFiles files_;
    Reading min_, max_, actual_, requested_, efficient_, achievable_, throttled_, millivolts_;
    std::once_flag reasonsFound_;
    /// In the order of throttleReasons.
    std::list<Reading> reasons_;
};

} // namespace

Sensors<backend::FrequencySensor> findFrequencies(Card &card) {
    Sensors<backend::FrequencySensor> sensors;
    const auto offer = [&](zes_freq_domain_t type, uint32_t tile, const GtFiles &files,
                           const fs::path &millivolts) {
        const auto least = os::probeNumber(files.hardwareMin);
        const auto most = os::probeNumber(files.hardwareMax);
        constexpr uint64_t absurdMhz = 100'000;
        if (!least || !most || *least > *most || *most > absurdMhz)
            return;
        const zes_freq_properties_t properties{
            .type = type, .min = static_cast<double>(*least), .max = static_cast<double>(*most)};
        sensors.push_back(
            std::make_unique<GtFrequency>(card, card.hardware().onTile(tile, properties), files, millivolts));
    };
    const auto voltages = findHwmonChannels(card, "in");
    for (const Gt &gt : card.hardware().gts)
        offer(gt.isMedia ? ZES_FREQ_DOMAIN_MEDIA : ZES_FREQ_DOMAIN_GPU, gt.tile,
              card.kernel().filesOf(card.folders(), gt),
              gt.isMedia || voltages.empty() ? "" : voltages.front().file("input"));
    return sensors;
}

} // namespace nadir::intel
