#include "opencl/image_formats.h"

#include "opencl/memory.h"
#include "opencl/thunk.h"

#include <CL/cl_half.h>

#include <cmath>

namespace nadir::opencl {
namespace {

struct ChannelOrder {
    cl_channel_order order;
    /// The component of a colour that each stored channel holds.
    std::string_view stored;
    /// The components that a read gets, or 0 and 1.
    std::string_view read;
    bool isSrgb = false;
};

constexpr ChannelOrder channelOrders[] = {
    {CL_R, "r", "r001"},
    {CL_A, "a", "000a"},
    {CL_INTENSITY, "r", "rrrr"},
    {CL_LUMINANCE, "r", "rrr1"},
    {CL_RG, "rg", "rg01"},
    {CL_RA, "ra", "r00a"},
    {CL_RGBA, "rgba", "rgba"},
    {CL_BGRA, "bgra", "rgba"},
    {CL_ARGB, "argb", "rgba"},
    {CL_ABGR, "abgr", "rgba"},
    {CL_sRGBA, "rgba", "rgba", true},
    {CL_sBGRA, "bgra", "rgba", true},
};

struct ChannelType {
    cl_channel_type type;
    ze_image_format_type_t native;
    size_t bytes;
};

constexpr ChannelType channelTypes[] = {
    {CL_UNORM_INT8, ZE_IMAGE_FORMAT_TYPE_UNORM, 1},    {CL_UNORM_INT16, ZE_IMAGE_FORMAT_TYPE_UNORM, 2},
    {CL_SNORM_INT8, ZE_IMAGE_FORMAT_TYPE_SNORM, 1},    {CL_SNORM_INT16, ZE_IMAGE_FORMAT_TYPE_SNORM, 2},
    {CL_UNSIGNED_INT8, ZE_IMAGE_FORMAT_TYPE_UINT, 1},  {CL_UNSIGNED_INT16, ZE_IMAGE_FORMAT_TYPE_UINT, 2},
    {CL_UNSIGNED_INT32, ZE_IMAGE_FORMAT_TYPE_UINT, 4}, {CL_SIGNED_INT8, ZE_IMAGE_FORMAT_TYPE_SINT, 1},
    {CL_SIGNED_INT16, ZE_IMAGE_FORMAT_TYPE_SINT, 2},   {CL_SIGNED_INT32, ZE_IMAGE_FORMAT_TYPE_SINT, 4},
    {CL_HALF_FLOAT, ZE_IMAGE_FORMAT_TYPE_FLOAT, 2},    {CL_FLOAT, ZE_IMAGE_FORMAT_TYPE_FLOAT, 4},
};

constexpr std::string_view components = "rgba";

const ChannelOrder *orderOf(const cl_image_format &format) {
    const auto *found = std::ranges::find(channelOrders, format.image_channel_order, &ChannelOrder::order);
    return found != std::end(channelOrders) ? found : nullptr;
}

const ChannelType *typeOf(const cl_image_format &format) {
    const auto *found = std::ranges::find(channelTypes, format.image_channel_data_type, &ChannelType::type);
    return found != std::end(channelTypes) ? found : nullptr;
}

bool goTogether(const ChannelOrder &order, const ChannelType &type) {
    if (order.isSrgb)
        return type.type == CL_UNORM_INT8;
    if (order.order == CL_INTENSITY || order.order == CL_LUMINANCE)
        return type.native != ZE_IMAGE_FORMAT_TYPE_UINT && type.native != ZE_IMAGE_FORMAT_TYPE_SINT;
    return order.stored.size() < 4 || order.order == CL_RGBA || type.bytes == 1;
}

ImageFormat formatOf(const ChannelOrder &order, const ChannelType &type) {
    // By the bytes of a channel, then by the number of channels.
    constexpr ze_image_format_layout_t layouts[3][3] = {
        {ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
        {ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16},
        {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_LAYOUT_32_32, ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32}};
    const auto swizzle = [&](size_t component) {
        const char source = order.read[component];
        if (source == '0' || source == '1')
            return source == '0' ? ZE_IMAGE_FORMAT_SWIZZLE_0 : ZE_IMAGE_FORMAT_SWIZZLE_1;
        return static_cast<ze_image_format_swizzle_t>(order.stored.find(source));
    };
    return {{order.order, type.type},
            {layouts[type.bytes / 2][order.stored.size() / 2], type.native, swizzle(0), swizzle(1),
             swizzle(2), swizzle(3)},
            type.bytes * order.stored.size(),
            order.isSrgb};
}

float toSrgb(float linear) {
    return linear < 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

/// The channel is in the low bytes of the result.
int64_t encodeChannel(const ChannelType &type, uint32_t bits, bool isSrgb) {
    const auto number = std::bit_cast<float>(bits);
    const int64_t most = (int64_t{1} << 8 * type.bytes) - 1, mostSigned = most / 2;
    const auto normalize = [&](float least, int64_t scale) {
        const float clamped = std::isnan(number) ? 0 : std::clamp(number, least, 1.0F);
        return std::lrint((isSrgb ? toSrgb(clamped) : clamped) * static_cast<float>(scale));
    };
    switch (type.native) {
    case ZE_IMAGE_FORMAT_TYPE_UNORM:
        return normalize(0, most);
    case ZE_IMAGE_FORMAT_TYPE_SNORM:
        return normalize(-1, mostSigned);
    case ZE_IMAGE_FORMAT_TYPE_UINT:
        return std::min<int64_t>(bits, most);
    case ZE_IMAGE_FORMAT_TYPE_SINT:
        return std::clamp<int64_t>(static_cast<int32_t>(bits), -mostSigned - 1, mostSigned);
    default:
        return type.bytes == 2 ? cl_half_from_float(number, CL_HALF_RTE) : bits;
    }
}

void clGetSupportedImageFormats(Context &context, cl_mem_flags flags, cl_mem_object_type imageType,
                                cl_uint room, cl_image_format *formats, cl_uint *count) {
    checkMemoryFlags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
    imageTypeOf(imageType, CL_INVALID_VALUE);
    if (formats != nullptr && room == 0)
        refuse(CL_INVALID_VALUE, "num_entries is 0, but image_formats is not null");
    cl_uint found = 0;
    for (const ChannelOrder &order : channelOrders) {
        for (const ChannelType &type : channelTypes) {
            if (!goTogether(order, type) || !formatOf(order, type).isSupported(context, imageType, flags))
                continue;
            if (formats != nullptr && found < room)
                formats[found] = {order.order, type.type};
            ++found;
        }
    }
    if (count != nullptr)
        *count = found;
}

} // namespace

ze_image_type_t imageTypeOf(cl_mem_object_type type, cl_int code) {
    switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
        return ZE_IMAGE_TYPE_1D;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return ZE_IMAGE_TYPE_1DARRAY;
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return ZE_IMAGE_TYPE_BUFFER;
    case CL_MEM_OBJECT_IMAGE2D:
        return ZE_IMAGE_TYPE_2D;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return ZE_IMAGE_TYPE_2DARRAY;
    case CL_MEM_OBJECT_IMAGE3D:
        return ZE_IMAGE_TYPE_3D;
    default:
        refuse(code, "{:#x} is no type of image", type);
    }
}

std::optional<ImageFormat> ImageFormat::of(const cl_image_format *given) {
    requirePointer(given, "image_format", CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    const auto [orderName, typeName] = *given;
    const ChannelOrder *order = orderOf(*given);
    const ChannelType *type = typeOf(*given);
    const bool isPacked =
        typeName == CL_UNORM_SHORT_565 || typeName == CL_UNORM_SHORT_555 || typeName == CL_UNORM_INT_101010;
    if (orderName < CL_R || orderName > CL_ABGR || typeName < CL_SNORM_INT8 ||
        typeName > CL_UNORM_INT_101010_2 || isPacked != (orderName == CL_RGB || orderName == CL_RGBx) ||
        (order != nullptr && type != nullptr && !goTogether(*order, *type)))
        refuse(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "no image has the channel order {:#x} with the type {:#x}",
               orderName, typeName);
    return order != nullptr && type != nullptr ? std::optional(formatOf(*order, *type)) : std::nullopt;
}

ze_image_desc_t ImageFormat::describe(cl_mem_object_type type) const {
    static constexpr ze_srgb_ext_desc_t srgb{ZE_STRUCTURE_TYPE_SRGB_EXT_DESC, nullptr, 1};
    return {.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
            .pNext = isSrgb ? &srgb : nullptr,
            .flags = isSrgb ? 0 : uint32_t{ZE_IMAGE_FLAG_KERNEL_WRITE},
            .type = imageTypeOf(type, CL_INVALID_IMAGE_DESCRIPTOR),
            .format = native,
            .width = 1,
            .height = 1,
            .depth = 1};
}

bool ImageFormat::isSupported(const Context &context, cl_mem_object_type type, cl_mem_flags access) const {
    if (isSrgb && ((access & CL_MEM_READ_ONLY) == 0 || type == CL_MEM_OBJECT_IMAGE1D_BUFFER))
        return false;
    const ze_image_desc_t desc = describe(type);
    return std::ranges::all_of(context.devices(), [&](const Ref<Device> &device) {
        ze_image_properties_t properties{ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES};
        return ze.ImageGetProperties(device->native(), &desc, &properties) == ZE_RESULT_SUCCESS &&
               properties.samplerFilterFlags != 0;
    });
}

std::vector<std::byte> ImageFormat::encode(const void *colour) const {
    std::array<uint32_t, 4> values{};
    std::memcpy(values.data(), colour, sizeof values);
    const ChannelType &type = *typeOf(given);
    std::vector<std::byte> texel(texelBytes);
    std::byte *to = texel.data();
    for (const char component : orderOf(given)->stored) {
        const int64_t channel =
            encodeChannel(type, values[components.find(component)], isSrgb && component != 'a');
        std::memcpy(to, &channel, type.bytes);
        to += type.bytes;
    }
    return texel;
}

void bindImageFormats(EntryPoints &entries) {
    BIND(clGetSupportedImageFormats);
}

} // namespace nadir::opencl
