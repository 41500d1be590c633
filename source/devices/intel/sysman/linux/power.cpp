#include "common/sysman/rising_counter.h"
#include "devices/intel/sysman/linux/domains.h"
#include "devices/intel/sysman/linux/hwmon.h"
#include "devices/intel/sysman/linux/telemetry.h"
#include "os_interface/clock.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>
#include <list>

namespace nadir::intel {
namespace {

using Description = zes_power_limit_ext_desc_t;

/// One limit. Its file is in microwatts or milliamperes, and its window's in milliseconds.
struct Limit {
    Limit(const Card &card, zes_power_level_t level, zes_limit_unit_t unit, const fs::path &file)
        : level(level), unit(unit), value(card, file), window(card, file.native() + "_interval") {}

    /// The critical limit cannot be turned off. For the others, 0 is off.
    bool isAlwaysOn() const { return level == ZES_POWER_LEVEL_PEAK; }
    int64_t scale() const { return unit == ZES_LIMIT_UNIT_POWER ? 1000 : 1; }

    Description read(bool asleep) {
        const auto limit = static_cast<int32_t>(value.get(asleep) / scale());
        return {.level = level,
                .source = ZES_POWER_SOURCE_ANY,
                .limitUnit = unit,
                .enabledStateLocked = isAlwaysOn(),
                .enabled = isAlwaysOn() || limit != 0,
                .intervalValueLocked = !window,
                .interval = static_cast<int32_t>(window.getOr(asleep, 0)),
                .limit = limit};
    }

    void plan(const Description &wanted, std::vector<Change> &changes) {
        // What the hardware's fields hold. Some kernels let a larger number wrap around in them.
        const int32_t highest = isAlwaysOn() ? 1'023'000 : 4'095'000;
        constexpr int32_t longestWindow = 256'000;
        if (wanted.enabled != 0 && (wanted.limit < 1000 || wanted.limit > highest))
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the limit is {} {}; it must be from 1000 to {}",
                 wanted.limit, unit == ZES_LIMIT_UNIT_POWER ? "mW" : "mA", highest);
        if (window && wanted.interval != window.get(false)) {
            if (wanted.interval < 1 || wanted.interval > longestWindow)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the interval is {} ms; it must be from 1 to {}",
                     wanted.interval, longestWindow);
            changes.push_back({&window, wanted.interval});
        }
        changes.push_back({&value, wanted.enabled != 0 ? wanted.limit * scale() : 0});
    }

    zes_power_level_t level;
    zes_limit_unit_t unit;
    Reading value;
    Reading window;
};

struct DomainFiles {
    fs::path energy, rated, sustained, burst, peakPower, peakCurrent;
};

class PowerDomain final : public backend::PowerSensor {
public:
    PowerDomain(Card &card, zes_power_domain_t domain, const DomainFiles &files, Telemetry &telemetry,
                std::optional<uint32_t> tile = {})
        : card_(card), domain_(domain), tile_(tile), energy_(card, files.energy) {
        limits_.emplace_back(card, ZES_POWER_LEVEL_SUSTAINED, ZES_LIMIT_UNIT_POWER, files.sustained);
        limits_.emplace_back(card, ZES_POWER_LEVEL_BURST, ZES_LIMIT_UNIT_POWER, files.burst);
        if (!limits_.emplace_back(card, ZES_POWER_LEVEL_PEAK, ZES_LIMIT_UNIT_POWER, files.peakPower).value)
            limits_.emplace_back(card, ZES_POWER_LEVEL_PEAK, ZES_LIMIT_UNIT_CURRENT, files.peakCurrent);
        limits_.remove_if([](const Limit &limit) { return !limit.value; });
        // Anybody may read hwmon, but on some boards its counter for the card stays at 0.
        auto *region =
            telemetry.find(0, [&](const TelemetryLayout &layout) { return layout.energy.contains(domain); });
        if (!tile && region != nullptr && os::probeNumber(files.energy).value_or(0) == 0)
            telemetry_.emplace(card, *region, std::vector{&region->layout().energy.at(domain)});
        // Some cards are rated at 0.
        if (const uint64_t rated = os::probeNumber(files.rated).value_or(0); rated != 0)
            ratedMilliwatts_ = static_cast<int32_t>(rated / 1000);
    }

