// What a GPU is made of, whichever kernel driver says so.
#pragma once

#include "devices/intel/products.h"

#include <algorithm>
#include <vector>

namespace nadir::intel {

/// Numbered as both kernel drivers do.
enum class EngineClass : uint8_t { Render, Copy, Video, VideoEnhance, Compute };
inline constexpr size_t engineClasses = 5;

struct Engine {
    EngineClass kind;
    uint16_t instance;
    uint16_t gt;
    uint32_t tile;
};

/// A unit with its own clocks and power gating. A tile has one, and may have a second for media.
struct Gt {
    uint16_t id = 0;
    uint32_t tile = 0;
    bool isMedia = false;
};

/// Of a region of memory, what a process can have resident. The kernel keeps page tables, firmware and
/// displays there, and ends an address space that no longer fits beside them.
constexpr uint64_t usablePartOf(uint64_t bytes) {
    return bytes - std::min(bytes / 20, uint64_t{1} << 30);
}

struct Tile {
    /// The numbers of the sub-slices that are enabled, in order.
    std::vector<uint32_t> subSlices;
    /// 0 where the kernel does not say.
    uint32_t subSlicesPerSlice = 0;
    uint32_t eus = 0;
    uint32_t maxEusPerSubSlice = 0;
    /// 0 if it has no memory of its own.
    uint64_t memoryBytes = 0;
    MemoryBus memoryBus;
    /// Of its L3, for a GPU that can compute. 0 where that is not known.
    uint64_t cacheBytes = 0;
    /// 0 where the kernel does not say.
    uint32_t cacheBanks = 0;
    /// Xe3's metrics divide by these. 0 where the firmware does not say.
    uint32_t pixelPipes = 0, geometryPipes = 0;
    /// 0 where the kernel does not say.
    uint32_t memoryClockMhz = 0;
    uint32_t maxClockMhz = 0;

    uint64_t usableBytes() const { return usablePartOf(memoryBytes); }
};

struct Hardware {
    /// Of a GPU that can compute.
    static constexpr size_t mostTiles = 4;

    uint32_t deviceId = 0;
    uint32_t revision = 0;
    Product product;
    uint32_t timestampHz = 0;
    /// Whether the kernel driver can keep the GPU from writing to a page.
    bool hasReadOnlyPages = false;
    /// Why work is not submitted through its kernel driver. Null if it is.
    const char *kernelDriverObstacle = nullptr;
    /// How much of the system's memory the kernel driver lets the GPU have. 0 where it sets no limit.
    uint64_t systemRegionBytes = 0;
    /// Never empty.
    std::vector<Tile> tiles{1};
    std::vector<Gt> gts{1};
    std::vector<Engine> engines;

    bool isDiscrete() const { return product.memory || tiles[0].memoryBytes != 0; }

    /// Within the limits of the process, too.
    uint64_t usableSystemBytes() const;

    /// Of a GPU that can compute.
    const Generation &generation() const { return *product.generation; }
    uint32_t kernelTimestampBits() const { return product.ipVersion >= ipVersion(20, 0) ? 64 : 32; }

    using Engines = std::vector<const Engine *>;
    Engines enginesOf(EngineClass kind, uint32_t tile) const;
    /// The engines of each queue group. No group is empty.
    std::vector<Engines> queueGroups(uint32_t tile) const;

    /// Says in a Sysman structure that it is about one tile, unless that is the whole device.
    template <class Properties>
    Properties onTile(std::optional<uint32_t> tile, Properties properties) const {
        properties.onSubdevice = tile && tiles.size() > 1;
        properties.subdeviceId = tile.value_or(0);
        return properties;
    }
};

} // namespace nadir::intel
