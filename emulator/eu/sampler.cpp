#include "eu/sampler.h"

#include <cmath>

namespace nadir::emulator::eu {

Sampler::Sampler(DataPort &port, std::uint64_t address, std::uint64_t borderBase) : port_(port) {
    std::array<std::uint32_t, 4> state{};
    port.read(port.plainAddress(address), reinterpret_cast<std::byte *>(state.data()), sizeof state);
    const std::uint32_t filter = field(state[0], 19, 17);
    if (bit(state[0], 31) || bit(state[0], 29) || filter > 1 || field(state[0], 16, 14) != filter)
        refuse("the sampler at {:#x} is disabled, or its filters or its border mode are not emulated",
               address);
    isLinear_ = filter == 1;
    isNormalized_ = !bit(state[3], 10);
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        modes_[dimension] = static_cast<Mode>(field(state[3] >> (6 - 3 * dimension), 2, 0));
        if (modes_[dimension] > clamp && modes_[dimension] != clampToBorder)
            refuse("the address control mode {} is not emulated", static_cast<unsigned>(modes_[dimension]));
    }
    if (std::ranges::count(modes_, clampToBorder) != 0)
        port.read(port.plainAddress(borderBase + (state[2] & ~lowBits(6))),
                  reinterpret_cast<std::byte *>(border_.data()), sizeof border_);
}

Color Sampler::fetch(const Image &image, Image::Point at) const {
    for (unsigned dimension = 0; dimension < image.dimensions(); ++dimension) {
        const std::int64_t size = image.size()[dimension];
        std::int64_t &index = at[dimension];
        if (modes_[dimension] == clamp) {
            index = std::clamp<std::int64_t>(index, 0, size - 1);
        } else if (modes_[dimension] != clampToBorder) {
            const std::int64_t period = modes_[dimension] == mirror ? 2 * size : size;
            index = (index % period + period) % period;
            index = index < size ? index : period - 1 - index;
        } else if (index < 0 || index >= size) {
            return image.format().completed(border_);
        }
    }
    return image.read(port_, at);
}

Color Sampler::sample(const Image &image, const std::array<float, 3> &at) const {
    if (image.isBuffer())
        refuse("a buffer cannot be sampled");
    const auto finite = [](double value) {
        return std::isnan(value) ? 0 : std::clamp(value, -0x1p40, 0x1p40);
    };
    const unsigned dimensions = image.dimensions();
    Image::Point first{};
    std::array<double, 3> weights{};
    for (unsigned dimension = 0; dimension < dimensions; ++dimension) {
        double position =
            finite(at[dimension] * static_cast<double>(isNormalized_ ? image.size()[dimension] : 1));
        // A filter's position has eight bits of fraction.
        if (isLinear_)
            position = std::round((position - 0.5) * 256) / 256;
        first[dimension] = static_cast<std::int64_t>(std::floor(position));
        weights[dimension] = position - std::floor(position);
    }
    if (image.isArray()) {
        const double layer = finite(at[dimensions]);
        first[dimensions] = std::clamp<std::int64_t>(
            static_cast<std::int64_t>(layer - std::remainder(layer, 1.0)), 0, image.size()[dimensions] - 1);
    }
    // What a filter makes of integers is undefined.
    if (!isLinear_ || image.format().isInteger())
        return image.select(fetch(image, first));

    std::array<double, 4> sums{};
    for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
        Image::Point point = first;
        double weight = 1;
        for (unsigned dimension = 0; dimension < dimensions; ++dimension) {
            point[dimension] += bit(corner, dimension) ? 1 : 0;
            weight *= bit(corner, dimension) ? weights[dimension] : 1 - weights[dimension];
        }
        if (weight == 0)
            continue;
        const Color texel = fetch(image, point);
        for (unsigned channel = 0; channel < 4; ++channel)
            sums[channel] += weight * std::bit_cast<float>(texel[channel]);
    }
    Color color{};
    std::ranges::transform(sums, color.begin(),
                           [](double sum) { return std::bit_cast<std::uint32_t>(static_cast<float>(sum)); });
    return image.select(color);
}

} // namespace nadir::emulator::eu
