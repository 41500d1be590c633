#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDevicePciGetProperties(Device &device, zes_pci_properties_t &properties) {
    fillOutput(properties, device.pciLink().properties());
    fillExtension<zes_pci_link_speed_downgrade_ext_properties_t>(
        properties.pNext, ZES_STRUCTURE_TYPE_PCI_LINK_SPEED_DOWNGRADE_EXT_PROPERTIES,
        {.maxPciGenSupported = properties.maxSpeed.gen});
}

void zesDevicePciGetState(Device &device, zes_pci_state_t &state) {
    fillOutput(state, device.pciLink().state());
    if (auto *more = findInChain<zes_pci_link_speed_downgrade_ext_state_t>(
            const_cast<void *>(state.pNext), ZES_STRUCTURE_TYPE_PCI_LINK_SPEED_DOWNGRADE_EXT_STATE))
        more->pciLinkSpeedDowngradeStatus = device.pciLink().isDowngraded();
}

void zesDevicePciGetBars(Device &device, uint32_t &count, zes_pci_bar_properties_t *bars) {
    enumerate(count, bars, device.pciLink().bars(), [](zes_pci_bar_properties_t &slot, const auto &bar) {
        fillOutput(slot, {.type = bar.type, .index = bar.index, .base = bar.base, .size = bar.size});
        fillExtension(slot.pNext, ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES_1_2, bar);
    });
}

void zesDevicePciGetStats(Device &device, zes_pci_stats_t &statistics) {
    statistics = device.pciLink().statistics();
}

} // namespace nadir::sysman
