// What the kernel would learn from a GPU's fuses and firmware, and no sysfs file says.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::emulator {

/// Both kernel drivers number the classes this way.
enum EngineClass : std::uint8_t { render, copy, video, videoEnhance, compute };
inline constexpr std::array<std::string_view, 5> engineClassNames{"rcs", "bcs", "vcs", "vecs", "ccs"};

/// As the hardware configuration table numbers them.
enum class MemoryType : std::uint8_t { lpddr4, lpddr5, hbm2, hbm2e, gddr6 };

inline constexpr std::uint32_t timestampHz = 19'200'000;

/// Counts and sizes are for one tile.
struct Gpu {
    /// 1255 is graphics IP 12.55.
    unsigned version = 1200;
    /// Not 0 if the media engines are in a GT of their own.
    unsigned mediaVersion = 0;
    unsigned subslices = 6;
    unsigned eusPerSubslice = 16;
    unsigned threadsPerEu = 7;
    unsigned l3Banks = 8;
    std::array<unsigned, 5> engines{1, 1, 2, 1, 0};
    /// 0 for an integrated GPU.
    std::uint64_t vramMiB = 0;
    MemoryType memoryType = MemoryType::lpddr5;
    unsigned memoryChannels = 8;
    unsigned pcieGeneration = 4;
    unsigned pcieLanes = 16;
    unsigned tiles = 1;

    bool discrete() const { return vramMiB != 0; }
    bool isPonteVecchio() const { return version == 1260; }
    bool hasSimd16Eus() const { return isPonteVecchio() || version >= 2000; }
    bool hasPageFaults() const { return hasSimd16Eus(); }
    /// Wa_18013179988: the OA unit's clock runs this much faster than the engines'.
    unsigned oaClockMultiple() const {
        return version >= 1255 && version < 2000 && !isPonteVecchio() ? 2 : 1;
    }
    unsigned addressBits() const { return isPonteVecchio() ? 57 : 48; }
    std::uint32_t vramPageSize() const {
        return discrete() && version >= 1255 && version < 2000 ? 65536 : 4096;
    }
    /// The firmware's table of keys and values. Empty before Xe-HPG.
    std::string hardwareConfiguration() const;
};

std::optional<Gpu> findGpu(std::uint16_t deviceId);

} // namespace nadir::emulator
