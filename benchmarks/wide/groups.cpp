#include "families.h"

#include <numeric>

namespace suite {
namespace {

constexpr uint32_t groupItems = 256;

/// For a kernel that does to each group's part of its input what `change(first, end)` does.
template <class Change>
Workload inGroups(size_t n, uint32_t limit, Change change) {
    const auto reference = [=](const Workload &w) {
        Integers values = w.input<int>(1);
        for (size_t first = 0; first < n; first += groupItems)
            change(&values[first], &values[first] + groupItems);
        return values;
    };
    return {line(n), {groupItems, 1}, {Integers(n), randomBelow<int>(limit, n, 1)}, allResults(0, reference)};
}

Workload transpose(Size size) {
    const size_t n = choose(size, 256, 3008, 8192);
    return {square(n),
            {16, 16},
            {Floats(n * n), randomFloats(n * n, 1), static_cast<int>(n)},
            eachResult(0, [n](const Workload &w, size_t i) { return w.input(1)[i % n * n + i / n]; })};
}

Workload groupScan(Size size) {
    return inGroups(choose(size, 1 << 14, 1 << 22, 1 << 26), 1000,
                    [](int *first, int *end) { std::partial_sum(first, end, first); });
}

Workload groupSort(Size size) {
    return inGroups(choose(size, 1 << 12, 1 << 19, 1 << 24), 1 << 30,
                    [](int *first, int *end) { std::sort(first, end); });
}

Workload normalizeRows(Size size) {
    const size_t rows = choose(size, 64, 4096, 1 << 15);
    const size_t n = choose(size, 768, 2000, 2000);
    const auto reference = [n](const Workload &w) {
        Results results(w.input(1).begin(), w.input(1).end());
        for (double *row = results.data(); row != results.data() + results.size(); row += n) {
            const double norm =
                std::sqrt(std::inner_product(row, row + n, row, 0.0) / static_cast<double>(n));
            std::for_each(row, row + n, [=](double &x) { x /= norm; });
        }
        return results;
    };
    return {line(rows * groupItems),
            {groupItems, 1},
            {Floats(rows * n), randomFloats(rows * n, 1), static_cast<int>(n)},
            allResults(1e-5, reference)};
}

Workload blockedGemm(Size size) {
    const size_t n = choose(size, 128, 576, 4096);
    return {square(n / 4),
            {16, 16},
            {Floats(n * n), randomFloats(n * n, 1), randomFloats(n * n, 2), static_cast<int>(n)},
            checkProduct(n)};
}

Workload butterfly(Size size) {
    constexpr int width = 4;
    Workload workload =
        inGroups(choose(size, 1 << 14, 1 << 21, 1 << 26), 1000, [](int *first, const int *end) {
            for (; first != end; first += width) {
                const Integers given(first, first + width);
                for (int round = 0; round < 8; ++round)
                    std::ranges::transform(given, first,
                                           [sum = std::accumulate(first, first + width, 0)](int value) {
                                               return sum >> 2 ^ value;
                                           });
            }
        });
    workload.arguments.emplace_back(width);
    return workload;
}

Workload byteCounts(Size size) {
    const int n = static_cast<int>(choose(size, 100'000, 12'000'000, 240'000'000));
    const auto reference = [](const Workload &w) {
        Integers counts(groupItems);
        for (const uint8_t byte : w.input<uint8_t>(1))
            ++counts[byte];
        return counts;
    };
    return {line(size_t{groupItems} * choose(size, 8, 128, 1024)),
            {groupItems, 1},
            {Integers(groupItems), randomBelow<uint8_t>(256, n, 1), n},
            allResults(0, reference)};
}

} // namespace

std::vector<Kernel> groupKernels() {
    return {{"transpose", transpose},          {"group_scan", groupScan},     {"group_sort", groupSort},
            {"normalize_rows", normalizeRows}, {"blocked_gemm", blockedGemm}, {"butterfly", butterfly},
            {"byte_counts", byteCounts}};
}

} // namespace suite
