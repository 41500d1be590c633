#include "language_test.h"

#include <cmath>
#include <random>

namespace {

class Instructions : public LanguageTest {};

TEST_F(Instructions, OneThatIsLackingIsNamedInTheLog) {
    const Outcome outcome = build({zello::readSpirv("unsupported")});
    EXPECT_EQ(outcome.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    EXPECT_THAT(outcome.log,
                testing::HasSubstr(isIntelGpu() ? "images" : "kernel \"samples\" uses OpImageQuerySamples,"));
}

TEST_F(Instructions, AGenericPointerKnowsItsSpace) {
    const auto out = share<int>(96);
    run(zello::createKernel(module("instructions"), "find_spaces", out.data()), {48, 1, 1}, {2, 1, 1});
    for (size_t i = 0; i < out.size(); ++i)
        ASSERT_EQ(out[i], 1 << i % 3) << i;
}

TEST_F(Instructions, TheSubGroupsClockAdvances) {
    const auto times = share<uint64_t>(80);
    run(zello::createKernel(module("instructions"), "read_clock", times.data(), share<int>(40).data()), 40);
    for (size_t item = 0; item < 40; ++item)
        ASSERT_GT(times[2 * item + 1], times[2 * item]) << item;
}

TEST_F(Instructions, AGenericPointerMayBeAConstant) {
    const auto out = share<int>(1);
    run(zello::createKernel(module("instructions"), "follow_constants", out.data(), nullptr), 1);
    EXPECT_EQ(out[0], 431);
}

TEST_F(Instructions, Bfloat16RoundsToNearestEven) {
    const auto in =
        share<uint32_t>({0x3f808000, 0x3f818000, 0x3f808001, 0xbf807fff, 0x7f7fffff, 0xff800000, 0x7f800001});
    const auto narrow = share<uint16_t>(in.size());
    const auto back = share<float>(in.size());
    run(zello::createKernel(module("instructions"), "convert_bfloat16", in.data(), narrow.data(),
                            back.data()),
        in.size());
    EXPECT_THAT(copyOf(narrow.first(6)),
                testing::ElementsAre(0x3f80, 0x3f82, 0x3f81, 0xbf80, 0x7f80, 0xff80));
    EXPECT_EQ(back[2], 1.0078125F);
    EXPECT_TRUE(std::isnan(back[6]));
}

template <class X, class Y>
int64_t dotOfBytes(uint32_t x, uint32_t y) {
    int64_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += int64_t{static_cast<X>(x >> shift)} * static_cast<Y>(y >> shift);
    return sum;
}

std::vector<uint32_t> modelIntegers(uint32_t x, uint32_t y) {
    const uint32_t offset = y % 33;
    const uint32_t length = (y >> 8) % (33 - offset);
    uint32_t reversed = 0;
    uint32_t inserted = x;
    uint32_t field = 0;
    uint32_t extended = 0;
    for (uint32_t bit = 0; bit < 32; ++bit) {
        reversed |= (x >> bit & 1) << (31 - bit);
        if (length != 0)
            extended |= (x >> (offset + std::min(bit, length - 1)) & 1) << bit;
        if (bit < length) {
            field |= (x >> (offset + bit) & 1) << bit;
            inserted = (inserted & ~(1U << (offset + bit))) | (y >> bit & 1) << (offset + bit);
        }
    }
    return {uint64_t{x} + y > UINT32_MAX,
            x - y,
            x < y,
            reversed,
            inserted,
            extended,
            field,
            static_cast<uint32_t>(dotOfBytes<int8_t, int8_t>(x, y)),
            static_cast<uint32_t>(dotOfBytes<int8_t, uint8_t>(x, y)),
            static_cast<uint32_t>(
                std::min<int64_t>(UINT32_MAX, dotOfBytes<uint8_t, uint8_t>(x, y) + 0xfffe0000))};
}

TEST_F(Instructions, CarriesBitFieldsAndDotProductsAreExact) {
    std::mt19937 random(1);
    const auto x = share<uint32_t>(4096);
    const auto y = share<uint32_t>(x.size());
    std::ranges::generate(x, std::ref(random));
    std::ranges::generate(y, std::ref(random));
    const auto out = share<uint32_t>(10 * x.size());
    run(zello::createKernel(module("instructions"), "integers", x.data(), y.data(), out.data()), x.size());
    for (size_t i = 0; i < x.size(); ++i)
        ASSERT_EQ(copyOf(out.subspan(10 * i, 10)), modelIntegers(x[i], y[i])) << x[i] << ", " << y[i];
}

} // namespace
