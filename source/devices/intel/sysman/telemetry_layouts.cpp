#include "devices/intel/sysman/telemetry_layouts.h"

namespace nadir::intel {
namespace {

TelemetryCounter wide(unsigned offset, uint32_t weight, bool highFirst = false) {
    return {static_cast<uint16_t>(highFirst ? offset + 4 : offset), highFirst ? offset : offset + 4, weight};
}

/// In its first revision the high half of a counter comes first, and there are no regulators' temperatures.
TelemetryLayout battlemage(uint32_t memoryUnits, bool firstRevision) {
    const unsigned pci = firstRevision ? 276 : 280;
    TelemetryLayout layout{
        .temperatures = {{ZES_TEMP_SENSORS_GPU, 164}, {ZES_TEMP_SENSORS_MEMORY, 168}},
        .pciReceivedBytes = {wide(pci, 1, firstRevision)},
        .pciSentBytes = {wide(pci + 8, 1, firstRevision)},
        .pciPackets = {wide(pci + 16, 1, firstRevision), wide(pci + 24, 1, firstRevision)}};
    for (uint16_t offset = 244; offset <= 256 && !firstRevision; offset += 4)
        layout.temperatures.push_back({ZES_TEMP_SENSORS_VOLTAGE_REGULATOR, offset});
    // A unit has two channels. Each counts requests of 32 and of 64 bytes: the GT's reads and writes, the
    // display's reads, and the rest of the chip's reads and writes.
    for (uint32_t channel = 0; channel < 2 * memoryUnits; ++channel) {
        for (unsigned source = 0; source < 5; ++source) {
            TelemetrySum &sum =
                source == 1 || source == 4 ? layout.memoryWrittenBytes : layout.memoryReadBytes;
            const unsigned offset = 376 + 80 * channel + 16 * source;
            sum.push_back(wide(offset, 32, firstRevision));
            sum.push_back(wide(offset + 8, 64, firstRevision));
        }
    }
    return layout;
}

TelemetryLayout battlemagePowerUnit(bool firstRevision) {
    TelemetryLayout layout{
        .peakBandwidth = 58,
        .energy = {{ZES_POWER_DOMAIN_GPU, {{.low = 1628}}}, {ZES_POWER_DOMAIN_MEMORY, {{.low = 1640}}}}};
    if (!firstRevision)
        layout.energy[ZES_POWER_DOMAIN_CARD] = {{.low = 52}};
    return layout;
}

TelemetryLayout alchemist(unsigned memoryChannels) {
    TelemetryLayout layout{.temperatures = {{ZES_TEMP_SENSORS_GPU, 56}}};
    for (unsigned channel = 0; channel < memoryChannels; ++channel) {
        layout.memoryReadBytes.push_back(wide(1096 + 8 * channel, 32));
        layout.memoryWrittenBytes.push_back(wide(1224 + 8 * channel, 32));
        layout.memoryReadBytes.push_back(wide(1352 + 8 * channel, 32)); // The display's.
    }
    return layout;
}

/// One tile's. Traffic is counted in two banks, of which one at a time is in use.
TelemetryLayout dataCenterMax(bool wideCounters) {
    TelemetryLayout layout{.temperatures = {{ZES_TEMP_SENSORS_GLOBAL, 44}, {ZES_TEMP_SENSORS_GPU, 52}}};
    for (const uint16_t stack : {28, 36, 300, 308})
        layout.temperatures.push_back({ZES_TEMP_SENSORS_MEMORY, stack});
    if (wideCounters) {
        layout.memoryReadBytes = {wide(384, 32), wide(400, 32)};
        layout.memoryWrittenBytes = {wide(392, 32), wide(408, 32)};
        return layout;
    }
    for (const uint16_t reads : {92, 104, 312, 328, 180, 192, 344, 360}) {
        layout.memoryReadBytes.push_back({.low = reads, .weight = 32});
        layout.memoryWrittenBytes.push_back({.low = static_cast<uint16_t>(reads + 4), .weight = 32});
    }
    return layout;
}

} // namespace

std::optional<TelemetryLayout> findTelemetryLayout(uint32_t guid) {
    switch (guid) {
    case 0x1e2f8200:
    case 0x1e2f8201:
    case 0x1e2f8202:
    case 0x1e2f8301:
    case 0x1e2f8302:
        return battlemagePowerUnit(guid == 0x1e2f8200);
    case 0x5e2f8210:
    case 0x5e2f8211:
        return battlemage(6, guid == 0x5e2f8210);
    case 0x5e2f8310:
    case 0x5e2f8311:
        return battlemage(8, guid == 0x5e2f8310);
    case 0x4f95:
    case 0x4f9301:
        return alchemist(0);
    case 0x4f9302:
    case 0x4f9502:
        return alchemist(16);
    case 0xb15a0edc:
    case 0xb15a0edd:
    case 0xb15a0ede:
        return dataCenterMax(guid == 0xb15a0ede);
    default:
        return std::nullopt;
    }
}

} // namespace nadir::intel
