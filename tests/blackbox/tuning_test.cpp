// With NADIR_HOST_TUNING=eager, each of these launches runs another form of its kernel.

#include "device_test.h"

#include <bit>
#include <random>

namespace {

using testing::ElementsAreArray;

class Tuning : public DeviceTest {
protected:
    void SetUp() override {
        if (!isHost())
            GTEST_SKIP() << "it is the host's";
    }

    static constexpr unsigned mostVariants = 7;
    std::mt19937 random{1};
};

struct Shape {
    int32_t width, height;
    int16_t radius;
};

std::vector<uint32_t> boxSums(std::span<const uint32_t> in, const Shape &shape, int8_t weight) {
    std::vector<uint32_t> sums(in.size());
    for (int pixel = 0; pixel < shape.width * shape.height; ++pixel)
        for (int dy = -shape.radius; dy <= shape.radius; ++dy)
            for (int dx = -shape.radius; dx <= shape.radius; ++dx)
                sums[pixel] +=
                    weight * in[std::clamp(pixel / shape.width + dy, 0, shape.height - 1) * shape.width +
                                (pixel + dx + shape.width) % shape.width];
    return sums;
}

TEST_F(Tuning, FollowsArgumentsAndSizesThatChange) {
    const auto in = share<uint32_t>(size_t{304} * 144);
    std::ranges::generate(in, std::ref(random));
    const auto out = share<uint32_t>(in.size());
    for (const auto &[shape, weight] : std::initializer_list<std::pair<Shape, int8_t>>{{{300, 140, 1}, -3},
                                                                                       {{304, 144, 9}, -3},
                                                                                       {{300, 140, 1}, 2},
                                                                                       {{129, 50, 2}, 1},
                                                                                       {{300, 140, 1}, -3}}) {
        const auto kernel =
            zello::createKernel(module("tuning"), "box_sums", out.data(), in.data(), shape, weight);
        const std::vector<uint32_t> expected = boxSums(in, shape, weight);
        const Extent groups{static_cast<uint32_t>(shape.width + 15) / 16,
                            static_cast<uint32_t>(shape.height + 7) / 8, 1};
        for (unsigned variant = 0; variant < mostVariants; ++variant) {
            std::ranges::fill(out, 0);
            run(kernel, {16, 8, 1}, groups);
            ASSERT_EQ(copyOf(out), expected) << shape.width << ' ' << variant;
        }
    }
}

TEST_F(Tuning, RoundsAsTheFormForAnyLaunchDoes) {
    const auto in = share<float>(4096);
    std::ranges::generate(in, [&] { return std::generate_canonical<float, 24>(random); });
    const auto out = share<uint32_t>(in.size());
    const auto counts = share<ze_group_count_t>(1, {64, 1, 1});
    for (const auto &[name, function] :
         {std::pair{"tuning", "roundings"}, {"tuning_relaxed", "roundings"}, {"tuning", "open_values"}}) {
        const auto kernel = zello::createKernel(module(name), function, out.data(), in.data(), 7);
        CHECK(zeKernelSetGroupSize(kernel, 64, 1, 1));
        CHECK(zeCommandListAppendLaunchKernelIndirect(direct, kernel, counts.data(), nullptr, 0, nullptr));
        const std::vector<uint32_t> untuned = copyOf(out);
        for (unsigned variant = 0; variant < mostVariants; ++variant) {
            std::ranges::fill(out, 0);
            run(kernel, {64, 1, 1}, {64, 1, 1});
            ASSERT_THAT(out, ElementsAreArray(untuned)) << name << ' ' << function << ' ' << variant;
        }
    }
}

TEST_F(Tuning, KeepsAConversionOutOfRangeWithinItsType) {
    const auto in = share<float>(1024);
    std::ranges::generate(in, [&] { return std::bit_cast<float>(static_cast<uint32_t>(random())); });
    const auto out = share<uint32_t>(2 * in.size());
    const auto kernel = zello::createKernel(module("tuning"), "narrow_conversions", out.data(), in.data());
    for (unsigned variant = 0; variant < mostVariants; ++variant) {
        run(kernel, {64, 1, 1}, {16, 1, 1});
        for (size_t i = 0; i < out.size(); ++i)
            ASSERT_LE(out[i], i % 2 == 0 ? UINT8_MAX : UINT16_MAX) << variant;
    }
}

} // namespace
