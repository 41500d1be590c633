#include "cli/top/card.h"

#include "cli/level_zero.h"
#include "cli/linux/programs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

namespace nadir::cli {
namespace {

using Readings = std::vector<Reading>;

template <class Properties>
Reading blankReading(Quantity quantity, const char *sensor, const Properties &properties) {
    return {quantity, sensor,
            properties.onSubdevice != 0 ? std::optional(properties.subdeviceId) : std::nullopt};
}

/// Sysman's -1 means unknown.
Reading filled(Reading reading, ze_result_t result, double value) {
    if (result == ZE_RESULT_SUCCESS && value >= 0)
        reading.value = value;
    else
        reading.remark = describeResult(result == ZE_RESULT_SUCCESS ? ZE_RESULT_ERROR_NOT_AVAILABLE : result);
    return reading;
}

Reading as(Quantity quantity, Reading reading) {
    reading.quantity = quantity;
    return reading;
}

/// A counter's rise for each microsecond between two readings.
class Rate {
public:
    /// Negative until there are two readings.
    double update(ze_result_t result, uint64_t count, uint64_t microseconds) {
        if (result != ZE_RESULT_SUCCESS) {
            *this = {};
        } else if (!last_ || microseconds != last_->second) {
            const bool follows = last_ && microseconds > last_->second && count >= last_->first;
            rate_ = follows ? static_cast<double>(count - last_->first) /
                                  static_cast<double>(microseconds - last_->second)
                            : -1;
            last_ = {count, microseconds};
        }
        return rate_;
    }

private:
    std::optional<std::pair<uint64_t, uint64_t>> last_;
    double rate_ = -1;
};

double readPowerLimit(zes_pwr_handle_t domain) {
    for (const auto &limit :
         listOf(ZE(zesPowerGetLimitsExt), domain, {.stype = ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC}))
        if (limit.level == ZES_POWER_LEVEL_SUSTAINED && limit.limitUnit == ZES_LIMIT_UNIT_POWER &&
            limit.enabled != 0 && limit.limit > 0)
            return limit.limit / 1000.0;
    return -1;
}

/// "compute", "compute" become "compute 0", "compute 1".
void numberRepeats(Readings &readings) {
    std::map<std::tuple<Quantity, std::string, std::optional<uint32_t>>, Readings::difference_type> seen;
    const auto keyOf = [](const Reading &one) { return std::tuple(one.quantity, one.sensor, one.tile); };
    for (const Reading &reading : readings)
        ++seen[keyOf(reading)];
    auto numbers = seen;
    for (Reading &reading : readings)
        if (const auto key = keyOf(reading); seen[key] > 1)
            reading.sensor += text(" {}", seen[key] - numbers[key]--);
}

} // namespace

std::vector<Card> Card::findAll() {
    if (ZE(zesInit)(0) != ZE_RESULT_SUCCESS)
        return {};
    std::vector<Card> cards;
    for (auto *driver : listOf(ZE(zesDriverGet)))
        for (auto *device : listOf(ZE(zesDeviceGet), driver))
            cards.push_back(Card(device, static_cast<uint32_t>(cards.size())));
    return cards;
}

Card::Card(zes_device_handle_t handle, uint32_t number) : handle_(handle) {
    zes_device_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES};
    zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &more};
    const ze_result_t result = ZE(zesDeviceGetProperties)(handle, &properties);
    const char *name = properties.core.name[0] != '\0' ? properties.core.name : properties.modelName;
    known_ = {number, result == ZE_RESULT_SUCCESS ? name : describeResult(result),
              describeUuid(more.uuid.id)};
    if (zes_pci_properties_t pci{.stype = ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
        ZE(zesDevicePciGetProperties)(handle, &pci) == ZE_RESULT_SUCCESS)
        known_.pciAddress = describePciAddress(pci.address);
    findEngines();
    findMemory();
    findPower();
    findClocks();
    findThermals();
    Readings first;
    for (Sensor &sensor : sensors_)
        sensor(first);
}

