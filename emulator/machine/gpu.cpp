#include "machine/gpu.h"

#include "system/caller.h"

namespace nadir::emulator {
namespace {

constexpr Gpu xeLp(unsigned subslices) {
    return {.subslices = subslices, .memoryType = MemoryType::lpddr4};
}

constexpr Gpu alchemist(unsigned subslices, std::uint64_t vramMiB, unsigned lanes) {
    return {1255,
            0,
            subslices,
            16,
            8,
            subslices,
            {1, 1, 2, 2, subslices > 8 ? 4U : 1U},
            vramMiB,
            MemoryType::gddr6,
            static_cast<unsigned>(vramMiB / 1024),
            4,
            lanes};
}

constexpr Gpu ponteVecchio(unsigned subslices, std::uint64_t vramMiB, unsigned tiles) {
    return {1260, 0, subslices, 8, 8, 48, {0, 8, 0, 0, 4}, vramMiB, MemoryType::hbm2e, 32, 5, 16, tiles};
}

constexpr Gpu battlemage(unsigned version, unsigned subslices, std::uint64_t vramMiB) {
    return {version, 1301, subslices, 8, 8, 24, {1, 1, 2, 2, 2}, vramMiB, MemoryType::gddr6, 12, 4, 8};
}

constexpr Gpu integrated(unsigned version, unsigned mediaVersion, unsigned subslices) {
    return {version,
            mediaVersion,
            subslices,
            version >= 2000 ? 8U : 16U,
            version >= 3000 ? 10U : 8U,
            8,
            {1, 1, version == 2004 ? 1U : 2U, 1, 1}};
}

struct Family {
    std::uint16_t firstId;
    std::uint16_t lastId;
    Gpu gpu;
};

/// The first match counts. A range stands for one typical member of its family.
constexpr Family families[] = {
    {0x9a60, 0x9a70, xeLp(2)},
    {0x9a40, 0x9af8, xeLp(6)},
    {0x4c80, 0x4c9a, xeLp(2)},
    {0x4905, 0x4909, {.version = 1210, .vramMiB = 4096, .memoryType = MemoryType::lpddr4, .pcieLanes = 8}},
    {0x4680, 0x4693, xeLp(2)},
    {0x46d0, 0x46d4, xeLp(2)},
    {0x4626, 0x46c3, xeLp(6)},
    {0xa780, 0xa78b, xeLp(2)},
    {0xa720, 0xa7ad, xeLp(6)},
    {0x5690, 0x5692, alchemist(32, 16384, 16)},
    {0x56a0, 0x56a0, alchemist(32, 16384, 16)},
    {0x56a1, 0x56a2, alchemist(28, 8192, 16)},
    {0x56be, 0x56c0, alchemist(32, 16384, 16)},
    {0x56c2, 0x56c2, alchemist(32, 16384, 16)},
    {0x5696, 0x5697, alchemist(16, 8192, 8)},
    {0x56a3, 0x56a4, alchemist(16, 8192, 8)},
    {0x56b2, 0x56b3, alchemist(16, 12288, 16)},
    {0x5693, 0x56c1, alchemist(8, 6144, 8)},
    {0x0bd9, 0x0bdb, ponteVecchio(56, 49152, 1)},
    {0x0b69, 0x0be5, ponteVecchio(64, 65536, 2)},
    {0x7d51, 0x7d51, integrated(1274, 1300, 8)},
    {0x7dd1, 0x7dd1, integrated(1274, 1300, 8)},
    {0x7d55, 0x7d55, integrated(1271, 1300, 8)},
    {0x7dd5, 0x7dd5, integrated(1271, 1300, 8)},
    {0x7d40, 0x7d67, integrated(1270, 1300, 4)},
    {0xb640, 0xb640, integrated(1270, 1300, 4)},
    {0x6420, 0x64b0, integrated(2004, 2000, 8)},
    {0xe20c, 0xe20c, battlemage(2001, 18, 10240)},
    {0xe211, 0xe211, battlemage(2001, 20, 24576)},
    {0xe212, 0xe212, battlemage(2001, 16, 16384)},
    {0xe202, 0xe216, battlemage(2001, 20, 12288)},
    {0xe220, 0xe223, battlemage(2002, 32, 32768)},
    {0xb080, 0xb08f, integrated(3000, 3000, 12)},
    {0xb090, 0xb0b0, integrated(3001, 3000, 4)},
    {0xfd80, 0xfd81, integrated(3003, 3002, 2)},
    {0xd740, 0xd745, integrated(3004, 3500, 2)},
};

} // namespace

std::string Gpu::hardwareConfiguration() const {
    if (version < 1255)
        return {};
    enum Key : std::uint8_t {
        maxSlices = 1,
        maxDualSubslices = 2,
        maxEusPerDualSubslice = 3,
        pixelPipesPerSlice = 4,
        maxMemoryChannels = 10,
        memoryTypeKey = 11,
        threadsPerEuKey = 15,
        maxRenderEngines = 23,
        maxComputeEngines = 24,
        geometryPipesPerSlice = 63,
        l3BankKiB = 64,
        localMemoryKiBPerDualSubslice = 65,
    };
    const unsigned subslicesPerSlice = isPonteVecchio() ? 16 : version >= 3000 ? 6 : 4;
    const unsigned slices = (subslices + subslicesPerSlice - 1) / subslicesPerSlice;
    const std::pair<Key, unsigned> entries[] = {
        {maxSlices, slices},
        {maxDualSubslices, slices * subslicesPerSlice},
        {maxEusPerDualSubslice, eusPerSubslice},
        {pixelPipesPerSlice, 2 * engines[render]},
        {geometryPipesPerSlice, engines[render]},
        {maxMemoryChannels, memoryChannels},
        {memoryTypeKey, static_cast<unsigned>(memoryType)},
        {threadsPerEuKey, threadsPerEu},
        {maxRenderEngines, engines[render]},
        {maxComputeEngines, engines[compute]},
        {l3BankKiB, isPonteVecchio()                ? 4096
                    : version >= 2000 && discrete() ? 768
                                                    : 512},
        {localMemoryKiBPerDualSubslice, 128},
    };
    std::string table;
    for (const auto &[key, value] : entries)
        table += bytesOf(std::array<std::uint32_t, 3>{key, 1, value});
    return table;
}

std::optional<Gpu> findGpu(std::uint16_t deviceId) {
    for (const Family &family : families)
        if (family.firstId <= deviceId && deviceId <= family.lastId)
            return family.gpu;
    return std::nullopt;
}

} // namespace nadir::emulator
