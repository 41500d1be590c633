#include "families.h"

namespace suite {
namespace {

/// Calls `visit(dx, dy, value)` for the pixels around one. `place` maps a coordinate into the image, or to
/// -1.
template <class Pixels, class Place, class Visit>
void forEachAround(const Pixels &pixels, int n, size_t pixel, int radius, Place place, Visit visit) {
    for (int dy = -radius; dy <= radius; ++dy) {
        for (int dx = -radius; dx <= radius; ++dx) {
            const int x = place(static_cast<int>(pixel) % n + dx);
            const int y = place(static_cast<int>(pixel) / n + dy);
            if (x >= 0 && y >= 0)
                visit(dx, dy, pixels[static_cast<size_t>(y) * n + x]);
        }
    }
}

Workload scaleWide(Size size) {
    const size_t n = choose(size, 1 << 16, 1 << 24, 1 << 26);
    return {line(n / 16),
            {256, 1},
            {Floats(n), randomFloats(n, 1)},
            eachResult(0, [](const Workload &w, size_t i) { return 2 * w.input(1)[i]; })};
}

Workload gray(Size size) {
    const size_t n = choose(size, 1 << 16, 1 << 24, 1 << 26);
    const auto reference = [](const Workload &w, size_t i) {
        const uint8_t *rgb = &w.input<uint8_t>(1)[3 * i];
        return (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2]) >> 8;
    };
    return {line(n), {256, 1}, {Bytes(n), randomBelow<uint8_t>(256, 3 * n, 1)}, eachResult(0, reference)};
}

Workload heat(Size size) {
    const uint32_t n = choose(size, 32, 192, 384);
    const size_t plane = size_t{n} * n;
    const auto reference = [=](const Workload &w, size_t i) {
        const Doubles &in = w.input<double>(1);
        for (const size_t position : {i % n, i / n % n, i / plane})
            if (position == 0 || position == n - 1)
                return 0.0;
        return 0.4 * in[i] +
               0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - plane] + in[i + plane]);
    };
    return {{n, n * n},
            {32, 4},
            {Doubles(n * plane), randomDoubles(n * plane, 1), static_cast<int>(n)},
            eachResult(1e-12, reference)};
}

Workload sobel(Size size) {
    const int n = static_cast<int>(choose(size, 256, 3072, 8192));
    const auto reference = [n](const Workload &w, size_t i) {
        int across = 0;
        int down = 0;
        forEachAround(
            w.input<uint8_t>(1), n, i, 1, [n](int at) { return std::clamp(at, 0, n - 1); },
            [&](int dx, int dy, int value) {
                across += dx * (2 - std::abs(dy)) * value;
                down += dy * (2 - std::abs(dx)) * value;
            });
        return std::min(255, std::abs(across) + std::abs(down));
    };
    return {square(n),
            {16, 16},
            {Bytes(area(n)), randomBelow<uint8_t>(64, area(n), 1), n},
            eachResult(0, reference)};
}

Workload life(Size size) {
    const int n = static_cast<int>(choose(size, 240, 2000, 8000));
    const auto reference = [n](const Workload &w, size_t i) {
        int alive = 0;
        forEachAround(
            w.input<uint8_t>(1), n, i, 1, [n](int at) { return (at + n) % n; },
            [&](int, int, int value) { alive += value; });
        return alive == 3 || (alive == 4 && w.input<uint8_t>(1)[i] != 0) ? 1 : 0;
    };
    return {square(n),
            {16, 16},
            {Bytes(area(n)), randomBelow<uint8_t>(2, area(n), 1), n},
            eachResult(0, reference)};
}

Workload lattice(Size size) {
    const int n = static_cast<int>(choose(size, 256, 2048, 8192));
    const auto reference = [n](const Workload &w, size_t i) {
        double sum = -4.0 * w.input(1)[i];
        forEachAround(
            w.input(1), n, i, 1, [n](int at) { return (at + n) % n; },
            [&](int dx, int dy, double value) { sum += std::abs(dx) + std::abs(dy) == 1 ? value : 0; });
        return sum;
    };
    return {square(n), {32, 8}, {Floats(area(n)), randomFloats(area(n), 1), n}, eachResult(1e-5, reference)};
}

Workload convolve(Size size) {
    const int n = static_cast<int>(choose(size, 128, 1536, 8192));
    constexpr int radius = 3;
    constexpr int side = 2 * radius + 1;
    const auto reference = [n](const Workload &w, size_t i) {
        double sum = 0;
        forEachAround(
            w.input(1), n, i, radius, [n](int at) { return at < n ? at : -1; },
            [&](int dx, int dy, double value) {
                sum += value * w.input(2)[(dy + radius) * side + dx + radius];
            });
        return sum;
    };
    return {square(n),
            {16, 16},
            {Floats(area(n)), randomFloats(area(n), 1), randomFloats(area(side), 2), n, radius},
            eachResult(1e-5, reference)};
}

Workload pool(Size size) {
    const size_t n = choose(size, 112, 1600, 4000);
    const auto reference = [n](const Workload &w, size_t i) {
        const float *corner = &w.input(1)[4 * (i / n) * n + 2 * (i % n)];
        return std::max({corner[0], corner[1], corner[2 * n], corner[2 * n + 1]});
    };
    return {line(n * n),
            {256, 1},
            {Floats(n * n), randomFloats(4 * n * n, 1), static_cast<int>(n)},
            eachResult(0, reference)};
}

} // namespace

std::vector<Kernel> neighbourKernels() {
    return {{"scale_wide", scaleWide}, {"gray", gray}, {"heat", heat},
            {"sobel", sobel},          {"life", life}, {"lattice", lattice},
            {"convolve", convolve},    {"pool", pool}};
}

} // namespace suite
