// A card's PMT telemetry. Only root may read it.
#pragma once

#include "common/sysman/rising_counter.h"
#include "devices/intel/linux/card.h"
#include "devices/intel/sysman/telemetry_layouts.h"

#include <list>

namespace nadir::intel {

/// One region's bytes at one moment.
class TelemetrySample {
public:
    explicit TelemetrySample(std::string bytes) : bytes_(std::move(bytes)) {}

    /// A little-endian number. Throws an Error if the region ends before it.
    uint32_t at(size_t offset, size_t size = sizeof(uint32_t)) const;

private:
    std::string bytes_;
};

class TelemetryRegion {
public:
    TelemetryRegion(const fs::path &file, TelemetryLayout layout, uint32_t tile)
        : file_(file), layout_(std::move(layout)), tile_(tile) {}

    const TelemetryLayout &layout() const { return layout_; }
    uint32_t tile() const { return tile_; }

    /// The first `size` bytes, by one system call. The kernel reads each word from the card.
    TelemetrySample read(size_t size);

private:
    os::Attribute file_;
    TelemetryLayout layout_;
    uint32_t tile_;
};

/// Some of a region's sums, which never fall. While the card sleeps they stand still.
class TelemetryTotals {
public:
    TelemetryTotals(Card &card, TelemetryRegion &region, std::vector<const TelemetrySum *> sums);

    /// In the order of the sums.
    std::vector<uint64_t> read();

private:
    Card &card_;
    TelemetryRegion &region_;
    std::vector<const TelemetrySum *> sums_;
    size_t size_ = 0;
    std::mutex mutex_;
    std::vector<backend::RisingCounter> counters_;
    std::vector<uint64_t> totals_;
};

/// The regions whose layouts are known.
class Telemetry {
public:
    explicit Telemetry(const Card &card);

    /// The tile's first region whose layout `has` what is wanted, or null.
    template <class Has>
    TelemetryRegion *find(uint32_t tile, Has has) {
        for (TelemetryRegion &region : regions_)
            if (region.tile() == tile && has(region.layout()))
                return &region;
        return nullptr;
    }

private:
    std::list<TelemetryRegion> regions_;
};

} // namespace nadir::intel
