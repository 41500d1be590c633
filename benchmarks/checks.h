// What the workloads of all suites use.
#pragma once

#include "workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace suite {

/// Each result may be off by `tolerance` times its size, or times 1 if it is smaller. `mayDiffer` results
/// are let off altogether.
template <class Reference>
std::string compare(const Results &output, size_t stride, double tolerance, const Reference &reference,
                    size_t mayDiffer = 0) {
    size_t differing = 0;
    for (size_t i = 0; i < output.size(); i += stride) {
        const double expected = reference(i);
        const bool close = std::abs(output[i] - expected) <= tolerance * std::max(1.0, std::abs(expected));
        if (!close && ++differing > mayDiffer)
            return fmt::format("result {} is {}, not {}", i, output[i], expected);
    }
    return "";
}

/// For the product of the first two inputs, which are square matrices.
inline Check checkProduct(size_t n) {
    return [n](const Workload &w, const Results &c) {
        return compare(c, w.stride, 1e-5, [n, &a = w.input(1), &b = w.input(2)](size_t i) {
            double sum = 0;
            for (size_t k = 0; k < n; ++k)
                sum += double{a[i / n * n + k]} * b[k * n + i % n];
            return sum;
        });
    };
}

/// Uniform in [0, limit), and the same with every standard library.
template <class Element>
std::vector<Element> randomBelow(uint64_t limit, size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<Element> values(count);
    for (Element &value : values)
        value = static_cast<Element>(random() * limit >> 32);
    return values;
}

/// Uniform in [0, 1).
inline Floats randomFloats(size_t count, unsigned seed) {
    Floats values = randomBelow<float>(1 << 24, count, seed);
    for (float &value : values)
        value *= 0x1p-24F;
    return values;
}

inline Doubles randomDoubles(size_t count, unsigned seed) {
    const Floats values = randomFloats(count, seed);
    return {values.begin(), values.end()};
}

inline std::array<uint32_t, 2> line(size_t n) {
    return {static_cast<uint32_t>(n), 1};
}

inline std::array<uint32_t, 2> square(size_t n) {
    return {static_cast<uint32_t>(n), static_cast<uint32_t>(n)};
}

inline size_t area(size_t side) {
    return side * side;
}

inline uint32_t choose(Size size, uint32_t small, uint32_t full, uint32_t large) {
    return std::array{small, full, large}.at(static_cast<size_t>(size));
}

} // namespace suite
