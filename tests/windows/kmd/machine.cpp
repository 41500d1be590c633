// The values are made up, and plausible. Requests are numbered as in Intel's public sysman_kmd_sys.h.

#include "machine.h"

namespace kmd {
namespace {

constexpr uint64_t mebibyte = 1 << 20;

void addPower(Gpu &gpu, uint32_t domain, double watts) {
    const std::map<uint32_t, Value> values{{1, {{1}}},
                                           {3, {{1}}},
                                           {4, {{1}}},
                                           {11, {{190'000}}},
                                           {12, {{95'000}}},
                                           {13, {{228'000}}},
                                           {15, {{190'000}, 228'000}},
                                           {16, {{210'000}, 300'000}},
                                           {17, {{28'000}, 100'000}},
                                           {18, {{400'000}, 500'000}},
                                           {19, {{250'000}, 500'000}},
                                           {20, {{0, 0}, UINT32_MAX}},
                                           // Past 32 bits. A timestamp follows.
                                           {23, {{0, 2, 0, 0}, 0, {watts, 1}}},
                                           {25, {{1}}}};
    for (const auto &[id, value] : values)
        gpu.values[{Power, id, domain}] = value;
    gpu.values[{Power, 0, 0}] = {{domain + 1}};
}

void addFrequency(Gpu &gpu, uint32_t domain, uint32_t least, uint32_t most) {
    const std::map<uint32_t, Value> values{{8, {{1}}},           {16, {{least}}},
                                           {17, {{most}}},       {25, {{875}}},
                                           {26, {{most}}},       {27, {{most - 250}}},
                                           {28, {{least + 50}}}, {29, {{most - 50}}},
                                           {30, {{0}}},          {32, {{least, most}, most}}};
    for (const auto &[id, value] : values)
        gpu.values[{Frequency, id, domain}] = value;
    gpu.values[{Frequency, 38, 0}].words.resize(1);
    gpu.values[{Frequency, 38, 0}].words[0] |= 1 << domain;
}

void addOverclocking(Gpu &gpu) {
    const std::map<uint32_t, Value> values{{1, {{1}}},           {4, {{0}}},
                                           {5, {{1}}},           {6, {{0}}},
                                           {7, {{0}}},           {10, {{100}}},
                                           {11, {{180}}},        {12, {{3400}}},
                                           {13, {{2850}}},       {14, {{1200}}},
                                           {15, {{1050}}},       {18, {{2850}, 3400}},
                                           {19, {{1050}, 1200}}, {20, {{0}, UINT32_MAX}},
                                           {21, {{0}, 1}},       {22, {{0}, 1}},
                                           {23, {{100}, 110}},   {24, {{180}, 255}}};
    for (const auto &[id, value] : values)
        gpu.values[{Frequency, id, 0}] = value;
}

void addTemperature(Gpu &gpu, uint32_t domain, uint32_t celsius) {
    gpu.values[{Temperature, 0, domain}] = {{1}};
    gpu.values[{Temperature, 7, domain}] = {{105}};
    gpu.values[{Temperature, 8, domain}] = {{celsius}};
}

Gpu arcB580() {
    Gpu gpu{.luid = 0x1b580,
            .typeFlags = 0b11,
            .vendor = 0x8086,
            .device = 0xe20b,
            .bus = 3,
            .dedicatedBytes = 12'116 * mebibyte,
            .residentBytes = {900 * mebibyte, 64 * mebibyte, 100 * mebibyte},
            .engines = {{0, {0.5}},
                        {1, {0.25}},
                        {2, {0}},
                        {3, {0}},
                        {4, {0.5, 0}},
                        {5, {0}},
                        {6, {0, 0}},
                        {7, {0, 0}},
                        {8, {0}},
                        {9, {0}},
                        {12, {0}},
                        {14, {0, 0}}},
            .fans = {{1200}, {1350}}};
    addPower(gpu, 0, 40);
    addPower(gpu, 1, 55);
    addFrequency(gpu, 0, 400, 2850);
    addFrequency(gpu, 2, 400, 1500);
    addOverclocking(gpu);
    // The memory's clock can only be read.
    gpu.values[{Frequency, 38, 0}].words[0] |= 1 << 1;
    gpu.values[{Frequency, 29, 1}] = {{2375}};
    addTemperature(gpu, 0, 61);
    addTemperature(gpu, 1, 58);
    addTemperature(gpu, 2, 66);
    gpu.values.insert({{{Fan, 1, 0}, {{10}}},
                       {{Fan, 2, 0}, {{55}}},
                       {{Fan, 6, 0}, {{0b11}}},
                       {{Memory, 1, 0}, {{9}}},
                       {{Memory, 3, 0}, {{0, 3}}},
                       {{Memory, 7, 0}, {{192}}},
                       {{Memory, 8, 0}, {{6}}},
                       {{Memory, 9, 0}, {{3'648'000}}},
                       {{Memory, 10, 0}, {{0, 0}, 0, {2000}}},
                       {{Memory, 11, 0}, {{0, 0}, 0, {500}}},
                       // Its own function has the card's inner link.
                       {{Pci, 12, 0}, {{1}}},
                       {{Pci, 13, 0}, {{1}}},
                       {{Pci, 12, 2}, {{8}}},
                       {{Pci, 13, 2}, {{4}}},
                       {{Pci, 20, 2}, {{8}}},
                       {{Pci, 21, 2}, {{3}}},
                       {{Performance, 2, 2}, {{256}, 256}}});
    return gpu;
}

Gpu meteorLake() {
    Gpu gpu{.luid = 0x17d55,
            .typeFlags = 0b11,
            .vendor = 0x8086,
            .device = 0x7d55,
            .revision = 8,
            .slot = 2,
            .dedicatedBytes = 128 * mebibyte,
            .engines = {{0, {0.1}}, {5, {0.1}}, {6, {0}}, {7, {0}}}};
    addPower(gpu, 0, 3);
    for (const uint32_t limit : {3, 4, 25})
        gpu.values[{Power, limit, 0}] = {{0}};
    addFrequency(gpu, 0, 100, 2250);
    return gpu;
}

} // namespace

Machine *emulatedMachine() {
    // Beside Intel's two GPUs: another vendor's, an NPU, a USB display that renders on the first GPU, and
    // Windows' own software renderer.
    static auto *const machine = new Machine{
        .gpus = {arcB580(),
                 meteorLake(),
                 {.luid = 1, .typeFlags = 0b11, .vendor = 0x10de, .device = 0x2684, .bus = 1},
                 {.luid = 2, .typeFlags = 1 << 11, .vendor = 0x8086, .device = 0x7d1d, .slot = 11},
                 {.luid = 3, .typeFlags = 1 << 6 | 0b11, .vendor = 0x8086, .device = 0xe20b, .bus = 3},
                 {.luid = 4, .typeFlags = 0b101, .vendor = 0x1414, .device = 0x8c}}};
    return machine;
}

} // namespace kmd
