// The surface formats of images, and the conversion of their channels.
#pragma once

#include <array>
#include <cstdint>

namespace nadir::emulator::eu {

/// Red, green, blue and alpha as a register has them: integers for an integer format, and floats otherwise.
using Color = std::array<std::uint32_t, 4>;

struct TexelFormat {
    enum class Type : std::uint8_t { unorm, snorm, sint, uint, real, srgb };
    /// What the data port can do with it. The sampler reads all of these formats.
    enum class Typed : std::uint8_t { always, readFromXeHpg, writeOnly, never };
    using Bits = unsigned __int128;

    /// Refuses a format that is not emulated, or that the sampler lacks.
    static const TexelFormat &of(std::uint32_t code);

    unsigned bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
    bool isInteger() const { return type == Type::sint || type == Type::uint; }
    std::uint32_t one() const;

    /// `color`, with 0 or 1 for the channels that the format lacks.
    Color completed(Color color) const;
    Color decode(Bits texel) const;
    /// Rounds and saturates.
    void encode(Bits &texel, unsigned channel, std::uint32_t value) const;

    std::uint16_t code;
    Type type;
    std::array<std::uint8_t, 4> bits;
    Typed typed = Typed::always;
    bool startsWithBlue = false;

private:
    unsigned shiftOf(unsigned channel) const;
};

} // namespace nadir::emulator::eu
