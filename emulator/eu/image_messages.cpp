#include "eu/image_messages.h"

#include "eu/sampler.h"

namespace nadir::emulator::eu {

ImageMessage::ImageMessage(Thread &thread, const Surface &surface, const Parts &parts)
    : launch_(thread.shared->launch),
      port_(thread.shared->port),
      image_(surface.image ? &*surface.image : nullptr),
      parts_(parts),
      payload_(parts.first.begin(), parts.first.end()) {
    if (launch_.pipeline.generation == Generation::xeHpc)
        refuse("this GPU has no images");
    if (image_ == nullptr && surface.type != Surface::Type::null)
        refuse("{} surface {:#x} is no image", surface.heap, surface.name);
    payload_.insert(payload_.end(), parts.second.begin(), parts.second.end());
}

void ImageMessage::takeHeader() {
    if (!bit(parts_.descriptor, 19))
        return;
    if (payload_.empty())
        refuse("the message lacks its header");
    header_ = peek<std::array<std::uint32_t, 8>>(payload_.data());
    payload_.erase(payload_.begin(), payload_.begin() + launch_.registerSize);
}

std::uint32_t ImageMessage::parameter(unsigned index, unsigned lane) const {
    if (4 * std::size_t{lane} >= stride_)
        refuse("the message has {} lanes, and the instruction more", stride_ / 4);
    const std::size_t at = index * stride_ + 4 * std::size_t{lane};
    return at < payload_.size() ? peek<std::uint32_t>(&payload_[at]) : 0;
}

Image::Point ImageMessage::pointAt(std::array<unsigned, 3> parameters, unsigned lane) const {
    Image::Point point{};
    std::ranges::transform(parameters, point.begin(),
                           [&](unsigned index) { return signExtend(parameter(index, lane), 32); });
    return point;
}

void ImageMessage::respond(unsigned lane, const Color &color, std::uint32_t channels, bool halves) const {
    const std::size_t stride = halves ? std::max<std::size_t>(stride_ / 2, launch_.registerSize) : stride_;
    std::size_t at = std::size_t{lane} * (halves ? 2 : 4);
    forEachBit(channels, [&](unsigned channel) {
        if (at >= parts_.result.size())
            return;
        if (!halves)
            poke(&parts_.result[at], color[channel]);
        else if (image_ == nullptr || image_->format().isInteger())
            poke(&parts_.result[at], static_cast<std::uint16_t>(color[channel]));
        else
            poke(&parts_.result[at], static_cast<_Float16>(std::bit_cast<float>(color[channel])));
        at += stride;
    });
}

Color ImageMessage::describeSize() const {
    Color size{0, 0, 0, 1};
    std::copy_n(image_->size().begin(), image_->dimensions() + (image_->isArray() ? 1 : 0), size.begin());
    return size;
}

void ImageMessage::toSampler() {
    enum Type : std::uint8_t { sampleL = 0x02, ld = 0x07, resinfo = 0x0a, sampleLz = 0x18, ldLz = 0x1a };
    const std::uint32_t descriptor = parts_.descriptor, type = field(descriptor, 16, 12);
    const std::uint32_t simdMode = field(descriptor, 18, 17);
    const bool filters = type == sampleL || type == sampleLz;
    if (!filters && type != ld && type != ldLz && type != resinfo)
        refuse("the sampler's message {:#x} is not emulated", type);
    if (bit(descriptor, 29) || simdMode == 0 || simdMode == 3)
        refuse("this SIMD mode of the sampler is not emulated");
    stride_ = std::size_t{simdMode} * launch_.registerSize;
    takeHeader();
    const std::uint32_t controls = header_ ? (*header_)[2] : 0;
    if (field(controls, 11, 0) != 0)
        refuse("texel offsets are not emulated");

    std::optional<Sampler> sampler;
    if (filters) {
        const Pipeline &pipeline = launch_.pipeline;
        const std::uint32_t pointer = header_ ? (*header_)[3] : launch_.descriptor[3] & ~lowBits(5);
        const std::uint64_t base = bit(pointer, 0) ? pipeline.bindlessSamplerBase : pipeline.dynamicStateBase;
        sampler.emplace(port_, base + (pointer & ~lowBits(4)) + 16ULL * field(descriptor, 11, 8), base);
    }
    const auto colorOf = [&](unsigned lane) {
        if (type == resinfo)
            return describeSize();
        // An image has one level, to which a filter's level of detail is clamped.
        if (filters) {
            const unsigned u = type == sampleL ? 1 : 0;
            return sampler->sample(
                *image_, std::bit_cast<std::array<float, 3>>(
                             std::array{parameter(u, lane), parameter(u + 1, lane), parameter(u + 2, lane)}));
        }
        if (type == ld && parameter(2, lane) != 0)
            return image_->select(image_->format().decode(0));
        return image_->select(image_->read(port_, pointAt({0, 1, type == ld ? 3U : 2U}, lane)));
    };
    forEachBit(parts_.mask, [&](unsigned lane) {
        respond(lane, image_ != nullptr ? colorOf(lane) : Color{}, field(~controls, 15, 12),
                bit(descriptor, 30));
    });
}

void ImageMessage::moveTyped(std::uint32_t channels, bool stores) const {
    using Typed = TexelFormat::Typed;
    const int coordinates =
        static_cast<int>(payload_.size() / stride_) - (stores ? std::popcount(channels) : 0);
    if (coordinates < 1)
        refuse("the message has no coordinates");
    if (image_ != nullptr) {
        const Typed typed = image_->format().typed;
        const bool reads = typed == Typed::always || (typed == Typed::readFromXeHpg && !launch_.isMedia());
        if (stores ? typed == Typed::never : !reads)
            refuse("the data port cannot {} the format {:#x}", stores ? "write" : "read",
                   image_->format().code);
    }
    forEachBit(parts_.mask, [&](unsigned lane) {
        Image::Point at = pointAt({0, 1, 2}, lane);
        std::fill(at.begin() + std::min(coordinates, 3), at.end(), 0);
        if (!stores)
            return respond(lane, image_ != nullptr ? image_->select(image_->read(port_, at)) : Color{},
                           channels);
        Color color{};
        unsigned index = coordinates;
        forEachBit(channels, [&](unsigned channel) { color[channel] = parameter(index++, lane); });
        if (image_ != nullptr)
            image_->write(port_, at, color, channels);
    });
}

void ImageMessage::toDataCache(bool stores) {
    if (launch_.pipeline.generation >= Generation::xe2)
        refuse("this GPU has its typed messages in the load-store cache");
    takeHeader();
    stride_ = launch_.registerSize;
    const std::uint32_t channels = field(~parts_.descriptor, 11, 8);
    moveTyped(channels, stores);
}

void ImageMessage::toLoadStoreCache(bool stores) {
    constexpr std::uint32_t dwords = 2;
    const std::uint32_t channels = field(parts_.descriptor, 15, 12);
    if (field(parts_.descriptor, 11, 9) != dwords || field(parts_.descriptor, 8, 7) != dwords ||
        channels == 0)
        refuse("a typed message has channels, and its coordinates and data have 32 bits");
    stride_ = std::max(4 * parts_.lanes, launch_.registerSize);
    moveTyped(channels, stores);
}

} // namespace nadir::emulator::eu
