// The one table of image formats.
#pragma once

#include "backend/image.h"

#include <boost/container/static_vector.hpp>

#include <string>

namespace nadir::backend {

struct Plane {
    TexelFormat format;
    /// A chroma plane may have half as many columns or rows as the image, rounded up.
    bool halvesWidth = false, halvesHeight = false;
};

struct ImageFormat {
    boost::container::static_vector<Plane, 3> planes;
    /// False where a pixel has parts in several planes or texels. Kernels then take views.
    bool isForKernels = true;
    /// Set if a device may read it whole all the same. Here the chroma's offsets count from the last plane.
    std::optional<Yuv> yuv;
};

/// Throws UNSUPPORTED_IMAGE_FORMAT if the layout does not come in that type, or cannot be sRGB.
ImageFormat describeFormat(const ze_image_format_t &format, bool isSrgb);

/// Such as "8_8_8_8 UNORM".
std::string nameOf(const ze_image_format_t &format);

/// What get_image_channel_order() and get_image_channel_data_type() of OpenCL C return, or 0 where OpenCL has
/// no such format.
uint32_t openClOrderOf(const TexelFormat &format);
uint32_t openClTypeOf(const TexelFormat &format);

} // namespace nadir::backend
