#include "eu/image.h"

#include "eu/data_port.h"

namespace nadir::emulator::eu {
namespace {

enum ChannelSelect : std::uint8_t { selectsZero = 0, selectsOne = 1, selectsRed = 4 };

} // namespace

Image::Image(const std::array<std::uint32_t, 16> &state, std::uint64_t base, Generation generation)
    : format_(&TexelFormat::of(field(state[0], 26, 18))), base_(base) {
    const std::uint32_t type = field(state[0], 31, 29), tileMode = field(state[0], 13, 12);
    const std::uint32_t bytes = format_->bytes(), qPitch = 4 * field(state[1], 14, 0);
    std::uint32_t pitch = field(state[3], 17, 0) + 1;
    for (unsigned channel = 0; channel < 4; ++channel) {
        selects_[channel] = field(state[7] >> (25 - 3 * channel), 2, 0);
        if (selects_[channel] > selectsOne && selects_[channel] < selectsRed)
            refuse("there is no channel select {}", selects_[channel]);
    }
    isBuffer_ = type == static_cast<std::uint32_t>(Surface::Type::buffer);
    if (isBuffer_) {
        if (pitch != bytes || tileMode != 0)
            refuse("a buffer of texels of {} bytes has the pitch {} and tile mode {}", bytes, pitch,
                   tileMode);
        size_[0] = static_cast<std::int64_t>(entriesOf(state));
    } else {
        if (type > 2 || field(state[4], 5, 3) != 0 || field(state[5], 7, 0) != 0)
            refuse("cubes, mipmaps and images with several samples are not emulated");
        dimensions_ = type + 1;
        isArray_ = bit(state[0], 28) && dimensions_ < 3;
        size_ = {field(state[2], 13, 0) + 1, field(state[2], 29, 16) + 1, 1};
        origin_ = {4L * field(state[5], 31, 25), 4L * field(state[5], 23, 21), field(state[4], 28, 18)};
        const std::uint32_t depth = field(state[3], 31, 21) + 1;
        if (dimensions_ == 1 && (size_[1] != 1 || tileMode != 0))
            refuse("a 1D surface is linear and has one row");
        if (depth > 1 && !isArray_ && dimensions_ < 3)
            refuse("a surface that is no array has {} layers", depth);
        size_[std::min(dimensions_, 2U)] = depth;
        // The layers of a 1D array are its rows here. Its QPitch counts texels, and its pitch is ignored.
        if (dimensions_ == 1) {
            pitch = qPitch * bytes;
            origin_ = {origin_[0], origin_[2], 0};
        }
        if ((size_[1] > 1 && pitch < size_[0] * bytes) || (size_[2] > 1 && qPitch < size_[1]))
            refuse("the pitch {} and the QPitch {} do not hold {} x {} texels of {} bytes", pitch, qPitch,
                   size_[0], size_[1], bytes);
    }
    if (!format_->yuv.empty()) {
        if (dimensions_ != 2 || size_[2] != 1 || origin_ != Point{} || size_[0] % 2 != 0)
            refuse("a YUV surface is emulated in two dimensions, with an even width and no offset");
        chromaRow_ = field(state[6], 13, 0);
        if (format_->isPlanar() &&
            (size_[1] % 2 != 0 || chromaRow_ < size_[1] || field(state[6], 31, 14) != 0))
            refuse("a planar surface of {} rows has its chroma at {:#x}", size_[1], state[6]);
    }
    const std::uint32_t alignment = tileMode != 0 ? 4096 : std::has_single_bit(bytes) ? bytes : 1;
    if (base % alignment != 0 || (tileMode == 0 && pitch % alignment != 0))
        refuse("an image at {:#x} with the pitch {} is not aligned to {} bytes", base, pitch, alignment);
    tiling_ = Tiling(generation, tileMode, dimensions_ == 3, bytes, pitch, qPitch);
}

std::optional<std::uint64_t> Image::addressOf(Point at) const {
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        if (dimension >= dimensions_ + (isArray_ ? 1 : 0))
            at[dimension] = 0;
        if (at[dimension] < 0 || at[dimension] >= size_[dimension])
            return std::nullopt;
        at[dimension] += origin_[dimension];
    }
    return base_ + tiling_.offsetOf(at[0] * format_->bytes(), at[1], at[2]);
}

TexelFormat::Bits Image::readYuv(DataPort &port, const Point &at, std::uint64_t luma) const {
    const unsigned bits = format_->bits[0], sampleBytes = bits / 8;
    const std::uint64_t pair =
        base_ + tiling_.offsetOf(at[0] / 2 * 2 * format_->bytes(),
                                 format_->isPlanar() ? chromaRow_ + at[1] / 2 : at[1], 0);
    const std::string_view order = format_->yuv;
    TexelFormat::Bits texel = 0;
    for (const std::uint64_t address :
         {pair + order.find('U') * sampleBytes, luma + (format_->isPlanar() ? 0 : order.find('Y')),
          pair + order.find('V') * sampleBytes}) {
        texel <<= bits;
        port.read(address, reinterpret_cast<std::byte *>(&texel), sampleBytes);
    }
    return texel;
}

Color Image::read(DataPort &port, const Point &at) const {
    TexelFormat::Bits texel = 0;
    if (const auto address = addressOf(at); address && !format_->yuv.empty())
        texel = readYuv(port, at, *address);
    else if (address)
        port.read(*address, reinterpret_cast<std::byte *>(&texel), format_->bytes());
    return format_->decode(texel);
}

Color Image::select(const Color &stored) const {
    Color color{};
    std::ranges::transform(selects_, color.begin(), [&](std::uint32_t select) {
        return select == selectsZero  ? 0
               : select == selectsOne ? format_->one()
                                      : stored[select - selectsRed];
    });
    return color;
}

void Image::write(DataPort &port, const Point &at, const Color &color, std::uint32_t channels) const {
    const auto address = addressOf(at);
    if (!address)
        return;
    TexelFormat::Bits texel = 0;
    port.read(*address, reinterpret_cast<std::byte *>(&texel), format_->bytes());
    // Of the shader's channels that select the same one, the first is written.
    for (unsigned channel = 4; channel-- > 0;)
        if (bit(channels, channel) && selects_[channel] >= selectsRed)
            format_->encode(texel, selects_[channel] - selectsRed, color[channel]);
    port.write(*address, reinterpret_cast<const std::byte *>(&texel), format_->bytes());
}

} // namespace nadir::emulator::eu
