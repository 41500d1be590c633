#include "eu/tiling.h"

#include "eu/bits.h"

#include <algorithm>

namespace nadir::emulator::eu {
namespace {

/// The layouts are those of Intel's gmmlib. Tile64's are for texels of 1, 2, 4, 8 and 16 bytes.
std::string_view patternOf(Generation generation, std::uint32_t mode, bool isVolume,
                           std::uint32_t texelBytes) {
    enum Mode : std::uint8_t { linear, tile64, tileX };
    using BySize = std::array<std::string_view, 5>;
    constexpr BySize flat{"yyyxyyxyxxyyxxxx", "yyxxyyxyxxyyxxxx", "yyxxyyxyxxyyxxxx", "yxxxyyxyxxyyxxxx",
                          "yxxxyyxyxxyyxxxx"};
    constexpr BySize volume{"zzzxyyzyzxyyxxxx", "zzzyyxzyzxyyxxxx", "zzyxyxzyzxyyxxxx", "zzyxxxzyzxyyxxxx",
                            "zzyxxxzyzxyyxxxx"};
    constexpr BySize volumeOfXe2{"zzzyyyzzxxyyxxxx", "zzzyyyzzxxyyxxxx", "zzyxyyzzxxyyxxxx",
                                 "zzyxxyzzxxyyxxxx", "zzyxxyzzxxyyxxxx"};
    if (mode == linear)
        return "";
    if (mode == tileX)
        return "yyyxxxxxxxxx";
    if (mode != tile64)
        return generation == Generation::xeLp ? "xxxyyyyyxxxx" : "yyxyxxyyxxxx";
    if (generation == Generation::xeLp || !std::has_single_bit(texelBytes))
        refuse("tile mode {} is not emulated for this GPU and texels of {} bytes", mode, texelBytes);
    const BySize &patterns = !isVolume ? flat : generation >= Generation::xe2 ? volumeOfXe2 : volume;
    return patterns[std::countr_zero(texelBytes)];
}

} // namespace

Tiling::Tiling(Generation generation, std::uint32_t mode, bool isVolume, std::uint32_t texelBytes,
               std::uint32_t pitch, std::uint32_t sliceRows)
    : pattern_(patternOf(generation, mode, isVolume, texelBytes)), pitch_(pitch), sliceRows_(sliceRows) {
    if (const std::uint32_t width = 1U << std::ranges::count(pattern_, 'x'); pitch % width != 0)
        refuse("a pitch of {} bytes is not whole tiles of {}", pitch, width);
}

std::uint64_t Tiling::offsetOf(std::uint64_t x, std::uint64_t y, std::uint64_t slice) const {
    // Layers of tiles follow each other as rows.
    std::array rest{x, y + (slice >> std::ranges::count(pattern_, 'z')) * sliceRows_, slice};
    std::uint64_t inTile = 0;
    for (std::size_t position = 0; position < pattern_.size(); ++position) {
        std::uint64_t &coordinate = rest[pattern_[pattern_.size() - 1 - position] - 'x'];
        inTile |= (coordinate & 1) << position;
        coordinate >>= 1;
    }
    const std::uint64_t tilesInRow = pitch_ >> std::ranges::count(pattern_, 'x');
    return ((rest[1] * tilesInRow + rest[0]) << pattern_.size()) | inTile;
}

} // namespace nadir::emulator::eu
