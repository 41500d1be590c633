// The surface formats of images, and the conversion of their channels.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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

    /// Of a pixel in the first plane.
    unsigned bytes() const {
        return (yuv.empty() ? bits[0] + bits[1] + bits[2] + bits[3] : isPlanar() ? bits[0] : 2 * bits[0]) / 8;
    }
    bool isPlanar() const { return yuv.size() == 2; }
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
    /// The samples that two pixels have together, in their order: in the only plane, or in the second. V is
    /// read as red, Y as green and U as blue.
    std::string_view yuv{};

private:
    unsigned shiftOf(unsigned channel) const;
};

} // namespace nadir::emulator::eu
