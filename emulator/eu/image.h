// An image, as its RENDER_SURFACE_STATE describes it.
#pragma once

#include "eu/texel_format.h"
#include "eu/tiling.h"

#include <optional>

namespace nadir::emulator::eu {

class DataPort;

class Image {
public:
    /// An array's layer is the coordinate after its last dimension.
    using Point = std::array<std::int64_t, 3>;

    /// Refuses a state that breaks the manuals' rules, or that has mipmaps or several samples.
    Image(const std::array<std::uint32_t, 16> &state, std::uint64_t base, Generation generation);

    const TexelFormat &format() const { return *format_; }
    bool isBuffer() const { return isBuffer_; }
    bool isArray() const { return isArray_; }
    unsigned dimensions() const { return dimensions_; }
    const Point &size() const { return size_; }

    /// The surface's own channels. Those of a texel outside it are zeros.
    Color read(DataPort &port, const Point &at) const;
    /// Turns the surface's channels into the shader's.
    Color select(const Color &stored) const;
    /// Takes the shader's channels that are in the mask. A write outside the surface is dropped.
    void write(DataPort &port, const Point &at, const Color &color, std::uint32_t channels) const;

private:
    std::optional<std::uint64_t> addressOf(Point at) const;
    /// `luma` is the address of the pixel.
    TexelFormat::Bits readYuv(DataPort &port, const Point &at, std::uint64_t luma) const;

    const TexelFormat *format_;
    std::uint64_t base_;
    bool isBuffer_ = false, isArray_ = false;
    unsigned dimensions_ = 1;
    Point size_{1, 1, 1}, origin_{};
    /// The row at which a planar format has its chroma.
    std::int64_t chromaRow_ = 0;
    std::array<std::uint32_t, 4> selects_{};
    Tiling tiling_;
};

} // namespace nadir::emulator::eu
