#include "common/sysman/system_memory.h"
#include "devices/intel/sysman/linux/domains.h"
#include "devices/intel/sysman/linux/telemetry.h"
#include "os_interface/clock.h"

namespace nadir::intel {
namespace {

class LocalMemory final : public backend::MemorySensor {
public:
    LocalMemory(Card &card, Telemetry &telemetry, uint32_t tile)
        : card_(card),
          tile_(tile),
          bytes_(card.hardware().tiles[tile].memoryBytes),
          usedBytes_(queryUsedBytes()),
          peakSource_(telemetry.find(
              tile, [](const TelemetryLayout &layout) { return layout.peakBandwidth.has_value(); })) {
        if (auto *region = telemetry.find(
                tile, [](const TelemetryLayout &layout) { return !layout.memoryReadBytes.empty(); }))
            traffic_.emplace(
                card, *region,
                std::vector{&region->layout().memoryReadBytes, &region->layout().memoryWrittenBytes});
        // The card's own word, which bandwidth() fetches, counts for more than the table's.
        if (peakSource_ == nullptr)
            peakBytesPerSecond_ = card.hardware().tiles[tile].memoryBus.bytesPerSecond();
    }

    zes_mem_properties_t properties() const override {
        const Hardware &hardware = card_.hardware();
        return hardware.onTile(
            tile_, zes_mem_properties_t{.type = hardware.product.memory.value_or(ZES_MEM_TYPE_DDR),
                                        .location = ZES_MEM_LOC_DEVICE,
                                        .physicalSize = bytes_,
                                        .busWidth = -1,
                                        .numChannels = -1});
    }

    zes_mem_state_t state() override {
        const uint64_t used = card_.isAsleep() ? usedBytes_.load() : usedBytes_ = queryUsedBytes();
        // The kernel driver always has some in use itself.
        if (used == 0)
            fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
                 "this kernel tells how much GPU memory is free only with CAP_PERFMON");
        return {.health = ZES_MEM_HEALTH_UNKNOWN, .free = bytes_ - std::min(used, bytes_), .size = bytes_};
    }

    zes_mem_bandwidth_t bandwidth() override {
        if (!traffic_)
            return MemorySensor::bandwidth();
        const std::vector<uint64_t> totals = traffic_->read();
        const uint64_t timestamp = os::microsecondsNow();
        if (peakBytesPerSecond_ == 0 && peakSource_ != nullptr && !card_.isAsleep()) {
            const size_t offset = peakSource_->layout().peakBandwidth.value_or(0);
            peakBytesPerSecond_ = peakSource_->read(offset + 2).at(offset, 2) * uint64_t{100'000'000 / 8};
        }
        return {totals[0], totals[1], peakBytesPerSecond_, timestamp};
    }

private:
    uint64_t queryUsedBytes() {
        return card_.ask([&](const os::DrmFile &node) { return card_.kernel().queryUsedBytes(node); })
            .at(tile_);
    }

    Card &card_;
    uint32_t tile_;
    uint64_t bytes_;
    std::atomic<uint64_t> usedBytes_;
    TelemetryRegion *peakSource_;
    std::atomic<uint64_t> peakBytesPerSecond_{0};
    std::optional<TelemetryTotals> traffic_;
};

} // namespace

Sensors<backend::MemorySensor> findMemory(Card &card, Telemetry &telemetry) {
    Sensors<backend::MemorySensor> modules;
    if (!card.hardware().isDiscrete())
        modules.push_back(std::make_unique<backend::SystemMemory>());
    for (uint32_t tile = 0; tile < card.hardware().tiles.size(); ++tile)
        if (card.hardware().tiles[tile].memoryBytes != 0)
            modules.push_back(std::make_unique<LocalMemory>(card, telemetry, tile));
    return modules;
}

} // namespace nadir::intel
