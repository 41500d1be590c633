// A SAMPLER_STATE with its border color: how coordinates are wrapped, and texels filtered.
#pragma once

#include "eu/data_port.h"

namespace nadir::emulator::eu {

class Sampler {
public:
    /// The border color's pointer counts from `borderBase`.
    Sampler(DataPort &port, std::uint64_t address, std::uint64_t borderBase);

    /// The shader's channels.
    Color sample(const Image &image, const std::array<float, 3> &at) const;

private:
    enum Mode : std::uint8_t { wrap = 0, mirror = 1, clamp = 2, clampToBorder = 4 };

    Color fetch(const Image &image, Image::Point at) const;

    DataPort &port_;
    bool isLinear_, isNormalized_;
    std::array<Mode, 3> modes_{};
    Color border_{};
};

} // namespace nadir::emulator::eu
