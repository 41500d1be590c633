#include "families.h"

#include <complex>
#include <numbers>
#include <numeric>

namespace suite {
namespace {

size_t countFor(Size size) {
    return choose(size, 1 << 14, 1 << 21, 1 << 26);
}

Workload gammaCurve(Size size) {
    const size_t n = countFor(size);
    constexpr float exponent = 2.2F;
    return {line(n),
            {256, 1},
            {Floats(n), randomFloats(n, 1), exponent},
            eachResult(
                2e-6, [](const Workload &w, size_t i) { return std::pow(double{w.input(1)[i]}, exponent); })};
}

Workload crossEntropy(Size size) {
    const size_t n = countFor(size);
    const auto reference = [](const Workload &w, size_t i) {
        const double p = w.input(1)[i];
        const float q = w.input(2)[i];
        return -p * std::log(double{q + 1e-6F}) - (1 - p) * std::log(double{1 - q + 1e-6F});
    };
    return {
        line(n), {256, 1}, {Floats(n), randomFloats(n, 1), randomFloats(n, 2)}, eachResult(1e-5, reference)};
}

Workload gelu(Size size) {
    const size_t n = countFor(size);
    const auto reference = [](const Workload &w, size_t i) {
        const double x = 8.0 * w.input(1)[i] - 4;
        return 0.5 * x * (1 + std::tanh(0.7978846 * (x + 0.044715 * x * x * x)));
    };
    return {line(n), {256, 1}, {Floats(n), randomFloats(n, 1)}, eachResult(1e-5, reference)};
}

Workload logNormal(Size size) {
    const size_t n = countFor(size) / 2;
    const auto reference = [](const Workload &w, size_t i) {
        return std::exp(0.25 * std::sqrt(-2 * std::log(1 - w.input<double>(1)[i])) *
                        std::cos(2 * std::numbers::pi * w.input<double>(2)[i]));
    };
    return {line(n),
            {256, 1},
            {Doubles(n), randomDoubles(n, 1), randomDoubles(n, 2)},
            eachResult(1e-14, reference)};
}

Workload fftPass(Size size) {
    const size_t n = countFor(size) / 2;
    constexpr int span = 256;
    const auto reference = [n](const Workload &w, size_t part) {
        const size_t place = part / 2;
        const size_t i = place / span / 2 * span + place % span;
        const auto at = [&](size_t j) {
            return std::complex<double>(w.input(1)[2 * j], w.input(1)[2 * j + 1]);
        };
        const double angle = -std::numbers::pi * static_cast<double>(place % (size_t{2} * span)) / span;
        const std::complex<double> result = at(i) + at(i + n) * std::polar(1.0, angle);
        return part % 2 == 0 ? result.real() : result.imag();
    };
    return {line(n), {64, 1}, {Floats(4 * n), randomFloats(4 * n, 1), span}, eachResult(1e-5, reference)};
}

Workload counterRandom(Size size) {
    const size_t n = 2 * countFor(size);
    constexpr int key = 2027;
    const auto reference = [](const Workload &, size_t i) {
        auto left = static_cast<uint32_t>(i);
        uint32_t right = 0;
        for (uint32_t round = 0; round < 10; ++round) {
            const uint64_t product = left * uint64_t{0xd256d193};
            left = static_cast<uint32_t>(product >> 32) ^ right ^ (key + round * 0x9e3779b9);
            right = static_cast<uint32_t>(product);
        }
        return static_cast<int>(left);
    };
    return {line(n), {256, 1}, {Integers(n), key}, eachResult(0, reference)};
}

Workload collatz(Size size) {
    const size_t n = countFor(size) / 16;
    const auto reference = [](const Workload &, size_t i) {
        int steps = 0;
        for (uint64_t value = i + 1; value != 1; ++steps)
            value = value % 2 == 0 ? value / 2 : 3 * value + 1;
        return steps;
    };
    return {line(n), {64, 1}, {Integers(n)}, eachResult(0, reference)};
}

Workload editDistance(Size size) {
    const size_t n = countFor(size) / 32;
    constexpr int length = 24;
    const auto reference = [](const Workload &w, size_t i) {
        std::array<int, length + 1> row{};
        std::iota(row.begin(), row.end(), 0);
        for (const uint8_t letter : w.input<uint8_t>(2)) {
            const auto above = row;
            ++row[0];
            for (size_t k = 0; k < length; ++k)
                row[k + 1] = std::min({above[k + 1] + 1, row[k] + 1,
                                       above[k] + (w.input<uint8_t>(1)[i * length + k] == letter ? 0 : 1)});
        }
        return row.back();
    };
    return {line(n),
            {64, 1},
            {Integers(n), randomBelow<uint8_t>(4, n * length, 1), randomBelow<uint8_t>(4, 16, 2), length},
            eachResult(0, reference)};
}

} // namespace

std::vector<Kernel> mathKernels() {
    return {{"gamma_curve", gammaCurve}, {"cross_entropy", crossEntropy}, {"gelu", gelu},
            {"log_normal", logNormal},   {"fft_pass", fftPass},           {"counter_random", counterRandom},
            {"collatz", collatz},        {"edit_distance", editDistance}};
}

} // namespace suite
