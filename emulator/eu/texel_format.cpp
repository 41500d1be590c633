#include "eu/texel_format.h"

#include "eu/bits.h"

#include <algorithm>
#include <cmath>

namespace nadir::emulator::eu {
namespace {

using enum TexelFormat::Type;
using enum TexelFormat::Typed;

/// What each can do is as in Mesa's table of formats.
// clang-format off
constexpr auto texelFormats = std::to_array<TexelFormat>({
    {0x000, real, {32, 32, 32, 32}}, {0x001, sint, {32, 32, 32, 32}}, {0x002, uint, {32, 32, 32, 32}},
    {0x040, real, {32, 32, 32}, never}, {0x041, sint, {32, 32, 32}, never}, {0x042, uint, {32, 32, 32}, never},
    {0x080, unorm, {16, 16, 16, 16}}, {0x081, snorm, {16, 16, 16, 16}}, {0x082, sint, {16, 16, 16, 16}},
    {0x083, uint, {16, 16, 16, 16}}, {0x084, real, {16, 16, 16, 16}},
    {0x085, real, {32, 32}}, {0x086, sint, {32, 32}}, {0x087, uint, {32, 32}},
    {0x0c0, unorm, {8, 8, 8, 8}, readFromXeHpg, true}, {0x0c1, srgb, {8, 8, 8, 8}, never, true},
    {0x0c2, unorm, {10, 10, 10, 2}, readFromXeHpg}, {0x0c4, uint, {10, 10, 10, 2}, readFromXeHpg},
    {0x0c7, unorm, {8, 8, 8, 8}}, {0x0c8, srgb, {8, 8, 8, 8}, never}, {0x0c9, snorm, {8, 8, 8, 8}},
    {0x0ca, sint, {8, 8, 8, 8}}, {0x0cb, uint, {8, 8, 8, 8}},
    {0x0cc, unorm, {16, 16}}, {0x0cd, snorm, {16, 16}}, {0x0ce, sint, {16, 16}}, {0x0cf, uint, {16, 16}},
    {0x0d0, real, {16, 16}}, {0x0d3, real, {11, 11, 10}, readFromXeHpg},
    {0x0d6, sint, {32}}, {0x0d7, uint, {32}}, {0x0d8, real, {32}},
    {0x100, unorm, {5, 6, 5}, writeOnly, true}, {0x102, unorm, {5, 5, 5, 1}, writeOnly, true},
    {0x104, unorm, {4, 4, 4, 4}, writeOnly, true},
    {0x106, unorm, {8, 8}}, {0x107, snorm, {8, 8}}, {0x108, sint, {8, 8}}, {0x109, uint, {8, 8}},
    {0x10a, unorm, {16}}, {0x10b, snorm, {16}}, {0x10c, sint, {16}}, {0x10d, uint, {16}}, {0x10e, real, {16}},
    {0x140, unorm, {8}}, {0x141, snorm, {8}}, {0x142, sint, {8}}, {0x143, uint, {8}},
    {0x182, unorm, {8, 8, 8}, never, false, "YUYV"}, {0x183, unorm, {8, 8, 8}, never, false, "VYUY"},
    {0x18f, unorm, {8, 8, 8}, never, false, "YVYU"}, {0x190, unorm, {8, 8, 8}, never, false, "UYVY"},
    {0x1a5, unorm, {8, 8, 8}, never, false, "UV"}, {0x1a6, unorm, {16, 16, 16}, never, false, "UV"},
});
// clang-format on

/// The floats of 11 and 10 bits are halves without a sign, and with a shorter fraction.
unsigned bitsBelowHalf(unsigned bits) {
    return bits == 16 ? 0 : 15 - bits;
}

std::uint32_t decodeChannel(TexelFormat::Type type, unsigned bits, std::uint32_t raw) {
    const auto asWord = [](double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); };
    const double fraction = static_cast<double>(raw) / lowBits(bits);
    switch (type) {
    case uint:
        return raw;
    case sint:
        return signExtend(raw, bits);
    case unorm:
        return asWord(fraction);
    case snorm:
        return asWord(std::max(static_cast<double>(signExtend(raw, bits)) / lowBits(bits - 1), -1.0));
    case srgb:
        return asWord(fraction <= 0.04045 ? fraction / 12.92 : std::pow((fraction + 0.055) / 1.055, 2.4));
    default:
        return bits == 32
                   ? raw
                   : asWord(std::bit_cast<_Float16>(static_cast<std::uint16_t>(raw << bitsBelowHalf(bits))));
    }
}

std::uint32_t encodeChannel(TexelFormat::Type type, unsigned bits, std::uint32_t word) {
    const auto value = std::bit_cast<float>(word);
    const auto scaled = [&](double least, std::uint32_t steps) {
        return std::isnan(value) ? 0 : std::lround(std::clamp<double>(value, least, 1) * steps);
    };
    const std::int64_t mostSigned = lowBits(bits - 1);
    switch (type) {
    case uint:
        return std::min(word, lowBits(bits));
    case sint:
        return std::clamp(signExtend(word, 32), -mostSigned - 1, mostSigned);
    case snorm:
        return scaled(-1, mostSigned);
    case real:
        if (bits == 32)
            return word;
        return bits < 16 && value < 0
                   ? 0
                   : std::bit_cast<std::uint16_t>(static_cast<_Float16>(value)) >> bitsBelowHalf(bits);
    default:
        return scaled(0, lowBits(bits));
    }
}

} // namespace

const TexelFormat &TexelFormat::of(std::uint32_t code) {
    const auto *found = std::ranges::find(texelFormats, code, &TexelFormat::code);
    if (found == texelFormats.end())
        refuse("the surface format {:#x} is not emulated", code);
    return *found;
}

std::uint32_t TexelFormat::one() const {
    return isInteger() ? 1 : std::bit_cast<std::uint32_t>(1.0F);
}

unsigned TexelFormat::shiftOf(unsigned channel) const {
    const unsigned position = startsWithBlue && channel < 3 ? 2 - channel : channel;
    unsigned shift = 0;
    // Red and blue are of one size wherever they change places.
    for (unsigned lower = 0; lower < position; ++lower)
        shift += bits[lower];
    return shift;
}

Color TexelFormat::completed(Color color) const {
    for (unsigned channel = 0; channel < 4; ++channel)
        if (bits[channel] == 0)
            color[channel] = channel == 3 ? one() : 0;
    return color;
}

Color TexelFormat::decode(Bits texel) const {
    Color color{};
    for (unsigned channel = 0; channel < 4 && bits[channel] != 0; ++channel)
        color[channel] =
            decodeChannel(type == srgb && channel == 3 ? unorm : type, bits[channel],
                          static_cast<std::uint32_t>(texel >> shiftOf(channel)) & lowBits(bits[channel]));
    return completed(color);
}

void TexelFormat::encode(Bits &texel, unsigned channel, std::uint32_t value) const {
    if (bits[channel] == 0)
        return;
    const Bits mask = lowBits(bits[channel]);
    texel &= ~(mask << shiftOf(channel));
    texel |= (encodeChannel(type, bits[channel], value) & mask) << shiftOf(channel);
}

} // namespace nadir::emulator::eu
