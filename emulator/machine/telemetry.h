// The regions of Platform Monitoring Technology. The kernel only passes their bytes on; a guid names the
// layout.
#pragma once

#include <cstdint>
#include <string>

namespace nadir::emulator {

class Card;

namespace guid {
inline constexpr std::uint32_t battlemagePower = 0x1e2f8201;
inline constexpr std::uint32_t battlemageManagement = 0x5e2f8211;
inline constexpr std::uint32_t ponteVecchioCard = 0x41fe79a5;
inline constexpr std::uint32_t ponteVecchioTile = 0xb15a0ede;
} // namespace guid

/// The region of a built-in machine when it starts.
std::string initialTelemetry(std::uint32_t guid);

/// Adds to each counter of the region what `tile` of the card has counted since the driver was bound.
void advanceTelemetry(std::string &region, std::uint32_t guid, Card &card, unsigned tile);

} // namespace nadir::emulator
