#pragma once

#include "devices/intel/linux/card.h"

namespace nadir::intel {

/// The files of one quantity, such as "hwmon4/temp2_*".
struct HwmonChannel {
    fs::path folder;
    std::string kind;
    uint32_t number;
    /// Empty where the driver gives none.
    std::string label;

    fs::path file(std::string_view suffix) const { return folder / text("{}{}_{}", kind, number, suffix); }
};

/// The channels of one kind ("temp", "energy") that speak of the whole card, in the order of their numbers.
std::vector<HwmonChannel> findHwmonChannels(const Card &card, const std::string &kind);
/// The counter of one tile's energy, which only Intel's own i915 has. Empty if there is none.
fs::path findTileEnergy(const Card &card, uint32_t tile);

} // namespace nadir::intel
