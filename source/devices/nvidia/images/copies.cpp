#include "devices/nvidia/images/copies.h"

#include "devices/nvidia/images/array.h"

namespace nadir::nvidia {
namespace {

using backend::CopyImage;

/// The rows of a 1D array are its layers, which CUDA counts as slices.
bool hasRowsAsSlices(const CopyImage::Side &side) {
    return side.data == nullptr && side.image->spec().type == ZE_IMAGE_TYPE_1DARRAY;
}

std::optional<Cuda::Memcpy3D::Side> sideOf(const CopyImage::Side &side, const CopyImage &copy,
                                           bool rowsAreSlices) {
    const auto [width, height, depth] = copy.size;
    if (side.data == nullptr) {
        const bool isLayered = hasRowsAsSlices(side);
        if (rowsAreSlices && !isLayered && height > 1)
            return std::nullopt;
        return Cuda::Memcpy3D::Side{.x = size_t{side.origin[0]} * copy.texelBytes,
                                    .y = isLayered ? 0 : side.origin[1],
                                    .z = side.origin[isLayered ? 1 : 2],
                                    .type = Cuda::Memcpy3D::inArray,
                                    .array = Array::of(side.image->spec()).handle()};
    }
    // A pitch that no row or slice follows may be anything.
    const size_t pitch = height > 1  ? side.pitch.row
                         : depth > 1 ? side.pitch.slice
                                     : size_t{width} * copy.texelBytes;
    const size_t rows = rowsAreSlices ? 1 : depth > 1 ? side.pitch.slice / pitch : height;
    if (pitch > INT32_MAX || (depth > 1 && (side.pitch.slice % pitch != 0 || rows < height)))
        return std::nullopt;
    return Cuda::Memcpy3D::Side{.address = side.data, .pitch = pitch, .rows = rows};
}

} // namespace

std::optional<Cuda::Memcpy3D> boxOf(const CopyImage &copy) {
    const bool rowsAreSlices = hasRowsAsSlices(copy.to) || hasRowsAsSlices(copy.from);
    const auto from = sideOf(copy.from, copy, rowsAreSlices), to = sideOf(copy.to, copy, rowsAreSlices);
    if (!from || !to)
        return std::nullopt;
    const auto [width, height, depth] = copy.size;
    return Cuda::Memcpy3D{*from, *to, size_t{width} * copy.texelBytes, rowsAreSlices ? 1 : height,
                          rowsAreSlices ? height : depth};
}

} // namespace nadir::nvidia
