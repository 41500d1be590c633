// A plain model of images, from the OpenCL specification. It shares nothing with the driver.
#pragma once

#include <level_zero/ze_api.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace reference {

using Texel = std::array<double, 4>;
using Point = std::array<int32_t, 4>;

struct Format {
    ze_image_format_t given;
    /// Of red, green, blue and alpha.
    std::array<uint32_t, 4> bits, shifts;
    bool isSrgb = false;

    size_t bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
    bool isInteger() const { return given.type <= ZE_IMAGE_FORMAT_TYPE_SINT; }
    /// Of read_image and write_image.
    const char *suffix() const;
    std::string name() const;
};

/// Every plain layout in every type that it has, as RGBA, and sRGB.
std::vector<Format> allFormats();

struct Image {
    Image(ze_image_type_t type, std::array<uint32_t, 3> size, const Format &format);

    /// Floating-point channels get ordinary numbers.
    void randomize(std::mt19937 &random);
    /// The border, outside the image.
    Texel read(Point at) const;
    Texel sample(const ze_sampler_desc_t &sampler, std::array<float, 4> at) const;
    /// What read() must give after a kernel has written `value`, but for rounding.
    Texel afterWriting(const Texel &value) const;
    /// The distance between two neighbouring values of a component, near `value`.
    double stepOf(size_t component, double value) const;

    /// Without the layers of an array.
    size_t dimensions() const;
    bool isArray() const { return type == ZE_IMAGE_TYPE_1DARRAY || type == ZE_IMAGE_TYPE_2DARRAY; }

    ze_image_type_t type;
    /// The layers of an array are its last dimension.
    std::array<uint32_t, 3> size;
    Format format;
    /// Without gaps.
    std::vector<uint8_t> bytes;
};

} // namespace reference
