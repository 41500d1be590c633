#include "reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace reference {
namespace {

using Wide = unsigned __int128;

std::array<ze_image_format_swizzle_t, 4> swizzlesOf(const Format &format) {
    return {format.given.x, format.given.y, format.given.z, format.given.w};
}

/// The floats of 16, 11 and 10 bits all have 5 bits of exponent.
int fractionBitsOf(uint32_t bits) {
    return bits == 32 ? 23 : bits == 16 ? 10 : static_cast<int>(bits) - 5;
}

double decodeFloat(uint64_t raw, uint32_t bits) {
    const int fractionBits = fractionBitsOf(bits), bias = bits == 32 ? 127 : 15;
    const auto fraction = static_cast<double>(raw & ((1U << fractionBits) - 1));
    const auto exponent = static_cast<int>(raw >> fractionBits & (2 * bias + 1));
    const double magnitude = exponent == 0
                                 ? std::ldexp(fraction, 1 - bias - fractionBits)
                                 : std::ldexp(1 + std::ldexp(fraction, -fractionBits), exponent - bias);
    return bits >= 16 && raw >> (bits - 1) != 0 ? -magnitude : magnitude;
}

double decode(const Format &format, size_t channel, uint64_t raw) {
    const uint32_t bits = format.bits[channel];
    const double range = std::ldexp(1, static_cast<int>(bits)), number = static_cast<double>(raw);
    const double withSign = number >= range / 2 ? number - range : number;
    switch (format.given.type) {
    case ZE_IMAGE_FORMAT_TYPE_UINT:
        return number;
    case ZE_IMAGE_FORMAT_TYPE_SINT:
        return withSign;
    case ZE_IMAGE_FORMAT_TYPE_SNORM:
        return std::max(-1.0, withSign / (range / 2 - 1));
    case ZE_IMAGE_FORMAT_TYPE_FLOAT:
        return decodeFloat(raw, bits);
    default:
        const double value = number / (range - 1);
        if (!format.isSrgb || channel == 3)
            return value;
        return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    }
}

Texel swizzled(const Format &format, Texel stored) {
    for (size_t channel = 0; channel < 4; ++channel)
        if (format.bits[channel] == 0)
            stored[channel] = channel == 3 ? 1 : 0;
    Texel texel{};
    std::ranges::transform(swizzlesOf(format), texel.begin(), [&](ze_image_format_swizzle_t swizzle) {
        return swizzle < 4 ? stored[swizzle] : swizzle == ZE_IMAGE_FORMAT_SWIZZLE_1 ? 1.0 : 0.0;
    });
    return texel;
}

int32_t address(ze_sampler_address_mode_t mode, int32_t index, int32_t size) {
    const auto wrapped = [&](int32_t period) { return (index % period + period) % period; };
    switch (mode) {
    case ZE_SAMPLER_ADDRESS_MODE_REPEAT:
        return wrapped(size);
    case ZE_SAMPLER_ADDRESS_MODE_MIRROR:
        return std::min(wrapped(2 * size), 2 * size - 1 - wrapped(2 * size));
    case ZE_SAMPLER_ADDRESS_MODE_CLAMP:
        return std::clamp(index, 0, size - 1);
    default:
        return index;
    }
}

} // namespace

const char *Format::suffix() const {
    return given.type == ZE_IMAGE_FORMAT_TYPE_UINT   ? "ui"
           : given.type == ZE_IMAGE_FORMAT_TYPE_SINT ? "i"
                                                     : "f";
}

std::string Format::name() const {
    std::string name = std::array{"UINT", "SINT", "UNORM", "SNORM", "FLOAT"}[given.type];
    for (const uint32_t count : bits)
        name += count != 0 ? " " + std::to_string(count) : "";
    name += isSrgb ? " sRGB " : " ";
    for (const auto swizzle : swizzlesOf(*this))
        name += "RGBA01"[swizzle];
    return name;
}

