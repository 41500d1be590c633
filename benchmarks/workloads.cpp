#include "checks.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace suite {
namespace {

Workload empty(Size) {
    return {{1, 1}, {1, 1}, {}, nullptr};
}

Workload triad(Size size) {
    const uint32_t n = choose(size, 1 << 14, 1 << 24, 1 << 26);
    const auto check = [](const Workload &w, const Results &a) {
        return compare(a, w.stride, 1e-6,
                       [&b = w.input(1), &c = w.input(2)](size_t i) { return b[i] + 3.0 * c[i]; });
    };
    return {{n, 1}, {256, 1}, {Floats(n), randomFloats(n, 1), randomFloats(n, 2), 3.0F}, check};
}

Workload sgemm(Size size) {
    const size_t n = choose(size, 48, 512, 4096);
    return {square(n),
            {16, 16},
            {Floats(n * n), randomFloats(n * n, 1), randomFloats(n * n, 2), static_cast<int>(n)},
            checkProduct(n)};
}

Workload reduce(Size size) {
    const uint32_t n = choose(size, 1 << 12, 1 << 24, 1 << 26);
    constexpr uint32_t group = 256;
    const auto check = [](const Workload &w, const Results &sums) {
        return compare(sums, w.stride, 1e-6, [in = w.input(1).data()](size_t i) {
            return std::accumulate(in + i * group, in + (i + 1) * group, 0.0);
        });
    };
    return {{n, 1}, {group, 1}, {Floats(n / group), randomFloats(n, 1)}, check};
}

Workload mandelbrot(Size size) {
    const size_t n = choose(size, 64, 1024, 8192);
    const auto rounds = [n](size_t pixel) {
        const auto scaled = [n](size_t position) {
            return 3.0F * static_cast<float>(position) / static_cast<float>(n);
        };
        const float cx = -2.0F + scaled(pixel % n);
        const float cy = -1.5F + scaled(pixel / n);
        int i = 0;
        for (float x = 0, y = 0; i < 256 && x * x + y * y < 4.0F; ++i)
            std::tie(x, y) = std::pair(x * x - y * y + cx, 2 * x * y + cy);
        return i;
    };
    // On the set's edge, whether a multiply and an add are fused changes the count.
    const auto check = [=](const Workload &w, const Results &out) {
        return compare(out, w.stride, 0, rounds, n * n / w.stride / 500);
    };
    return {square(n), {64, 4}, {Floats(n * n), static_cast<int>(n)}, check};
}

Workload blackScholes(Size size) {
    const uint32_t n = choose(size, 1 << 11, 1 << 22, 1 << 26);
    const auto check = [](const Workload &w, const Results &call) {
        return compare(call, w.stride, 1e-4, [&u = w.input(1), &v = w.input(2)](size_t i) {
            constexpr double strike = 100;
            constexpr double rate = 0.02;
            constexpr double volatility = 0.3;
            const auto normal = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
            const double spot = 50 + 100.0 * u[i];
            const double years = 0.25 + 2.0 * v[i];
            const double spread = volatility * std::sqrt(years);
            const double d1 =
                (std::log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
            return spot * normal(d1) - strike * std::exp(-rate * years) * normal(d1 - spread);
        });
    };
    return {{n, 1}, {256, 1}, {Floats(n), randomFloats(n, 1), randomFloats(n, 2)}, check};
}

Workload nbody(Size size) {
    const size_t n = choose(size, 128, 4096, 1 << 17);
    const auto check = [n](const Workload &w, const Results &acceleration) {
        // Terms of both signs cancel, so a small sum still carries the rounding of large ones.
        return compare(
            acceleration, w.stride, 5e-3,
            [n, body = w.input(1).data()](size_t i) {
                const float *me = body + i / 4 * 4;
                double sum = 0;
                for (const float *other = body; i % 4 != 3 && other != body + 4 * n; other += 4) {
                    const std::array<double, 3> d{other[0] - me[0], other[1] - me[1], other[2] - me[2]};
                    const double squared = std::inner_product(d.begin(), d.end(), d.begin(), 0.01);
                    sum += d[i % 4] * other[3] / (squared * std::sqrt(squared));
                }
                return sum;
            },
            n > 4096 ? n / w.stride / 25 : 0);
    };
    return {line(n), {64, 1}, {Floats(4 * n, -1), randomFloats(4 * n, 1), static_cast<int>(n)}, check};
}

Workload stencil(Size size) {
    const size_t n = choose(size, 128, 4096, 8192);
    constexpr float untouched = -1;
    const auto check = [n](const Workload &w, const Results &out) {
        return compare(out, w.stride, 1e-6, [n, &in = w.input(1)](size_t i) {
            const bool inside = i % n > 0 && i / n > 0 && i % n < n - 1 && i / n < n - 1;
            return inside ? 0.2 * (double{in[i]} + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) : untouched;
        });
    };
    return {
        square(n), {64, 4}, {Floats(n * n, untouched), randomFloats(n * n, 1), static_cast<int>(n)}, check};
}

Workload histogram(Size size) {
    const uint32_t n = choose(size, 1 << 14, 1 << 24, 1 << 26);
    constexpr uint32_t bins = 256;
    const auto check = [](const Workload &w, const Results &counts) {
        std::array<int, bins> expected{};
        for (const float value : w.input(1))
            ++expected[static_cast<size_t>(value * bins)];
        return compare(counts, 1, 0, [&](size_t i) { return expected[i]; });
    };
    return {{n / 16, 1}, {bins, 1}, {Integers(bins), randomFloats(n, 1)}, check};
}

Workload spmv(Size size) {
    const size_t n = choose(size, 1 << 10, 1 << 19, 1 << 22);
    const auto check = [n](const Workload &w, const Results &y) {
        return compare(y, w.stride, 1e-5, [n, &value = w.input(1), &x = w.input(2)](size_t row) {
            const uint32_t length = 4 + (static_cast<uint32_t>(row) * 2654435761U >> 28);
            double sum = 0;
            for (size_t k = 0; k < length; ++k)
                sum += double{value[row * 20 + k]} * x[(row + k * k * 37) % n];
            return sum;
        });
    };
    return {line(n),
            {64, 1},
            {Floats(n), randomFloats(20 * n, 1), randomFloats(n, 2), static_cast<int>(n)},
            check};
}

constexpr auto all = std::to_array<Kernel>({
    {"empty", empty},
    {"triad", triad},
    {"sgemm", sgemm},
    {"reduce", reduce},
    {"mandelbrot", mandelbrot},
    {"black_scholes", blackScholes},
    {"nbody", nbody},
    {"stencil", stencil},
    {"histogram", histogram},
    {"spmv", spmv},
});

} // namespace

std::span<const Kernel> kernels() {
    return all;
}

const char *moduleName() {
    return "suite";
}

} // namespace suite
