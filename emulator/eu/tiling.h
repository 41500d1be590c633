// Where the bytes of an image lie in memory.
#pragma once

#include "eu/walker.h"

#include <string_view>

namespace nadir::emulator::eu {

class Tiling {
public:
    Tiling() = default;
    /// `mode` is the Tile Mode of RENDER_SURFACE_STATE. `sliceRows` is its QPitch.
    Tiling(Generation generation, std::uint32_t mode, bool isVolume, std::uint32_t texelBytes,
           std::uint32_t pitch, std::uint32_t sliceRows);

    /// `x` counts bytes.
    std::uint64_t offsetOf(std::uint64_t x, std::uint64_t y, std::uint64_t slice) const;

private:
    /// The coordinate that each bit of an offset within a tile comes from, highest first. Empty if linear.
    std::string_view pattern_;
    std::uint64_t pitch_ = 0, sliceRows_ = 0;
};

} // namespace nadir::emulator::eu
