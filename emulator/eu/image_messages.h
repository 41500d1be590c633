// send: messages to the sampler, and typed reads and writes.
#pragma once

#include "eu/data_port.h"
#include "eu/thread.h"

#include <vector>

namespace nadir::emulator::eu {

class ImageMessage {
public:
    struct Parts {
        std::uint32_t descriptor, lanes, mask;
        std::span<const std::byte> first, second;
        std::span<std::byte> result;
    };
    ImageMessage(Thread &thread, const Surface &surface, const Parts &parts);

    void toSampler();
    /// Of the older data port, which has typed messages before Xe2.
    void toDataCache(bool stores);
    void toLoadStoreCache(bool stores);

private:
    /// 0 for a parameter that the message leaves out.
    std::uint32_t parameter(unsigned index, unsigned lane) const;
    Image::Point pointAt(std::array<unsigned, 3> parameters, unsigned lane) const;
    void takeHeader();
    /// The channels in the mask follow each other, as far as the result has room.
    void respond(unsigned lane, const Color &color, std::uint32_t channels, bool halves = false) const;
    void moveTyped(std::uint32_t channels, bool stores) const;
    Color describeSize() const;

    const Launch &launch_;
    DataPort &port_;
    /// Null for a null surface.
    const Image *image_;
    Parts parts_;
    /// Both sources, as one. It is a copy, as the result may overwrite them.
    std::vector<std::byte> payload_;
    std::optional<std::array<std::uint32_t, 8>> header_;
    /// The bytes of one parameter, for all lanes.
    std::size_t stride_ = 0;
};

} // namespace nadir::emulator::eu