void Card::findEngines() {
    for (auto *engine : listOf(ZE(zesDeviceEnumEngineGroups), handle_)) {
        zes_engine_properties_t properties{.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
        if (ZE(zesEngineGetProperties)(engine, &properties) != ZE_RESULT_SUCCESS)
            continue;
        const char *name = nameOf(properties.type, {"all", "all compute", "all media", "all copy", "compute",
                                                    "render", "decode", "encode", "copy", "enhance", "3D",
                                                    "all 3D and compute", "all render", "all 3D", "codec"});
        sensors_.emplace_back([=, rate = Rate()](Readings &readings) mutable {
            zes_engine_stats_t stats{};
            const ze_result_t result = ZE(zesEngineGetActivity)(engine, &stats);
            const double share = rate.update(result, stats.activeTime, stats.timestamp);
            readings.push_back(
                filled(blankReading(Quantity::Use, name, properties), result, 100 * std::min(share, 1.0)));
        });
    }
}

void Card::findMemory() {
    for (auto *module : listOf(ZE(zesDeviceEnumMemoryModules), handle_)) {
        zes_mem_properties_t properties{.stype = ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
        if (ZE(zesMemoryGetProperties)(module, &properties) != ZE_RESULT_SUCCESS)
            continue;
        const Reading used =
            blankReading(Quantity::MemoryUsed, nameOf(properties.location, {"system", "device"}), properties);
        sensors_.emplace_back([=](Readings &readings) {
            zes_mem_state_t state{.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
            const ze_result_t result = ZE(zesMemoryGetState)(module, &state);
            const auto size = static_cast<double>(state.size);
            readings.push_back(filled(used, result, size - static_cast<double>(state.free)));
            readings.push_back(filled(as(Quantity::MemoryTotal, used), result, size));
        });
    }
}

void Card::findPower() {
    for (auto *domain : listOf(ZE(zesDeviceEnumPowerDomains), handle_)) {
        zes_power_limit_ext_desc_t usual{.stype = ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC};
        zes_power_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES,
                                        .defaultLimit = &usual};
        zes_power_properties_t properties{.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more};
        if (ZE(zesPowerGetProperties)(domain, &properties) != ZE_RESULT_SUCCESS)
            continue;
        const Reading power = blankReading(
            Quantity::Power, nameOf(more.domain, {"other", "card", "package", "stack", "memory", "gpu"}),
            properties);
        sensors_.emplace_back([=, rate = Rate()](Readings &readings) mutable {
            zes_power_energy_counter_t counter{};
            const ze_result_t result = ZE(zesPowerGetEnergyCounter)(domain, &counter);
            readings.push_back(filled(power, result, rate.update(result, counter.energy, counter.timestamp)));
            readings.push_back(
                filled(as(Quantity::Energy, power), result, static_cast<double>(counter.energy) / 1e6));
            if (const double watts = readPowerLimit(domain); watts > 0)
                readings.push_back(filled(as(Quantity::PowerLimit, power), ZE_RESULT_SUCCESS, watts));
        });
    }
}

void Card::findClocks() {
    for (auto *domain : listOf(ZE(zesDeviceEnumFrequencyDomains), handle_)) {
        zes_freq_properties_t properties{.stype = ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
        if (ZE(zesFrequencyGetProperties)(domain, &properties) != ZE_RESULT_SUCCESS)
            continue;
        const Reading clock =
            blankReading(Quantity::Clock, nameOf(properties.type, {"gpu", "memory", "media"}), properties);
        sensors_.emplace_back([=](Readings &readings) {
            zes_freq_state_t state{.stype = ZES_STRUCTURE_TYPE_FREQ_STATE};
            const ze_result_t result = ZE(zesFrequencyGetState)(domain, &state);
            Reading &now = readings.emplace_back(filled(clock, result, state.actual));
            const auto reasons = namesOfFlags(
                state.throttleReasons, {"power", "burst power", "current", "heat", "power supply",
                                        "software range", "hardware range", "voltage", "heat", "power"});
            if (now.value && !reasons.empty())
                now.remark = text("throttled: {}", fmt::join(reasons, ", "));
            if (properties.max > 0)
                readings.push_back(
                    filled(as(Quantity::ClockLimit, clock), ZE_RESULT_SUCCESS, properties.max));
        });
    }
}

void Card::findThermals() {
    for (auto *sensor : listOf(ZE(zesDeviceEnumTemperatureSensors), handle_)) {
        zes_temp_properties_t properties{.stype = ZES_STRUCTURE_TYPE_TEMP_PROPERTIES};
        if (ZE(zesTemperatureGetProperties)(sensor, &properties) != ZE_RESULT_SUCCESS)
            continue;
        const char *name = nameOf(properties.type, {"hottest", "gpu", "memory", "coolest", "coolest gpu",
                                                    "coolest memory", "board", "coolest board", "regulator"});
        sensors_.emplace_back([=](Readings &readings) {
            double celsius = 0;
            const ze_result_t result = ZE(zesTemperatureGetState)(sensor, &celsius);
            Reading &now = readings.emplace_back(
                filled(blankReading(Quantity::Temperature, name, properties), result, 0));
            if (now.value)
                now.value = celsius; // It may truly be negative.
        });
    }
    for (auto *fan : listOf(ZE(zesDeviceEnumFans), handle_))
        sensors_.emplace_back([=](Readings &readings) {
            int32_t speed = 0;
            const ze_result_t result = ZE(zesFanGetState)(fan, ZES_FAN_SPEED_UNITS_RPM, &speed);
            readings.push_back(filled({Quantity::Fan, "fan"}, result, speed));
        });
}

std::optional<std::vector<Process>> Card::listProcesses() const {
    // Each call reads all of /proc, so none is spent on counting.
    std::vector<zes_process_state_t> states;
    uint32_t count = 0;
    ze_result_t result = ZE_RESULT_ERROR_INVALID_SIZE;
    for (uint32_t room = 64; result == ZE_RESULT_ERROR_INVALID_SIZE && room < 1 << 20; room *= 8) {
        states.assign(count = room, {.stype = ZES_STRUCTURE_TYPE_PROCESS_STATE});
        result = ZE(zesDeviceProcessesGetState)(handle_, &count, states.data());
    }
    if (result != ZE_RESULT_SUCCESS)
        return std::nullopt;
    std::vector<Process> processes;
    for (const zes_process_state_t &state : std::span(states).first(std::min<size_t>(count, states.size())))
        if (state.processId != static_cast<uint32_t>(getpid()))
            processes.push_back(
                {state.processId, nameOfProcess(state.processId), state.memSize,
                 namesOfFlags(state.engines, {"other", "compute", "3D", "media", "copy", "render"})});
    std::ranges::sort(processes, {}, [](const Process &one) { return std::pair(~one.memoryBytes, one.id); });
    return processes;
}

CardState Card::poll(double share) {
    if (const auto now = std::chrono::steady_clock::now(); now >= nextListing_) {
        const std::clock_t before = std::clock();
        known_.processes = listProcesses();
        const std::chrono::duration<double> spent(static_cast<double>(std::clock() - before) /
                                                  CLOCKS_PER_SEC);
        nextListing_ = now + std::chrono::duration_cast<std::chrono::nanoseconds>(spent / share);
    }
    CardState state = known_;
    for (Sensor &sensor : sensors_)
        sensor(state.readings);
    numberRepeats(state.readings);
    return state;
}

Sample takeSample(std::vector<Card> &cards, double shareForProcesses) {
    Sample sample{std::chrono::system_clock::now()};
    for (Card &card : cards)
        sample.cards.push_back(card.poll(shareForProcesses / static_cast<double>(cards.size())));
    return sample;
}

} // namespace nadir::cli
