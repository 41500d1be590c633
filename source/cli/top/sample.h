// What Sysman says of the cards at one moment.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace nadir::cli {

enum class Quantity : uint8_t {
    Use,
    MemoryUsed,
    MemoryTotal,
    Power,
    PowerLimit,
    Energy,
    Clock,
    ClockLimit,
    Temperature,
    Fan
};

struct QuantityWords {
    /// In JSON, CSV and Prometheus's text. It ends in the unit.
    const char *key;
    const char *label;
    /// Empty for bytes.
    const char *unit;
};
const QuantityWords &wordsFor(Quantity quantity);

struct Reading {
    Quantity quantity;
    /// With the tile, it tells the readings of one quantity apart.
    std::string sensor;
    std::optional<uint32_t> tile;
    std::optional<double> value;
    /// Why there is no value, or why a clock is held back.
    std::string remark;
};

struct Process {
    uint32_t id;
    std::string name;
    uint64_t memoryBytes;
    std::vector<std::string> engines;
};

struct CardState {
    uint32_t number = 0;
    std::string name;
    std::string uuid;
    /// Empty if it has none.
    std::string pciAddress;
    std::vector<Reading> readings;
    /// Empty if the driver does not list them.
    std::optional<std::vector<Process>> processes;

    /// One reading that stands for the whole card, or for one tile.
    Reading overall(Quantity quantity, std::optional<uint32_t> tile = {}) const;
};

struct Sample {
    std::chrono::system_clock::time_point time;
    std::vector<CardState> cards;
};

/// "12.0 GiB", "87 %", or why there is no value.
std::string describeValue(const Reading &reading);

} // namespace nadir::cli
