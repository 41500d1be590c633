#pragma once

#include <level_zero/zes_api.h>

#include <array>

namespace nadir::backend {

/// Of a PCI Express link. What is out of range is unknown, which is -1.
inline zes_pci_speed_t pciSpeedOf(int64_t generation, int64_t lanes) {
    // Of one lane in one direction, after encoding.
    constexpr std::array bytesPerSecond{2.5e9 / 10,           5e9 / 10,
                                        8e9 / 8 * 128 / 130,  16e9 / 8 * 128 / 130,
                                        32e9 / 8 * 128 / 130, 64e9 / 8 * 242 / 256};
    zes_pci_speed_t speed{
        generation >= 1 && generation <= std::ssize(bytesPerSecond) ? static_cast<int32_t>(generation) : -1,
        lanes >= 1 && lanes <= 32 ? static_cast<int32_t>(lanes) : -1, -1};
    if (speed.gen > 0 && speed.width > 0)
        speed.maxBandwidth = static_cast<int64_t>(bytesPerSecond[speed.gen - 1] * speed.width);
    return speed;
}

} // namespace nadir::backend
