#include "devices/intel/linux/pci.h"

#include "common/sysman/pci_speed.h"
#include "devices/intel/linux/reading.h"
#include "devices/intel/sysman/linux/telemetry.h"
#include "os_interface/clock.h"
#include "os_interface/files.h"
#include "os_interface/linux/sysfs.h"

#include <array>
#include <bit>

namespace nadir::intel {
namespace {

/// From "16.0 GT/s PCIe" and "8". An integrated GPU says "Unknown", and 0 or 255.
zes_pci_speed_t parseSpeed(std::string_view transfers, std::string_view lanes) {
    constexpr std::array<std::string_view, 6> generations{"2.5 ", "5", "8", "16", "32", "64"};
    const auto *found =
        std::ranges::find_if(generations, [&](std::string_view rate) { return transfers.starts_with(rate); });
    return backend::pciSpeedOf(found - generations.begin() + 1, parseNumber<int32_t>(lanes).value_or(0));
}

zes_pci_speed_t readMaxSpeed(const fs::path &root) {
    return parseSpeed(os::probeText(root / "max_link_speed"), os::probeText(root / "max_link_width"));
}

class Link final : public backend::PciLink {
public:
    Link(Card &card, Telemetry &telemetry)
        : card_(card),
          root_(findCardRoot(card)),
          transfers_(root_ / "current_link_speed"),
          lanes_(root_ / "current_link_width") {
        const auto [domain, bus, device, function] = os::parsePciAddress(card.slot());
        if (auto *region =
                telemetry.find(0, [](const TelemetryLayout &layout) { return !layout.pciPackets.empty(); })) {
            const TelemetryLayout &layout = region->layout();
            traffic_.emplace(card, *region,
                             std::vector{&layout.pciPackets, &layout.pciReceivedBytes, &layout.pciSentBytes});
        }
        properties_ = {.address = {domain, bus, device, function},
                       .maxSpeed = readMaxSpeed(root_),
                       .haveBandwidthCounters = traffic_.has_value(),
                       .havePacketCounters = traffic_.has_value()};
    }

    zes_pci_properties_t properties() const override { return properties_; }

    zes_pci_state_t state() override {
        return {.status = ZES_PCI_LINK_STATUS_UNKNOWN, .speed = currentSpeed()};
    }

    std::vector<zes_pci_bar_properties_1_2_t> bars() override {
        // A line for each of the six BARs, then for the ROM: first address, last address, flags.
        constexpr uint32_t rom = 6;
        constexpr uint64_t prefetchable = 0x2000;
        const fs::path folder = card_.folders().device;
        const std::string table = os::readFile(folder / "resource");
        const auto lines = split(table, "\n");
        std::vector<zes_pci_bar_properties_1_2_t> bars;
        for (uint32_t index = 0; index <= rom && index < lines.size(); ++index) {
            std::vector<uint64_t> numbers;
            for (const std::string_view word : split(lines[index], " "))
                if (const auto number = parseHex<uint64_t>(word))
                    numbers.push_back(*number);
            if (numbers.size() != 3)
                fail(ZE_RESULT_ERROR_UNKNOWN, "{} is no description of a BAR", quote(lines[index]));
            if (numbers[1] == 0)
                continue;
            const uint64_t size = numbers[1] - numbers[0] + 1;
            // Bit n says that it can have 2^n MiB. Reading that wakes the card.
            const uint64_t sizes =
                parseHex<uint64_t>(os::probeText(folder / text("resource{}_resize", index))).value_or(0);
            const auto ordinary =
                (numbers[2] & prefetchable) != 0 ? ZES_PCI_BAR_TYPE_MEM : ZES_PCI_BAR_TYPE_MMIO;
            bars.push_back({.type = index == rom ? ZES_PCI_BAR_TYPE_ROM : ordinary,
                            .index = index,
                            .base = numbers[0],
                            .size = size,
                            .resizableBarSupported = sizes != 0,
                            .resizableBarEnabled = sizes != 0 && size >> 20 == std::bit_floor(sizes)});
        }
        return bars;
    }

    bool isDowngraded() override {
        const fs::path file = card_.folders().device / "auto_link_downgrade_status";
        if (!os::exists(file))
            return false;
        if (card_.isAsleep())
            failAsleep(card_);
        return os::readNumber(file) != 0;
    }

    zes_pci_stats_t statistics() override {
        if (!traffic_)
            backend::failLacking("counters of PCI traffic");
        const std::vector<uint64_t> totals = traffic_->read();
        return {os::microsecondsNow(), 0, totals[0], totals[1], totals[2], currentSpeed()};
    }

private:
    zes_pci_speed_t currentSpeed() {
        return card_.isAsleep() ? zes_pci_speed_t{-1, -1, -1}
                                : parseSpeed(transfers_.readText(), lanes_.readText());
    }

    Card &card_;
    fs::path root_;
    os::Attribute transfers_;
    os::Attribute lanes_;
    zes_pci_properties_t properties_{};
    std::optional<TelemetryTotals> traffic_;
};

} // namespace

fs::path findCardRoot(const Card &card) {
    const fs::path device = card.folders().device;
    const fs::path upstream = device.parent_path().parent_path();
    // Above the card's switch there is a port of the machine. A virtual machine gets the GPU without the
    // switch.
    const bool hasSwitch = card.hardware().isDiscrete() && os::probeHex(upstream / "vendor") == 0x8086 &&
                           os::exists(upstream.parent_path() / "vendor");
    return hasSwitch ? upstream : device;
}

ze_pci_ext_properties_t describePciLink(const Card &card) {
    const auto [domain, bus, device, function] = os::parsePciAddress(card.slot());
    const auto [generation, width, bandwidth] = readMaxSpeed(findCardRoot(card));
    return {.address = {domain, bus, device, function}, .maxSpeed = {generation, width, bandwidth}};
}

std::unique_ptr<backend::PciLink> makePciLink(Card &card, Telemetry &telemetry) {
    return std::make_unique<Link>(card, telemetry);
}

} // namespace nadir::intel
