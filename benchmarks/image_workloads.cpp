// The kernels of image_suite.cl.

#include "checks.h"

#include <algorithm>
#include <random>

namespace suite {
namespace {

Image randomImage(std::array<uint32_t, 3> size, uint32_t channels) {
    Image image{size, channels, std::vector<uint8_t>(size_t{size[0]} * size[1] * size[2] * channels)};
    std::ranges::generate(image.bytes, std::mt19937(1));
    return image;
}

Image blankImage(uint32_t side) {
    return {{side, side, 1}, 4, std::vector<uint8_t>(size_t{4} * side * side)};
}

enum class Outside : uint8_t { Edge, Border };

double texel(const Image &image, std::array<int64_t, 3> at, size_t channel, Outside outside) {
    size_t index = 0;
    for (const size_t axis : {2, 1, 0}) {
        const int64_t inside = std::clamp<int64_t>(at[axis], 0, image.size[axis] - 1);
        if (inside != at[axis] && outside == Outside::Border)
            return 0;
        index = index * image.size[axis] + inside;
    }
    return image.bytes[index * image.channels + channel] / 255.0;
}

/// At normalized coordinates.
double filtered(const Image &image, std::array<double, 3> at, size_t channel, Outside outside) {
    double sum = 0;
    for (unsigned corner = 0; corner < 8; ++corner) {
        std::array<int64_t, 3> point{};
        double weight = 1;
        for (size_t axis = 0; axis < 3; ++axis) {
            const double position = at[axis] * image.size[axis] - 0.5;
            point[axis] = static_cast<int64_t>(std::floor(position)) + (corner >> axis & 1);
            weight *= 1 - std::abs(position - static_cast<double>(point[axis]));
        }
        sum += weight * texel(image, point, channel, outside);
    }
    return sum;
}

/// Of a pixel, from 0 to 1.
std::array<double, 2> centreOf(size_t pixel, uint32_t side) {
    const size_t row = pixel / side;
    return {(static_cast<double>(pixel % side) + 0.5) / side, (static_cast<double>(row) + 0.5) / side};
}

/// A written byte may be off by 0.6 steps.
constexpr double byteTolerance = 0.6 / 255;
/// A GPU's weights have eight bits on each axis.
constexpr double filterTolerance = 2.0 / 256;

Workload blur(uint32_t side) {
    const auto check = [side](const Workload &w, const Results &output) {
        return compare(output, w.stride, byteTolerance, [&, &in = std::get<Image>(w.arguments[1])](size_t i) {
            constexpr std::array weights{1, 4, 6, 4, 1};
            const auto pixel = static_cast<int64_t>(i / 4);
            double sum = 0;
            for (int y = 0; y < 5; ++y)
                for (int x = 0; x < 5; ++x)
                    sum += weights[y] * weights[x] *
                           texel(in, {pixel % side + x - 2, pixel / side + y - 2, 0}, i % 4, Outside::Edge);
            return sum / 256;
        });
    };
    return {{side, side}, {32, 8}, {blankImage(side), randomImage({side, side, 1}, 4)}, check};
}

Workload resize(uint32_t side) {
    const auto check = [side](const Workload &w, const Results &output) {
        return compare(output, w.stride, byteTolerance + filterTolerance, [&](size_t i) {
            const auto [x, y] = centreOf(i / 4, side);
            return filtered(std::get<Image>(w.arguments[1]), {x, y, 0.5}, i % 4, Outside::Edge);
        });
    };
    return {
        {side, side},
        {32, 8},
        {blankImage(side), randomImage({side * 5 / 8, side * 5 / 8, 1}, 4), 1.0F / static_cast<float>(side)},
        check};
}

Workload march(uint32_t side) {
    const uint32_t depth = side / 4;
    const auto check = [side, depth](const Workload &w, const Results &output) {
        // The reference is slow.
        return compare(output, std::max<size_t>(w.stride, 7), 2e-3, [&](size_t i) {
            const auto [x, y] = centreOf(i, side);
            double light = 0;
            double clear = 1;
            for (uint32_t sample = 0; sample < depth; ++sample) {
                const double z = (sample + 0.5) / depth;
                const double density =
                    filtered(std::get<Image>(w.arguments[1]),
                             {x + (x - 0.4) * 0.3 * z, y + (y - 0.4) * 0.3 * z, z}, 0, Outside::Border);
                light += clear * density * density * 0.05;
                clear *= 1 - density * 0.05;
            }
            return light;
        });
    };
    return {{side, side},
            {32, 8},
            {Floats(size_t{side} * side), randomImage({depth, depth, depth}, 1),
             1.0F / static_cast<float>(side), static_cast<int>(depth)},
            check};
}

/// The sides are those of the output, by Size.
template <Workload (*make)(uint32_t), uint32_t small, uint32_t full, uint32_t large>
Workload sized(Size size) {
    return make(choose(size, small, full, large));
}

constexpr auto imageKernels = std::to_array<Kernel>({
    {"blur_small", sized<blur, 32, 256, 256>, "blur"},
    {"blur", sized<blur, 64, 2048, 4096>},
    {"resize_small", sized<resize, 32, 256, 256>, "resize"},
    {"resize", sized<resize, 64, 2048, 4096>},
    {"march_small", sized<march, 32, 128, 128>, "march"},
    {"march", sized<march, 64, 512, 2048>},
});

} // namespace

std::span<const Kernel> kernels() {
    return imageKernels;
}

const char *moduleName() {
    return "image_suite";
}

} // namespace suite
