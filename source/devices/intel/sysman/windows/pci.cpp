#include "common/sysman/pci_speed.h"
#include "devices/intel/sysman/windows/domains.h"

namespace nadir::intel {
namespace {

class KmdPciLink final : public backend::PciLink {
public:
    // A card's GPU sits behind a bridge of its own, so the link to the host is that of the root port.
    explicit KmdPciLink(Card &card)
        : card_(card),
          port_(card.hardware().isDiscrete() ? 2 : 0),
          most_(readSpeed(kmd::pci::mostGeneration, kmd::pci::mostLanes)) {}

    zes_pci_properties_t properties() const override {
        const auto [domain, bus, device, function] = card_.address();
        return {.address = {domain, bus, device, function}, .maxSpeed = most_};
    }

    zes_pci_state_t state() override {
        return {.status = ZES_PCI_LINK_STATUS_UNKNOWN,
                .speed = readSpeed(kmd::pci::generation, kmd::pci::lanes)};
    }

    std::vector<zes_pci_bar_properties_1_2_t> bars() override { backend::failLacking("list of its BARs"); }
    bool isDowngraded() override { backend::failLacking("way to learn whether its link is downgraded"); }
    zes_pci_stats_t statistics() override { backend::failLacking("counters of PCI traffic"); }

private:
    zes_pci_speed_t readSpeed(const kmd::Item &generation, const kmd::Item &lanes) {
        if (card_.kmdIfAny() == nullptr)
            return backend::pciSpeedOf(-1, -1);
        const kmd::Replies replies = card_.kmd().ask({generation.get(port_), lanes.get(port_)});
        return backend::pciSpeedOf(replies[0].valueOr(-1), replies[1].valueOr(-1));
    }

    Card &card_;
    const uint32_t port_;
    const zes_pci_speed_t most_;
};

} // namespace

std::unique_ptr<backend::PciLink> makePciLink(Card &card) {
    return std::make_unique<KmdPciLink>(card);
}

} // namespace nadir::intel
