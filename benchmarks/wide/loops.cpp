#include "families.h"

#include <numeric>

namespace suite {
namespace {

constexpr size_t gridItems = size_t{64} * 256;

Workload gridAxpy(Size size) {
    const int n = static_cast<int>(choose(size, 100'000, 12'000'000, 60'000'000));
    return {
        line(size == Size::Large ? 16 * gridItems : gridItems),
        {256, 1},
        {Floats(n), randomFloats(n, 1), randomFloats(n, 2), n},
        eachResult(1e-6, [](const Workload &w, size_t i) { return 3.0 * w.input(1)[i] + w.input(2)[i]; })};
}

Workload gridDot(Size size) {
    const int n = static_cast<int>(choose(size, 100'000, 12'000'000, 60'000'000));
    const size_t groups = (size == Size::Large ? 16 * gridItems : gridItems) / 256;
    const auto reference = [=](const Workload &w) {
        Results sums(groups);
        for (size_t i = 0; i < w.input(1).size(); ++i)
            sums[i / 256 % groups] += double{w.input(1)[i]} * w.input(2)[i];
        return sums;
    };
    return {line(256 * groups),
            {256, 1},
            {Floats(groups), randomFloats(n, 1), randomFloats(n, 2), n},
            allResults(1e-5, reference)};
}

Workload rowDot(Size size) {
    const size_t rows = choose(size, 256, 4096, 1 << 16);
    const size_t n = choose(size, 250, 3000, 1000);
    const auto reference = [n](const Workload &w, size_t row) {
        return std::inner_product(w.input(2).begin(), w.input(2).end(), &w.input(1)[row * n], 0.0);
    };
    return {line(rows),
            {64, 1},
            {Floats(rows), randomFloats(rows * n, 1), randomFloats(n, 2), static_cast<int>(n)},
            eachResult(1e-4, reference)};
}

Workload rowDotBytes(Size size) {
    const size_t rows = choose(size, 256, 4096, 1 << 16);
    const size_t n = choose(size, 512, 4096, 4096);
    const auto reference = [n](const Workload &w, size_t row) {
        int sum = 0;
        for (size_t k = 0; k < n; ++k)
            sum += static_cast<int8_t>(w.input<uint8_t>(1)[row * n + k]) *
                   static_cast<int8_t>(w.input<uint8_t>(2)[k]);
        return sum;
    };
    return {line(rows),
            {64, 1},
            {Integers(rows), randomBelow<uint8_t>(256, rows * n, 1), randomBelow<uint8_t>(256, n, 2),
             static_cast<int>(n)},
            eachResult(0, reference)};
}

Workload rowSoftmax(Size size) {
    const size_t rows = choose(size, 256, 8192, 1 << 17);
    const size_t n = choose(size, 100, 500, 500);
    const auto reference = [n](const Workload &w) {
        Results results(w.input(1).size());
        std::ranges::transform(w.input(1), results.begin(), [](double x) { return std::exp(x); });
        for (double *row = results.data(); row != results.data() + results.size(); row += n)
            std::for_each(row, row + n, [sum = std::accumulate(row, row + n, 0.0)](double &x) { x /= sum; });
        return results;
    };
    return {line(rows),
            {64, 1},
            {Floats(rows * n), randomFloats(rows * n, 1), static_cast<int>(n)},
            allResults(1e-7, reference)};
}

Workload columnSums(Size size) {
    const size_t n = choose(size, 256, 3584, 16384);
    const auto reference = [n](const Workload &w) {
        Results sums(n);
        for (size_t i = 0; i < n * n; ++i)
            sums[i % n] += w.input(1)[i];
        return sums;
    };
    return {line(n),
            {128, 1},
            {Floats(n), randomFloats(n * n, 1), static_cast<int>(n)},
            allResults(1e-4, reference)};
}

Workload plainGemm(Size size) {
    const size_t n = choose(size, 80, 528, 4096);
    return {square(n),
            {16, 16},
            {Floats(n * n), randomFloats(n * n, 1), randomFloats(n * n, 2), static_cast<int>(n)},
            checkProduct(n)};
}

Workload nearestCentre(Size size) {
    const size_t n = choose(size, 1 << 10, 1 << 17, 1 << 22);
    constexpr int count = 20;
    constexpr int dimensions = 12;
    // Two centres may be as near as rounding can tell.
    const auto check = [](const Workload &w, const Results &output) {
        const auto distance = [&](size_t point, size_t centre) {
            double sum = 0;
            for (size_t d = 0; d < dimensions; ++d)
                sum +=
                    std::pow(w.input(1)[point * dimensions + d] - w.input(2).at(centre * dimensions + d), 2);
            return sum;
        };
        return compare(output, w.stride, 0, [&](size_t i) {
            auto best = static_cast<size_t>(output[i]);
            for (size_t centre = 0; centre < count; ++centre)
                best = distance(i, centre) < distance(i, best) - 1e-5 ? centre : best;
            return static_cast<double>(best);
        });
    };
    return {line(n),
            {128, 1},
            {Integers(n), randomFloats(n * dimensions, 1), randomFloats(size_t{count} * dimensions, 2), count,
             dimensions},
            check};
}

} // namespace

std::vector<Kernel> loopKernels() {
    return {{"grid_axpy", gridAxpy},     {"grid_dot", gridDot},
            {"row_dot", rowDot},         {"row_dot_bytes", rowDotBytes},
            {"row_softmax", rowSoftmax}, {"column_sums", columnSums},
            {"plain_gemm", plainGemm},   {"nearest_centre", nearestCentre}};
}

} // namespace suite
