#include "common/images/formats.h"

#include "base/error.h"

#include <algorithm>

namespace nadir::backend {
namespace {

using Channels = std::array<uint8_t, 4>;

/// Bits by ze_image_format_type_t.
enum FormatTypes : uint8_t { Unorm = 1 << 2, Fixed = 0xf, Float = 1 << 4, Any = Fixed | Float };

struct PlainLayout {
    ze_image_format_layout_t layout;
    const char *name;
    FormatTypes types;
    Channels bits;
    /// As in Intel's driver, the 16-bit packed layouts have blue in their lowest bits.
    bool startsWithBlue = false;
};

#define LAYOUT(name) ZE_IMAGE_FORMAT_LAYOUT_##name, #name

constexpr PlainLayout plainLayouts[] = {
    {LAYOUT(8), Fixed, {8}},
    {LAYOUT(8_8), Fixed, {8, 8}},
    {LAYOUT(8_8_8), Fixed, {8, 8, 8}},
    {LAYOUT(8_8_8_8), Fixed, {8, 8, 8, 8}},
    {LAYOUT(16), Any, {16}},
    {LAYOUT(16_16), Any, {16, 16}},
    {LAYOUT(16_16_16), Any, {16, 16, 16}},
    {LAYOUT(16_16_16_16), Any, {16, 16, 16, 16}},
    {LAYOUT(32), Any, {32}},
    {LAYOUT(32_32), Any, {32, 32}},
    {LAYOUT(32_32_32), Any, {32, 32, 32}},
    {LAYOUT(32_32_32_32), Any, {32, 32, 32, 32}},
    {LAYOUT(10_10_10_2), Fixed, {10, 10, 10, 2}},
    {LAYOUT(11_11_10), Float, {11, 11, 10}},
    {LAYOUT(5_6_5), Unorm, {5, 6, 5}, true},
    {LAYOUT(5_5_5_1), Unorm, {5, 5, 5, 1}, true},
    {LAYOUT(4_4_4_4), Unorm, {4, 4, 4, 4}, true},
};

/// Its planes are UNORM, whatever type and swizzle are given.
struct MediaLayout {
    ze_image_format_layout_t layout;
    const char *name;
    ze_image_format_layout_t first;
    /// Packed: two pixels share their chroma. The rest have further planes, with the chroma of 4:2:0, of
    /// 4:2:2 across or down, or of 4:4:4.
    enum Chroma : uint8_t { None, Packed, Quarter, HalfWidth, HalfHeight, Full } chroma = None;
    /// Of a second and last plane that has both U and V. Otherwise each has a plane like the first.
    std::optional<ze_image_format_layout_t> interleaved;
};

constexpr auto oneByte = ZE_IMAGE_FORMAT_LAYOUT_8, twoBytes = ZE_IMAGE_FORMAT_LAYOUT_8_8;
constexpr auto oneShort = ZE_IMAGE_FORMAT_LAYOUT_16, twoShorts = ZE_IMAGE_FORMAT_LAYOUT_16_16;

constexpr MediaLayout mediaLayouts[] = {
    {LAYOUT(Y8), oneByte},
    {LAYOUT(400P), oneByte},
    {LAYOUT(Y16), oneShort},
    {LAYOUT(AYUV), ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
    {LAYOUT(Y410), ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2},
    {LAYOUT(Y416), ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16},
    // Kernels get the indices into a palette as they are stored.
    {LAYOUT(P8), oneByte},
    {LAYOUT(IA44), oneByte},
    {LAYOUT(AI44), oneByte},
    {LAYOUT(A8P8), twoBytes},
    {LAYOUT(YUYV), twoBytes, MediaLayout::Packed},
    {LAYOUT(YUY2), twoBytes, MediaLayout::Packed},
    {LAYOUT(YVYU), twoBytes, MediaLayout::Packed},
    {LAYOUT(UYVY), twoBytes, MediaLayout::Packed},
    {LAYOUT(VYUY), twoBytes, MediaLayout::Packed},
    {LAYOUT(Y210), twoShorts, MediaLayout::Packed},
    {LAYOUT(Y216), twoShorts, MediaLayout::Packed},
    {LAYOUT(NV12), oneByte, MediaLayout::Quarter, twoBytes},
    {LAYOUT(P010), oneShort, MediaLayout::Quarter, twoShorts},
    {LAYOUT(P012), oneShort, MediaLayout::Quarter, twoShorts},
    {LAYOUT(P016), oneShort, MediaLayout::Quarter, twoShorts},
    {LAYOUT(P216), oneShort, MediaLayout::HalfWidth, twoShorts},
    {LAYOUT(I420), oneByte, MediaLayout::Quarter},
    {LAYOUT(YV12), oneByte, MediaLayout::Quarter},
    {LAYOUT(422H), oneByte, MediaLayout::HalfWidth},
    {LAYOUT(422V), oneByte, MediaLayout::HalfHeight},
    {LAYOUT(444P), oneByte, MediaLayout::Full},
    {LAYOUT(RGBP), oneByte, MediaLayout::Full},
    {LAYOUT(BRGP), oneByte, MediaLayout::Full},
};

#undef LAYOUT

template <class Row, size_t count>
const Row *rowOf(const Row (&table)[count], ze_image_format_layout_t layout) {
    const Row *row = std::ranges::find(table, layout, &Row::layout);
    return row != std::end(table) ? row : nullptr;
}

/// A swizzle that does not care leaves its component the channel of the same name.
uint8_t channelFor(ze_image_format_swizzle_t swizzle, uint8_t component, const Channels &bits) {
    constexpr uint8_t alpha = 3;
    uint8_t channel = swizzle;
    if (swizzle == ZE_IMAGE_FORMAT_SWIZZLE_X)
        channel = component;
    else if (swizzle == ZE_IMAGE_FORMAT_SWIZZLE_D)
        channel = 0;
    if (channel <= alpha && bits[channel] == 0)
        return channel == alpha ? TexelFormat::one : TexelFormat::zero;
    return channel;
}

TexelFormat texelFormat(const PlainLayout &row, const ze_image_format_t &given) {
    TexelFormat format{.layout = row.layout, .type = given.type, .bits = row.bits};
    uint8_t shift = 0;
    for (const uint8_t channel : row.startsWithBlue ? Channels{2, 1, 0, 3} : Channels{0, 1, 2, 3}) {
        format.shifts[channel] = shift;
        shift += row.bits[channel];
    }
    format.bytes = shift / 8;
    const std::array swizzles{given.x, given.y, given.z, given.w};
    for (uint8_t component = 0; component < 4; ++component)
        format.reads[component] = channelFor(swizzles[component], component, row.bits);
    for (uint8_t channel = 0; channel < 4; ++channel) {
        const auto *reader = std::ranges::find(format.reads, channel);
        format.writes[channel] = reader != format.reads.end() ? reader - format.reads.begin() : channel;
    }
    return format;
}

ImageFormat describeMedia(const MediaLayout &row) {
    const auto formatOf = [](ze_image_format_layout_t layout) {
        constexpr auto any = ZE_IMAGE_FORMAT_SWIZZLE_X;
        return texelFormat(*rowOf(plainLayouts, layout),
                           {layout, ZE_IMAGE_FORMAT_TYPE_UNORM, any, any, any, any});
    };
    ImageFormat format{{{formatOf(row.first)}}, row.chroma == MediaLayout::None};
    if (row.chroma > MediaLayout::Packed)
        format.planes.resize(row.interleaved ? 2 : 3,
                             {formatOf(row.interleaved.value_or(row.first)),
                              row.chroma == MediaLayout::Quarter || row.chroma == MediaLayout::HalfWidth,
                              row.chroma == MediaLayout::Quarter || row.chroma == MediaLayout::HalfHeight});
    if (row.chroma == MediaLayout::Quarter && row.interleaved)
        format.yuv = {row.layout, 0, 0, format.planes[0].format.bytes, true};
    if (row.chroma == MediaLayout::Packed && row.first == twoBytes) {
        // The name gives the order of the bytes.
        const std::string_view order = row.layout == ZE_IMAGE_FORMAT_LAYOUT_YUY2 ? "YUYV" : row.name;
        format.yuv = {row.layout, order.find('Y'), order.find('U'), order.find('V'), false};
    }
    return format;
}

} // namespace

ImageFormat describeFormat(const ze_image_format_t &format, bool isSrgb) {
    if (isSrgb &&
        (format.layout != ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8 || format.type != ZE_IMAGE_FORMAT_TYPE_UNORM))
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "only 8_8_8_8 UNORM can be sRGB, and the format is {}",
             nameOf(format));
    if (const MediaLayout *media = rowOf(mediaLayouts, format.layout))
        return describeMedia(*media);
    const PlainLayout *plain = rowOf(plainLayouts, format.layout);
    if (plain == nullptr || format.type > ZE_IMAGE_FORMAT_TYPE_FLOAT ||
        (plain->types >> format.type & 1) == 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "there is no image format {}", nameOf(format));
    if (const auto swizzle = std::max({format.x, format.y, format.z, format.w});
        swizzle > ZE_IMAGE_FORMAT_SWIZZLE_D)
        fail(ZE_RESULT_ERROR_INVALID_ENUMERATION, "there is no swizzle {}", static_cast<uint32_t>(swizzle));
    ImageFormat described{{{texelFormat(*plain, format)}}};
    described.planes[0].format.isSrgb = isSrgb;
    return described;
}

std::string nameOf(const ze_image_format_t &format) {
    constexpr std::array types{"UINT", "SINT", "UNORM", "SNORM", "FLOAT"};
    if (const MediaLayout *media = rowOf(mediaLayouts, format.layout))
        return media->name;
    const PlainLayout *plain = rowOf(plainLayouts, format.layout);
    if (plain == nullptr || format.type >= types.size())
        return text("of layout {} and type {}", static_cast<uint32_t>(format.layout),
                    static_cast<uint32_t>(format.type));
    return text("{} {}", plain->name, types[format.type]);
}

uint32_t openClOrderOf(const TexelFormat &format) {
    constexpr uint8_t zero = TexelFormat::zero, one = TexelFormat::one;
    constexpr std::pair<Channels, uint32_t> orders[] = {
        {{0, zero, zero, one}, 0x10B0},  // R
        {{zero, zero, zero, 0}, 0x10B1}, // A
        {{0, 1, zero, one}, 0x10B2},     // RG
        {{0, zero, zero, 1}, 0x10B3},    // RA
        {{0, 1, 2, one}, 0x10B4},        // RGB
        {{0, 1, 2, 3}, 0x10B5},          // RGBA
        {{2, 1, 0, 3}, 0x10B6},          // BGRA
        {{1, 2, 3, 0}, 0x10B7},          // ARGB
        {{0, 0, 0, 0}, 0x10B8},          // Intensity
        {{0, 0, 0, one}, 0x10B9},        // Luminance
        {{3, 2, 1, 0}, 0x10C3},          // ABGR
    };
    const auto *order = std::ranges::find(orders, format.reads, &std::pair<Channels, uint32_t>::first);
    if (order == std::end(orders))
        return 0;
    constexpr uint32_t rgba = 0x10B5, bgra = 0x10B6, srgba = 0x10C1, sbgra = 0x10C2;
    if (format.isSrgb)
        return order->second == rgba ? srgba : order->second == bgra ? sbgra : 0;
    return order->second;
}

uint32_t openClTypeOf(const TexelFormat &format) {
    struct Row {
        ze_image_format_type_t type;
        uint8_t greenBits;
        uint32_t code;
    };
    constexpr auto unorm = ZE_IMAGE_FORMAT_TYPE_UNORM, snorm = ZE_IMAGE_FORMAT_TYPE_SNORM;
    constexpr auto sint = ZE_IMAGE_FORMAT_TYPE_SINT, uint = ZE_IMAGE_FORMAT_TYPE_UINT;
    constexpr auto real = ZE_IMAGE_FORMAT_TYPE_FLOAT;
    constexpr Row rows[] = {{snorm, 8, 0x10D0}, {snorm, 16, 0x10D1}, {unorm, 8, 0x10D2},  {unorm, 16, 0x10D3},
                            {unorm, 6, 0x10D4}, {unorm, 5, 0x10D5},  {unorm, 10, 0x10E0}, {sint, 8, 0x10D7},
                            {sint, 16, 0x10D8}, {sint, 32, 0x10D9},  {uint, 8, 0x10DA},   {uint, 16, 0x10DB},
                            {uint, 32, 0x10DC}, {real, 16, 0x10DD},  {real, 32, 0x10DE}};
    // Green tells 5_6_5 from 5_5_5_1.
    const uint8_t bits = format.bits[format.bits[1] != 0 ? 1 : 0];
    for (const Row &row : rows)
        if (row.type == format.type && row.greenBits == bits)
            return row.code;
    return 0;
}

} // namespace nadir::backend
