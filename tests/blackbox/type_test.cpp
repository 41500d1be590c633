#include "device_test.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

namespace {

using testing::ElementsAre;

class Types : public DeviceTest {
protected:
    /// One work-item for each input.
    template <class Output, class Input, class... Between>
    std::vector<Output> map(const char *name, const std::vector<Input> &inputs, Between... between) {
        const auto out = share<Output>(inputs.size());
        run(zello::createKernel(module("types"), name, out.data(), between..., share(inputs).data()),
            inputs.size());
        return copyOf(out);
    }
};

TEST_F(Types, ConversionsRoundAndSaturateAsTold) {
    using Results = std::array<int64_t, 6>;
    EXPECT_THAT(map<Results>("conversions", std::vector{2.5F, -2.5F, 300.7F, 1e20F, -1e20F, NAN}),
                ElementsAre(Results{2, 3, 2, 2, 2, 2}, Results{-2, -2, -3, 0, -2, 0},
                            Results{301, 301, 300, 255, 127, 300},
                            Results{INT32_MAX, INT32_MAX, INT32_MAX, 255, 127, 65535},
                            Results{INT32_MIN, INT32_MIN, INT32_MIN, 0, -128, 0}, Results{}));
}

TEST_F(Types, IntegersBecomeFloatsInTheDirectionAskedFor) {
    using Results = std::array<float, 3>;
    constexpr int64_t odd = (1 << 24) + 1;
    EXPECT_THAT(map<Results>("directed_rounding", std::vector<int64_t>{5, odd, -odd, INT64_MAX}),
                ElementsAre(Results{5, 5, 5}, Results{odd - 1, odd - 1, odd + 1},
                            Results{-odd - 1, 1 - odd, 1 - odd},
                            Results{0x1.fffffep62, 0x1.fffffep62, 0x1p63}));
}

TEST_F(Types, VectorsAreLoadedSwizzledAndStored) {
    std::vector<std::array<float, 3>> inputs(48);
    std::ranges::generate(inputs, [i = 0.0F]() mutable { return std::array{++i, 20 - i, 2 * i}; });
    const auto results = map<std::array<float, 4>>("vectors", inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
        const auto [x, y, z] = inputs[i];
        EXPECT_THAT(results[i],
                    ElementsAre(std::abs(y * (y + 1) - z * (x + 1)), std::abs(z * (z + 1) - x * (y + 1)),
                                std::abs(x * (x + 1) - y * (z + 1)),
                                std::abs(x * (z + 1) + y * (x + 1) + z * (y + 1))));
    }
}

TEST_F(Types, VectorsNeedOnlyTheAlignmentOfTheirElements) {
    skipIf(isNvidia(), "NVIDIA's GPUs fault on such a pointer, as OpenCL allows");
    constexpr size_t items = 32;
    const auto in = share<float>(16);
    std::iota(in.begin(), in.end(), 0.0F);
    for (const char *flags : {"", "-nadir-one-lane"}) {
        const auto out = share<float>(9 * items);
        run(zello::createKernel(module("types", flags), "misaligned", out.data(), in.data()), items);
        for (size_t i = 0; i < items; ++i)
            for (size_t k = 0; k < 8; ++k)
                ASSERT_EQ(out[9 * i + 1 + k], 1 + 2 * k + i * i % 8) << flags;
    }
}

TEST_F(Types, BytesAreReinterpretedInMemoryOrder) {
    EXPECT_THAT(map<uint32_t>("bytes", std::vector<uint32_t>(32, 0x0102'03F0)), testing::Each(0xFF67'6665));
}

TEST_F(Types, HalvesAreStoredAndLoaded) {
    EXPECT_THAT(map<float>("halves", std::vector{1.0F, 2051.0F, -1e9F, 0x1p-24F}, share<uint16_t>(4).data()),
                ElementsAre(1, 2050, -65504, 0x1p-24));
}

TEST_F(Types, IntegerFunctionsMatchTheirDefinitions) {
    std::vector<uint32_t> inputs{0, 1, 0x8000'0000, UINT32_MAX};
    std::generate_n(std::back_inserter(inputs), 60, std::mt19937(1));
    const auto results = map<std::array<uint32_t, 8>>("integers", inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
        const uint32_t x = inputs[i];
        const uint32_t y = ~x * 31;
        EXPECT_THAT(results[i], ElementsAre(std::countl_zero(x), std::countr_zero(x), std::popcount(x),
                                            std::rotl(x, static_cast<int>(y % 32)), uint64_t{x} * y >> 32,
                                            std::min(x, -x), (uint64_t{x} + y) / 2, x - std::min(x, y)));
    }
}

} // namespace
