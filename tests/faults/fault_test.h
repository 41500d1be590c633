#pragma once

#include "language/language_test.h"

#include <random>

/// How the host device runs work-items. GPUs have only the first way.
enum class Lanes : uint8_t { Vectorized, One };

class FaultTest : public LanguageTest {
protected:
    static constexpr size_t bufferWords = 200'000;

    static std::string spirvOf(const std::string &name) { return zello::readSpirv("faults/fault_" + name); }

    ze_module_handle_t load(const std::string &name, Lanes lanes) {
        skipIf(lanes == Lanes::One && !isHost(), "only the host device has a one-lane mode");
        return module("faults/fault_" + name, lanes == Lanes::One ? NADIR_BUILD_FLAG_ONE_LANE : "");
    }

    template <class T>
    std::span<T> shareRandom(size_t count) {
        const auto values = share<T>(count);
        std::ranges::generate(values, [&] { return static_cast<T>(random()); });
        return values;
    }

    /// Runs `kernel(out, in, n)` on a zeroed `out`, and returns that.
    std::span<uint32_t> wordsFrom(ze_module_handle_t from, const char *kernel, std::span<uint32_t> in,
                                  uint32_t n, uint32_t groupSize, uint32_t groups) {
        const auto out = share<uint32_t>(bufferWords);
        run(zello::createKernel(from, kernel, out.data(), in.data(), n), {groupSize, 1, 1}, {groups, 1, 1});
        return out;
    }

    static void expectSameWords(std::span<const uint32_t> got, std::span<const uint32_t> expected) {
        ASSERT_THAT(expected, testing::Contains(testing::Ne(0))) << "nothing was computed to compare with";
        const auto [wrong, right] = std::ranges::mismatch(got, expected);
        if (wrong != got.end())
            ADD_FAILURE() << "word " << wrong - got.begin() << " is " << *wrong << ", not " << *right;
    }

    std::mt19937_64 random{1};
};

/// Each of its tests runs in both ways.
class FaultTestInLanes : public FaultTest, public testing::WithParamInterface<Lanes> {
protected:
    ze_module_handle_t load(const std::string &name) { return FaultTest::load(name, GetParam()); }
};

inline std::string nameOf(Lanes lanes) {
    return lanes == Lanes::One ? "one_lane" : "vectorized";
}

#define RUN_IN_BOTH_WAYS(suite)                                                                              \
    INSTANTIATE_TEST_SUITE_P(Faults, suite, testing::Values(Lanes::Vectorized, Lanes::One),                  \
                             [](const auto &test) { return nameOf(test.param); })
