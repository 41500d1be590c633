// Where things are in the telemetry that a card's firmware publishes (Intel PMT). A region's GUID names its
// layout.
#pragma once

#include <level_zero/zes_api.h>

#include <map>
#include <optional>
#include <vector>

namespace nadir::intel {

/// One addend of a total. The offsets are of 32-bit words.
struct TelemetryCounter {
    uint16_t low;
    /// Empty for a counter of 32 bits.
    std::optional<uint16_t> high;
    /// What one count is worth.
    uint32_t weight = 1;
};
using TelemetrySum = std::vector<TelemetryCounter>;

struct TelemetryTemperature {
    zes_temp_sensors_t type;
    /// Of one byte, in degrees Celsius.
    uint16_t offset;
};

struct TelemetryLayout {
    std::vector<TelemetryTemperature> temperatures;
    TelemetrySum memoryReadBytes;
    TelemetrySum memoryWrittenBytes;
    /// Of 16 bits that give the memory's greatest bandwidth, in units of 100 Mbit/s.
    std::optional<uint16_t> peakBandwidth;
    /// In units of 2^-14 joules.
    std::map<zes_power_domain_t, TelemetrySum> energy;
    TelemetrySum pciReceivedBytes;
    TelemetrySum pciSentBytes;
    TelemetrySum pciPackets;
};

/// Empty for a GUID that is not known.
std::optional<TelemetryLayout> findTelemetryLayout(uint32_t guid);

} // namespace nadir::intel
