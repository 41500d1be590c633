#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {
namespace {

using Limit = zes_power_limit_ext_desc_t;

const Limit *findLevel(const std::vector<Limit> &limits, zes_power_level_t level,
                       zes_power_source_t source = ZES_POWER_SOURCE_ANY) {
    const auto found = std::ranges::find_if(limits, [&](const Limit &limit) {
        return limit.level == level && (limit.source == source || limit.source == ZES_POWER_SOURCE_ANY ||
                                        source == ZES_POWER_SOURCE_ANY);
    });
    return found != limits.end() ? &*found : nullptr;
}

Limit requireLevel(const std::vector<Limit> &limits, zes_power_level_t level,
                   zes_power_source_t source = ZES_POWER_SOURCE_ANY) {
    const Limit *limit = findLevel(limits, level, source);
    if (limit == nullptr)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the power domain has no limit of level {}",
             static_cast<int>(level));
    return *limit;
}

/// The peak limit that holds only then, if there is one.
const Limit *findOnBattery(const std::vector<Limit> &limits) {
    const auto found = std::ranges::find(limits, ZES_POWER_SOURCE_BATTERY, &Limit::source);
    return found != limits.end() ? &*found : nullptr;
}

/// Takes from each request what its limit lets change.
void setLimits(Power &power, std::span<const Limit> requests) {
    const std::vector<Limit> present = power.sensor().limits();
    std::vector<Limit> changed;
    for (const Limit &request : requests) {
        const Limit meant = requireLevel(present, request.level, request.source);
        // Of a limit that is given twice, the later counts.
        std::erase_if(changed, [&](const Limit &earlier) {
            return earlier.level == meant.level && earlier.source == meant.source;
        });
        Limit &limit = changed.emplace_back(meant);
        limit.enabled = limit.enabledStateLocked != 0 ? limit.enabled : request.enabled;
        limit.interval = limit.intervalValueLocked != 0 ? limit.interval : request.interval;
        limit.limit = limit.limitValueLocked != 0 ? limit.limit : request.limit;
    }
    power.sensor().setLimits(changed);
}

} // namespace

void zesDeviceEnumPowerDomains(Device &device, uint32_t &count, zes_pwr_handle_t *domains) {
    enumerateHandles(count, domains, device.domain<Power>(&backend::Monitor::findPower));
}

void zesDeviceGetCardPowerDomain(Device &device, zes_pwr_handle_t &card) {
    const auto &domains = device.domain<Power>(&backend::Monitor::findPower);
    const auto found = std::ranges::find(domains, ZES_POWER_DOMAIN_CARD,
                                         [](const auto &power) { return power->sensor().domain(); });
    if (found == domains.end())
        backend::failLacking("power domain for the whole card");
    card = (*found)->handle();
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
            fillOutput(*more->defaultLimit, {.limitUnit = ZES_LIMIT_UNIT_POWER,
                                             .enabledStateLocked = 1,
                                             .enabled = properties.defaultLimit > 0,
                                             .intervalValueLocked = 1,
                                             .limitValueLocked = 1,
                                             .limit = properties.defaultLimit});
    }
}

void zesPowerGetEnergyCounter(Power &power, zes_power_energy_counter_t &energy) {
    energy = power.sensor().energy();
}

void zesPowerGetEnergyThreshold(Power &power, zes_energy_threshold_t &threshold) {
    threshold = power.sensor().threshold();
}

void zesPowerSetEnergyThreshold(Power &power, double joules) {
    if (!(joules > 0))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the threshold is {} J; it must be above 0", joules);
    power.sensor().setThreshold(joules);
}

void zesPowerGetLimitsExt(Power &power, uint32_t &count, zes_power_limit_ext_desc_t *limits) {
    enumerateStructures(count, limits, power.sensor().limits());
}

void zesPowerSetLimitsExt(Power &power, uint32_t &count, zes_power_limit_ext_desc_t *limits) {
    if (limits == nullptr && count != 0)
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "pSustained is null, but *pCount is {}", count);
    setLimits(power, {limits, count});
}

// The older and newer forms are views of the same limits.

void zesPowerGetLimitsExt2(Power &power, uint32_t &milliwatts) {
    milliwatts =
        static_cast<uint32_t>(requireLevel(power.sensor().limits(), ZES_POWER_LEVEL_SUSTAINED).limit);
}

void zesPowerSetLimitsExt2(Power &power, uint32_t milliwatts) {
    Limit limit = requireLevel(power.sensor().limits(), ZES_POWER_LEVEL_SUSTAINED);
    limit.enabled = 1;
    limit.limit = static_cast<int32_t>(std::min<uint32_t>(milliwatts, INT32_MAX));
    setLimits(power, {&limit, 1});
}

void zesPowerGetLimits(Power &power, zes_power_sustained_limit_t *sustained, zes_power_burst_limit_t *burst,
                       zes_power_peak_limit_t *peak) {
    const std::vector<Limit> limits = power.sensor().limits();
    if (limits.empty())
        backend::failLacking("limits for this power domain");
    const auto inMilliwatts = [&](zes_power_level_t level) {
        const Limit *limit = findLevel(limits, level);
        return limit != nullptr && limit->limitUnit == ZES_LIMIT_UNIT_POWER
                   ? *limit
                   : Limit{.interval = -1, .limit = -1};
    };
    if (const Limit limit = inMilliwatts(ZES_POWER_LEVEL_SUSTAINED); sustained != nullptr)
        *sustained = {limit.enabled, limit.limit, limit.interval};
    if (const Limit limit = inMilliwatts(ZES_POWER_LEVEL_BURST); burst != nullptr)
        *burst = {limit.enabled, limit.limit};
    if (const Limit *battery = findOnBattery(limits); peak != nullptr)
        *peak = {inMilliwatts(ZES_POWER_LEVEL_PEAK).limit, battery != nullptr ? battery->limit : -1};
}

void zesPowerSetLimits(Power &power, const zes_power_sustained_limit_t *sustained,
                       const zes_power_burst_limit_t *burst, const zes_power_peak_limit_t *peak) {
    const std::vector<Limit> present = power.sensor().limits();
    std::vector<Limit> requests;
    const auto request = [&](zes_power_level_t level, ze_bool_t enabled, int32_t milliwatts,
                             int32_t interval) {
        if (milliwatts == -1) // What zesPowerGetLimits says of a limit that is not there.
            return;
        Limit &limit = requests.emplace_back(requireLevel(present, level));
        if (limit.limitUnit != ZES_LIMIT_UNIT_POWER)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "the limit is on current; zesPowerSetLimitsExt sets it");
        limit.enabled = enabled;
        limit.limit = milliwatts;
        limit.interval = interval > 0 ? interval : limit.interval;
    };
    if (sustained != nullptr)
        request(ZES_POWER_LEVEL_SUSTAINED, sustained->enabled, sustained->power, sustained->interval);
    if (burst != nullptr)
        request(ZES_POWER_LEVEL_BURST, burst->enabled, burst->power, 0);
    if (peak != nullptr)
        request(ZES_POWER_LEVEL_PEAK, 1, peak->powerAC, 0);
    if (const Limit *battery = findOnBattery(present);
        battery != nullptr && peak != nullptr && peak->powerDC != -1)
        requests.emplace_back(*battery).limit = peak->powerDC;
    setLimits(power, requests);
}

} // namespace nadir::sysman
