#include "cli/top/sample.h"

#include "base/text.h"
#include "cli/terminal.h"

#include <algorithm>
#include <array>
#include <map>

namespace nadir::cli {
namespace {

/// The lower, the better it stands for the card. Empty for one that never does.
std::optional<size_t> rankOf(const Reading &reading) {
    const auto among = [&](std::initializer_list<std::string_view> names) -> std::optional<size_t> {
        const auto found = std::ranges::find_if(
            names, [&](std::string_view name) { return reading.sensor.starts_with(name); });
        return found != names.end() ? std::optional(found - names.begin()) : std::nullopt;
    };
    switch (reading.quantity) {
    case Quantity::Power:
    case Quantity::PowerLimit:
    case Quantity::Energy:
        return among({"card", "package", "other", "stack", "gpu"});
    case Quantity::Clock:
    case Quantity::ClockLimit:
        return among({"gpu"});
    case Quantity::MemoryUsed:
    case Quantity::MemoryTotal:
        return among({"device", "system"});
    default:
        return 0;
    }
}

} // namespace

const QuantityWords &wordsFor(Quantity quantity) {
    static constexpr auto words = std::to_array<QuantityWords>({
        {"utilization_percent", "Use", "%"},
        {"memory_used_bytes", "Memory", ""},
        {"memory_total_bytes", "Memory size", ""},
        {"power_watts", "Power", "W"},
        {"power_limit_watts", "Power limit", "W"},
        {"energy_joules", "Energy", "J"},
        {"frequency_mhz", "Clock", "MHz"},
        {"frequency_max_mhz", "Highest clock", "MHz"},
        {"temperature_celsius", "Temperature", "C"},
        {"fan_rpm", "Fan", "RPM"},
    });
    return words[static_cast<size_t>(quantity)];
}

Reading CardState::overall(Quantity quantity, std::optional<uint32_t> tile) const {
    Reading result{quantity, "", tile, std::nullopt, "not available"};
    // The best kind of sensor that has a value, and of that kind the whole card's before its tiles'.
    std::map<std::pair<size_t, bool>, std::vector<const Reading *>> kinds;
    for (const Reading &reading : readings) {
        const auto rank = rankOf(reading);
        if (reading.quantity != quantity || !rank || (tile && reading.tile != tile))
            continue;
        if (reading.value)
            kinds[{*rank, reading.tile.has_value()}].push_back(&reading);
        else
            result.remark = reading.remark;
    }
    if (kinds.empty())
        return result;

    // Memory and power add up. Otherwise a tile is its busiest engine or hottest sensor.
    const bool adds = quantity >= Quantity::MemoryUsed && quantity <= Quantity::Energy;
    std::map<std::optional<uint32_t>, double> ofTiles;
    result.remark.clear();
    for (const Reading *reading : kinds.begin()->second) {
        const double value = reading->value.value_or(0);
        const auto [known, isFirst] = ofTiles.emplace(reading->tile, value);
        if (!isFirst)
            known->second = adds ? known->second + value : std::max(known->second, value);
        if (!reading->remark.empty())
            result.remark = reading->remark;
    }
    double sum = 0;
    double most = ofTiles.begin()->second;
    for (const auto &[place, value] : ofTiles) {
        sum += value;
        most = std::max(most, value);
    }
    result.value = adds ? sum : quantity == Quantity::Use ? sum / static_cast<double>(ofTiles.size()) : most;
    return result;
}

std::string describeValue(const Reading &reading) {
    if (!reading.value)
        return reading.remark;
    const std::string_view unit = wordsFor(reading.quantity).unit;
    return unit.empty() ? describeBytes(*reading.value) : text("{:.0f} {}", *reading.value, unit);
}

} // namespace nadir::cli
