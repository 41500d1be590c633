#pragma once

#include "backend/monitor.h"
#include "devices/intel/linux/card.h"

namespace nadir::intel {

class Telemetry;

/// The PCI device that sits in the slot. A discrete GPU is behind a switch on its own card, and the link
/// between those two always claims one lane at 2.5 GT/s.
fs::path findCardRoot(const Card &card);

ze_pci_ext_properties_t describePciLink(const Card &card);
std::unique_ptr<backend::PciLink> makePciLink(Card &card, Telemetry &telemetry);

} // namespace nadir::intel
