#include "devices/intel/windows/card.h"

#include <numeric>

namespace nadir::intel {

Card::Card(std::unique_ptr<os::DisplayAdapter> adapter, const os::d3dkmt::DeviceIds &ids,
           std::optional<uint32_t> escapeCode)
    : adapter_(std::move(adapter)), ids_(ids) {
    const auto address = adapter_->query<os::d3dkmt::Address>();
    address_ = {0, address.bus, address.device, address.function};
    if (escapeCode)
        kmd_ = std::make_unique<kmd::Driver>(*adapter_, *escapeCode);
}

const Hardware &Card::hardware() {
    return hardware_.get([&] {
        auto hardware = std::make_unique<Hardware>(Hardware{
            .deviceId = ids_.device, .revision = ids_.revision, .product = findProduct(ids_.device)});
        const Product &product = hardware->product;
        Tile &tile = hardware->tiles.front();
        // Windows calls a little of the system's memory an integrated GPU's own. Those are on bus 0.
        if (product.generation != nullptr ? product.memory.has_value() : address_.bus != 0)
            tile.memoryBytes = adapter_->query<os::d3dkmt::SegmentSizes>().dedicatedVideoBytes;
        tile.memoryBus = findMemoryBus(ids_.device, tile.memoryBytes);
        if (const auto node = adapter_->probe<os::d3dkmt::NodePerformance>())
            tile.maxClockMhz = static_cast<uint32_t>(node->maxHertz / std::mega::num);
        tile.subSlices.resize(findCoreCount(ids_.device));
        std::iota(tile.subSlices.begin(), tile.subSlices.end(), 0U);
        if (product.generation != nullptr && !tile.subSlices.empty()) {
            constexpr uint32_t lanesInCore = 128;
            tile.maxEusPerSubSlice = lanesInCore / product.generation->simdWidth;
            tile.eus = tile.maxEusPerSubSlice * static_cast<uint32_t>(tile.subSlices.size());
        }
        return hardware;
    });
}

const os::GpuStatistics &Card::statistics() {
    return statistics_.get([&] { return std::make_unique<os::GpuStatistics>(adapter_->luid()); });
}

kmd::Driver &Card::kmd() {
    if (!kmd_)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "{}", withoutEscapeCode);
    return *kmd_;
}

} // namespace nadir::intel
