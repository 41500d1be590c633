#include "families.h"

namespace suite {
namespace {

Floats sortedFloats(size_t count) {
    Floats keys = randomFloats(count, 1);
    std::ranges::sort(keys);
    return keys;
}

Workload scatterMax(Size size) {
    const size_t n = choose(size, 1 << 14, 1 << 22, 1 << 26);
    const uint32_t places = choose(size, 1 << 9, 1 << 16, 1 << 20);
    const auto reference = [=](const Workload &w) {
        Integers most(places);
        for (size_t i = 0; i < n; ++i) {
            int &place = most[w.input<int>(1)[i]];
            place = std::max(place, w.input<int>(2)[i]);
        }
        return most;
    };
    return {line(n),
            {256, 1},
            {Integers(places), randomBelow<int>(places, n, 1), randomBelow<int>(1 << 30, n, 2)},
            allResults(0, reference)};
}

Workload scatterAdd(Size size) {
    const size_t n = choose(size, 1 << 13, 1 << 20, 1 << 25);
    const uint32_t places = choose(size, 1 << 12, 1 << 18, 1 << 22);
    const auto reference = [=](const Workload &w) {
        Results sums(places);
        for (size_t i = 0; i < n; ++i)
            sums[w.input<int>(1)[i]] += w.input(2)[i];
        return sums;
    };
    return {line(n),
            {256, 1},
            {Floats(places), randomBelow<int>(places, n, 1), randomFloats(n, 2)},
            allResults(1e-5, reference)};
}

Workload treeWalk(Size size) {
    const size_t n = choose(size, 1 << 10, 1 << 16, 1 << 22);
    const uint32_t nodes = choose(size, 1 << 10, 1 << 16, 1 << 20);
    const float reach = 8.0F / static_cast<float>(nodes);
    const Floats sorted = sortedFloats(nodes - 1);
    Floats heap(nodes);
    for (uint32_t rank = 1; rank < nodes; ++rank)
        heap[(nodes + rank) >> (std::countr_zero(rank) + 1)] = sorted[rank - 1];
    // All values are multiples of one power of two, so no rounding decides a comparison.
    const auto reference = [=](const Workload &w, size_t i) {
        const double query = w.input(2)[i];
        return static_cast<double>(std::ranges::upper_bound(sorted, query + reach) -
                                   std::ranges::lower_bound(sorted, query - reach));
    };
    return {line(n),
            {64, 1},
            {Integers(n), heap, randomFloats(n, 2), static_cast<int>(nodes), reach},
            eachResult(0, reference)};
}

Workload lowerBound(Size size) {
    const size_t n = choose(size, 1 << 12, 1 << 18, 1 << 24);
    const int keys = static_cast<int>(choose(size, 1000, 1'000'000, 4'000'000));
    const auto reference = [](const Workload &w, size_t i) {
        return static_cast<double>(std::ranges::lower_bound(w.input(1), w.input(2)[i]) - w.input(1).begin());
    };
    return {line(n),
            {256, 1},
            {Integers(n), sortedFloats(keys), randomFloats(n, 2), keys},
            eachResult(0, reference)};
}

Workload sparseRows(Size size) {
    const uint32_t n = choose(size, 1 << 11, 1 << 18, 1 << 22);
    Integers starts{0};
    for (const int length : randomBelow<int>(30, n, 1))
        starts.push_back(starts.back() + length);
    const auto entries = static_cast<size_t>(starts.back());
    const auto reference = [](const Workload &w, size_t row) {
        double sum = 0;
        for (int k = w.input<int>(1)[row]; k < w.input<int>(1)[row + 1]; ++k)
            sum += double{w.input(3)[k]} * w.input(4)[w.input<int>(2)[k]];
        return sum;
    };
    return {
        line(n),
        {128, 1},
        {Floats(n), starts, randomBelow<int>(n, entries, 2), randomFloats(entries, 3), randomFloats(n, 4)},
        eachResult(1e-5, reference)};
}

Workload pairEnergy(Size size) {
    const size_t n = choose(size, 1 << 10, 1 << 15, 1 << 20);
    constexpr int count = 64;
    const auto reference = [n](const Workload &w, size_t i) {
        double energy = 0;
        for (size_t k = 0; k < count; ++k) {
            const size_t other = w.input<int>(2)[k * n + i];
            double squared = 0.5;
            for (size_t d = 0; d < 3; ++d)
                squared += std::pow(w.input(1)[4 * other + d] - w.input(1)[4 * i + d], 2);
            const double inverse = std::pow(squared, -3);
            energy += std::max(0.0, 1.5 - squared) * inverse * (inverse + 1);
        }
        return energy;
    };
    return {line(n),
            {128, 1},
            {Floats(n), randomFloats(4 * n, 1), randomBelow<int>(n, count * n, 2), count},
            eachResult(1e-4, reference)};
}

Workload tableRounds(Size size) {
    const size_t n = choose(size, 1 << 12, 1 << 19, 1 << 25);
    const auto reference = [](const Workload &w, size_t i) {
        int state = w.input<int>(1)[i];
        for (int round = 0; round < 16; ++round) {
            int next = 0;
            for (int table = 0; table < 4; ++table)
                next ^= w.input<int>(2)[256 * table + (state >> 8 * table & 255)];
            state = next;
        }
        return state;
    };
    constexpr uint64_t words = uint64_t{1} << 32;
    return {line(n),
            {256, 1},
            {Integers(n), randomBelow<int>(words, n, 1), randomBelow<int>(words, 1024, 2)},
            eachResult(0, reference)};
}

Workload comparePass(Size size) {
    const size_t n = choose(size, 1 << 16, 1 << 22, 1 << 26);
    constexpr int distance = 64;
    constexpr int length = 1024;
    const auto reference = [](const Workload &w, size_t i) {
        const auto [least, most] = std::minmax(w.input<int>(1)[i], w.input<int>(1)[i ^ distance]);
        return ((i & distance) == 0) == ((i & length) == 0) ? least : most;
    };
    return {line(n),
            {256, 1},
            {Integers(n), randomBelow<int>(1 << 30, n, 1), distance, length},
            eachResult(0, reference)};
}

} // namespace

std::vector<Kernel> irregularKernels() {
    return {{"scatter_max", scatterMax},   {"scatter_add", scatterAdd},  {"tree_walk", treeWalk},
            {"lower_bound", lowerBound},   {"sparse_rows", sparseRows},  {"pair_energy", pairEnergy},
            {"table_rounds", tableRounds}, {"compare_pass", comparePass}};
}

} // namespace suite