std::vector<Format> allFormats() {
    std::vector<Format> formats;
    const auto add = [&](ze_image_format_layout_t layout, ze_image_format_type_t type,
                         std::array<uint32_t, 4> bits, std::array<uint32_t, 4> shifts) {
        formats.push_back({{layout, type, ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                            ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
                           bits,
                           shifts});
    };
    const std::pair<uint32_t, std::array<ze_image_format_layout_t, 4>> regular[] = {
        {8,
         {ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_LAYOUT_8_8_8,
          ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8}},
        {16,
         {ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_LAYOUT_16_16_16,
          ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16}},
        {32,
         {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_LAYOUT_32_32, ZE_IMAGE_FORMAT_LAYOUT_32_32_32,
          ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32}}};
    for (const auto type : {ZE_IMAGE_FORMAT_TYPE_UINT, ZE_IMAGE_FORMAT_TYPE_SINT, ZE_IMAGE_FORMAT_TYPE_UNORM,
                            ZE_IMAGE_FORMAT_TYPE_SNORM, ZE_IMAGE_FORMAT_TYPE_FLOAT}) {
        for (const auto &[width, layouts] : regular) {
            std::array<uint32_t, 4> bits{};
            for (size_t last = 0; last < 4 && (width > 8 || type != ZE_IMAGE_FORMAT_TYPE_FLOAT); ++last) {
                bits[last] = width;
                add(layouts[last], type, bits, {0, width, 2 * width, 3 * width});
            }
        }
        if (type != ZE_IMAGE_FORMAT_TYPE_FLOAT)
            add(ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2, type, {10, 10, 10, 2}, {0, 10, 20, 30});
    }
    add(ZE_IMAGE_FORMAT_LAYOUT_11_11_10, ZE_IMAGE_FORMAT_TYPE_FLOAT, {11, 11, 10}, {0, 11, 22});
    add(ZE_IMAGE_FORMAT_LAYOUT_5_6_5, ZE_IMAGE_FORMAT_TYPE_UNORM, {5, 6, 5}, {11, 5, 0});
    add(ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1, ZE_IMAGE_FORMAT_TYPE_UNORM, {5, 5, 5, 1}, {10, 5, 0, 15});
    add(ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4, ZE_IMAGE_FORMAT_TYPE_UNORM, {4, 4, 4, 4}, {8, 4, 0, 12});
    add(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM, {8, 8, 8, 8}, {0, 8, 16, 24});
    formats.back().isSrgb = true;
    return formats;
}

Image::Image(ze_image_type_t type, std::array<uint32_t, 3> size, const Format &format)
    : type(type), size(size), format(format), bytes(format.bytes() * size[0] * size[1] * size[2]) {}

size_t Image::dimensions() const {
    return type == ZE_IMAGE_TYPE_3D ? 3 : type == ZE_IMAGE_TYPE_2D || type == ZE_IMAGE_TYPE_2DARRAY ? 2 : 1;
}

void Image::randomize(std::mt19937 &random) {
    for (size_t at = 0; at < bytes.size(); at += format.bytes()) {
        Wide texel = 0;
        for (size_t channel = 0; channel < 4 && format.bits[channel] != 0; ++channel) {
            const uint32_t bits = format.bits[channel];
            uint64_t raw = random() >> (32 - bits);
            if (format.given.type == ZE_IMAGE_FORMAT_TYPE_FLOAT) {
                // From 1/8 to below 2.
                const uint64_t bias = bits == 32 ? 127 : 15, exponents = (2 * bias + 1)
                                                                         << fractionBitsOf(bits);
                raw = (raw & ~exponents) | (bias - random() % 4) << fractionBitsOf(bits);
            }
            texel |= Wide{raw} << format.shifts[channel];
        }
        std::memcpy(&bytes[at], &texel, format.bytes());
    }
}

Texel Image::read(Point at) const {
    Wide texel = 0;
    if (static_cast<uint32_t>(at[0]) < size[0] && static_cast<uint32_t>(at[1]) < size[1] &&
        static_cast<uint32_t>(at[2]) < size[2])
        std::memcpy(&texel, &bytes[((at[2] * size_t{size[1]} + at[1]) * size[0] + at[0]) * format.bytes()],
                    format.bytes());
    Texel stored{};
    for (size_t channel = 0; channel < 4 && format.bits[channel] != 0; ++channel)
        stored[channel] = decode(format, channel,
                                 static_cast<uint64_t>(texel >> format.shifts[channel]) &
                                     ((uint64_t{1} << format.bits[channel]) - 1));
    return swizzled(format, stored);
}

Texel Image::sample(const ze_sampler_desc_t &sampler, std::array<float, 4> at) const {
    const bool isLinear = sampler.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR;
    Texel sum{};
    for (uint32_t corner = 0; corner < (isLinear ? 1U << dimensions() : 1); ++corner) {
        Point point{};
        double weight = 1;
        for (size_t d = 0; d < dimensions(); ++d) {
            const double position =
                double{at[d]} * (sampler.isNormalized != 0 ? size[d] : 1) - (isLinear ? 0.5 : 0);
            const double first = std::floor(position);
            const bool isUpper = (corner >> d & 1) != 0;
            point[d] = address(sampler.addressMode, static_cast<int32_t>(first) + (isUpper ? 1 : 0),
                               static_cast<int32_t>(size[d]));
            weight *= !isLinear ? 1 : isUpper ? position - first : 1 - (position - first);
        }
        if (const size_t d = dimensions(); isArray())
            point[d] =
                std::clamp(static_cast<int32_t>(std::rint(at[d])), 0, static_cast<int32_t>(size[d]) - 1);
        const Texel texel = read(point);
        for (size_t component = 0; component < 4; ++component)
            sum[component] += weight * texel[component];
    }
    return sum;
}

Texel Image::afterWriting(const Texel &value) const {
    const auto swizzles = swizzlesOf(format);
    Texel stored{};
    for (size_t component = 0; component < 4; ++component) {
        const size_t channel = swizzles[component];
        const double range = std::ldexp(1, static_cast<int>(format.bits[channel]));
        const std::array<std::pair<double, double>, 5> limits{
            {{0, range - 1},
             {-range / 2, range / 2 - 1},
             {0, 1},
             {-1, 1},
             {format.bits[channel] < 16 ? 0 : -HUGE_VAL, HUGE_VAL}}};
        const auto [least, most] = limits[format.given.type];
        stored[channel] = std::max(least, std::min(value[component], most));
    }
    return swizzled(format, stored);
}

double Image::stepOf(size_t component, double value) const {
    const size_t channel = swizzlesOf(format)[component];
    if (format.isInteger() || channel >= 4 || format.bits[channel] == 0)
        return 0;
    const auto bits = static_cast<int>(format.bits[channel]);
    if (format.given.type == ZE_IMAGE_FORMAT_TYPE_FLOAT)
        return std::ldexp(std::max(std::abs(value), 0x1p-14), -fractionBitsOf(bits));
    // sRGB's curve is at its steepest at 1.
    return (format.isSrgb && channel < 3 ? 2.3 : 1) /
           (std::ldexp(1, format.given.type == ZE_IMAGE_FORMAT_TYPE_SNORM ? bits - 1 : bits) - 1);
}

} // namespace reference