    bool isEmpty() const { return !energy_ && !telemetry_ && limits_.empty(); }

    zes_power_properties_t properties() const override {
        return card_.hardware().onTile(tile_, zes_power_properties_t{.canControl = !limits_.empty(),
                                                                     .defaultLimit = ratedMilliwatts_,
                                                                     .minLimit = -1,
                                                                     .maxLimit = -1});
    }
    zes_power_domain_t domain() const override { return domain_; }

    zes_power_energy_counter_t energy() override {
        if (telemetry_) {
            const uint64_t units = telemetry_->read().front();
            return {(units >> 14) * std::micro::den + ((units & 0x3FFF) * std::micro::den >> 14),
                    os::microsecondsNow()};
        }
        if (!energy_)
            backend::failLacking("energy counter for this power domain");
        const std::lock_guard lock(mutex_);
        return {microjoules_.update(static_cast<uint64_t>(energy_.get(card_.isAsleep()))),
                os::microsecondsNow()};
    }

    std::vector<Description> limits() override {
        std::vector<Description> all;
        const bool asleep = card_.isAsleep();
        for (Limit &limit : limits_)
            all.push_back(limit.read(asleep));
        return all;
    }

    void setLimits(std::span<const Description> wanted) override {
        const auto turn = card_.takeSettersTurn();
        std::vector<Change> changes;
        for (const Description &description : wanted)
            std::ranges::find(limits_, description.level, &Limit::level)->plan(description, changes);
        apply(changes);
    }

private:
    Card &card_;
    zes_power_domain_t domain_;
    std::optional<uint32_t> tile_;
    Reading energy_;
    std::optional<TelemetryTotals> telemetry_;
    std::list<Limit> limits_;
    int32_t ratedMilliwatts_ = -1;
    std::mutex mutex_;
    backend::RisingCounter microjoules_;
};

/// i915 has no labels, and one channel, which is the package's.
zes_power_domain_t domainOf(const HwmonChannel &channel) {
    if (channel.label == "card")
        return ZES_POWER_DOMAIN_CARD;
    return channel.label == "pkg" || channel.label.empty() ? ZES_POWER_DOMAIN_PACKAGE
                                                           : ZES_POWER_DOMAIN_UNKNOWN;
}

} // namespace

Sensors<backend::PowerSensor> findPower(Card &card, Telemetry &telemetry) {
    std::map<zes_power_domain_t, DomainFiles> files;
    for (const HwmonChannel &channel : findHwmonChannels(card, "energy"))
        files[domainOf(channel)].energy = channel.file("input");
    for (const HwmonChannel &channel : findHwmonChannels(card, "curr"))
        files[domainOf(channel)].peakCurrent = channel.file("crit");
    for (const HwmonChannel &channel : findHwmonChannels(card, "power")) {
        DomainFiles &domain = files[domainOf(channel)];
        domain.rated = channel.file("rated_max");
        domain.sustained = channel.file("max");
        domain.burst = channel.file("cap");
        domain.peakPower = channel.file("crit");
    }
    // Many monitors read only the first domain, and the package's is the one that every user can read.
    Sensors<backend::PowerSensor> sensors;
    for (const zes_power_domain_t kind :
         {ZES_POWER_DOMAIN_PACKAGE, ZES_POWER_DOMAIN_CARD, ZES_POWER_DOMAIN_GPU, ZES_POWER_DOMAIN_MEMORY})
        if (auto domain = std::make_unique<PowerDomain>(card, kind, files[kind], telemetry);
            !domain->isEmpty())
            sensors.push_back(std::move(domain));
    const size_t tiles = card.hardware().tiles.size();
    for (uint32_t tile = 0; tiles > 1 && tile < tiles; ++tile)
        if (const fs::path energy = findTileEnergy(card, tile); !energy.empty())
            sensors.push_back(std::make_unique<PowerDomain>(card, ZES_POWER_DOMAIN_PACKAGE,
                                                            DomainFiles{energy}, telemetry, tile));
    return sensors;
}

} // namespace nadir::intel
