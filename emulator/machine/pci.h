// PCI functions as sysfs shows them.
#pragma once

#include "machine/description.h"

namespace nadir::emulator {

struct PciFunction {
    /// As the PCI Express capability numbers them.
    enum class Port : std::uint8_t { endpoint = 0, root = 4, upstream = 5, downstream = 6, integrated = 9 };
    struct Bar {
        std::uint64_t start;
        std::uint64_t size;
    };

    PciAddress address;
    std::uint16_t deviceId = 0;
    std::uint32_t classCode = 0x060400;
    Port port = Port::endpoint;
    /// 0 without a link.
    unsigned generation = 1;
    unsigned lanes = 1;
    std::uint8_t revision = 0;
    /// For a bridge, the buses behind it.
    unsigned firstBus = 0;
    unsigned lastBus = 0;
    /// 64-bit BARs 0 and 2. The second is prefetchable, and resizable on a card.
    std::vector<Bar> bars;
    std::string driver;

    bool isBridge() const { return port != Port::endpoint && port != Port::integrated; }
};

Files filesOf(const PciFunction &function);

/// The bridges from the root port down to the card. An Intel card holds a switch of its own, and the link
/// that matters is the one to that switch's upstream port.
std::vector<PciFunction> bridgesAbove(const Description &card);

/// The management function and its bridge, which is the second downstream port of the card's switch.
std::array<PciFunction, 2> managementFunctions(const Description &card);

} // namespace nadir::emulator
