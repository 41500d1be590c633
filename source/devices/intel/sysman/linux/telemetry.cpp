#include "devices/intel/sysman/linux/telemetry.h"

#include "devices/intel/linux/pci.h"
#include "devices/intel/linux/reading.h"
#include "os_interface/linux/sysfs.h"

#include <cstring>

namespace nadir::intel {

uint32_t TelemetrySample::at(size_t offset, size_t size) const {
    if (offset + size > bytes_.size())
        fail(ZE_RESULT_ERROR_UNKNOWN, "the GPU's telemetry ends after {} bytes, short of its layout",
             bytes_.size());
    uint32_t value = 0;
    std::memcpy(&value, &bytes_[offset], size);
    return value;
}

TelemetrySample TelemetryRegion::read(size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(file_.readBytes(bytes));
    return TelemetrySample(std::move(bytes));
}

TelemetryTotals::TelemetryTotals(Card &card, TelemetryRegion &region, std::vector<const TelemetrySum *> sums)
    : card_(card), region_(region), sums_(std::move(sums)) {
    for (const TelemetrySum *sum : sums_) {
        for (const TelemetryCounter &counter : *sum) {
            counters_.emplace_back(counter.high ? 0 : uint64_t{1} << 32);
            size_ = std::max(size_, std::max(counter.low, counter.high.value_or(0)) + sizeof(uint32_t));
        }
    }
}

std::vector<uint64_t> TelemetryTotals::read() {
    const std::lock_guard lock(mutex_);
    if (card_.isAsleep()) {
        if (totals_.empty())
            failAsleep(card_);
        return totals_;
    }
    const TelemetrySample sample = region_.read(size_);
    auto rising = counters_.begin();
    std::vector<uint64_t> totals;
    for (const TelemetrySum *sum : sums_) {
        uint64_t &total = totals.emplace_back();
        for (const TelemetryCounter &counter : *sum)
            total += counter.weight *
                     (rising++)->update(sample.at(counter.low) |
                                        (counter.high ? uint64_t{sample.at(*counter.high)} << 32 : 0));
    }
    return totals_ = totals;
}

Telemetry::Telemetry(const Card &card) {
    // Before Battlemage, telemetry is another function behind the card's own PCI switch.
    const std::string inside = findCardRoot(card) / "";
    std::map<uint32_t, fs::path> byNumber;
    for (const fs::path &link : os::listDirectory("/sys/class/intel_pmt", "telem")) {
        const fs::path folder = os::resolve(link);
        const auto number = parseNumber<uint32_t>(link.filename().native().substr(std::strlen("telem")));
        if (number && folder.native().starts_with(inside))
            byNumber[*number] = folder;
    }
    // Each tile has a region of the same layout, and they are numbered in the tiles' order.
    std::map<uint32_t, uint32_t> tilesSeen;
    for (const auto &[number, folder] : byNumber) {
        const uint32_t guid = os::probeHex(folder / "guid").value_or(0);
        if (auto layout = findTelemetryLayout(guid))
            regions_.emplace_back(folder / "telem", std::move(*layout), tilesSeen[guid]++);
    }
}

} // namespace nadir::intel
