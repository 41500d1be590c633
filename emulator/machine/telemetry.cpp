#include "machine/telemetry.h"

#include "machine/card.h"

#include <cstring>

namespace nadir::emulator {
namespace {

enum class Source : std::uint8_t { constant, packageJoules, cardJoules, busySeconds, seconds };

struct Field {
    size_t offset;
    size_t size;
    std::uint64_t initial;
    Source source = Source::constant;
    /// Counts for each unit of the source.
    double rate = 0;
};

constexpr double countsPerJoule = 1 << 14;
/// At full load. Memory requests are of 32 bytes.
constexpr double readRequestsPerSecond = 96e9 / 32;
constexpr double writeRequestsPerSecond = 48e9 / 32;

std::vector<Field> energyFields(size_t offset) {
    return {{offset, 4, 1000 << 14, Source::packageJoules, countsPerJoule},
            {offset + 4, 4, 1250 << 14, Source::cardJoules, countsPerJoule}};
}

std::vector<Field> battlemagePowerFields() {
    constexpr std::uint64_t crystalOf38MHz = 2;
    constexpr std::uint64_t bandwidthIn100Mbit = 36480;
    std::vector<Field> fields = energyFields(48);
    fields.insert(fields.end(), {{4, 4, crystalOf38MHz},
                                 {56, 4, bandwidthIn100Mbit << 16},
                                 {1024, 8, 38'400'000, Source::seconds, 38.4e6},
                                 {1628, 4, 600 << 14, Source::packageJoules, 0.6 * countsPerJoule},
                                 {1640, 4, 200 << 14, Source::packageJoules, 0.2 * countsPerJoule}});
    return fields;
}

std::vector<Field> battlemageManagementFields() {
    constexpr unsigned channels = 12;
    std::vector<Field> fields = energyFields(136);
    fields.insert(fields.end(), {{164, 4, 45},                                      // package temperature
                                 {168, 4, 50},                                      // memory temperature
                                 {280, 8, 1 << 20, Source::busySeconds, 2e9},       // PCIe bytes received
                                 {288, 8, 1 << 19, Source::busySeconds, 1e9},       // and sent
                                 {296, 8, 1 << 12, Source::busySeconds, 2e9 / 256}, // packets
                                 {304, 8, 1 << 11, Source::busySeconds, 1e9 / 256},
                                 {3688, 4, (1 << channels / 2) - 1}}); // the memory units that exist
    for (size_t regulator = 0; regulator < 4; ++regulator)
        fields.push_back({244 + 4 * regulator, 4, 40 + regulator}); // its temperature
    for (size_t channel = 0; channel < channels; ++channel) {
        fields.push_back(
            {376 + 80 * channel, 8, 2000, Source::busySeconds, readRequestsPerSecond / channels});
        fields.push_back(
            {392 + 80 * channel, 8, 1000, Source::busySeconds, writeRequestsPerSecond / channels});
    }
    return fields;
}

std::vector<Field> ponteVecchioTileFields() {
    return {// Temperatures: four HBM stacks, then the least and greatest of the tile and of its GT.
            {28, 4, 38},
            {36, 4, 39},
            {300, 4, 40},
            {308, 4, 41},
            {40, 4, 35},
            {44, 4, 47},
            {48, 4, 36},
            {52, 4, 44},
            // Marks the first of the two banks of counters as the one in use.
            {88, 4, 1},
            {384, 8, 2000, Source::busySeconds, readRequestsPerSecond},
            {392, 8, 1000, Source::busySeconds, writeRequestsPerSecond}};
}

const std::vector<Field> &fieldsOf(std::uint32_t id) {
    static const std::map<std::uint32_t, std::vector<Field>> layouts{
        {guid::battlemagePower, battlemagePowerFields()},
        {guid::battlemageManagement, battlemageManagementFields()},
        {guid::ponteVecchioCard, {{152, 8, 0x1550'0000'c0de'0001}}}, // the processor's inventory number
        {guid::ponteVecchioTile, ponteVecchioTileFields()}};
    static const std::vector<Field> unknown;
    const auto found = layouts.find(id);
    return found == layouts.end() ? unknown : found->second;
}

} // namespace

std::string initialTelemetry(std::uint32_t guid) {
    std::string region(4096, '\0');
    for (const Field &field : fieldsOf(guid))
        std::memcpy(&region[field.offset], &field.initial, field.size);
    return region;
}

void advanceTelemetry(std::string &region, std::uint32_t guid, Card &card, unsigned tile) {
    const Counters &counters = card.counters();
    const double sources[] = {0, counters.packageJoules, counters.cardJoules,
                              counters.gts.at(card.mainGtOf(tile)).busyNs / 1e9,
                              card.description().countsWhenIdle ? counters.elapsedNs / 1e9 : 0};
    for (const Field &field : fieldsOf(guid)) {
        if (field.offset + field.size > region.size())
            continue;
        std::uint64_t value = 0;
        std::memcpy(&value, &region[field.offset], field.size);
        value += static_cast<std::uint64_t>(sources[static_cast<size_t>(field.source)] * field.rate);
        std::memcpy(&region[field.offset], &value, field.size);
    }
}

} // namespace nadir::emulator
