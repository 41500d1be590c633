// It is compiled for the machine that builds it.

#include "machine_limits.h"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

namespace suite {
namespace {

using Line = float __attribute__((vector_size(64), may_alias));

unsigned threadCount() {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    return static_cast<unsigned>(CPU_COUNT(&cpus));
}

/// `body(first, count)` gets each thread's share of `units`. Returns units a second.
double rateOf(size_t units, const std::function<void(size_t, size_t)> &body) {
    const size_t share = units / threadCount() / 4096 * 4096;
    const double seconds = bestSeconds([&] {
        std::vector<std::jthread> threads(threadCount());
        for (size_t i = 0; i < threads.size(); ++i)
            threads[i] = std::jthread(body, i * share, share);
    });
    return static_cast<double>(share * threadCount()) / seconds;
}

/// Each line of `to` gets one of `from`, which moves on by `step` bytes.
void stream(char *to, const char *from, size_t step, size_t bytes) {
    for (const char *end = to + bytes; to != end; to += sizeof(Line), from += step) {
#ifdef __AVX512F__
        _mm512_stream_si512(reinterpret_cast<__m512i *>(to), _mm512_loadu_si512(from));
#else
        for (int part = 0; part < 4; ++part)
            _mm_stream_si128(reinterpret_cast<__m128i *>(to) + part,
                             _mm_loadu_si128(reinterpret_cast<const __m128i *>(from) + part));
#endif
    }
    _mm_sfence();
}

void keep(const Line &value) {
    asm volatile("" : : "m"(value));
}

} // namespace

double bestSeconds(const std::function<void()> &run) {
    using Clock = std::chrono::steady_clock;
    Clock::duration best = Clock::duration::max();
    for (int turn = 0; turn < 9; ++turn) {
        const auto start = Clock::now();
        run();
        best = std::min(best, Clock::now() - start);
    }
    return std::chrono::duration<double>(best).count();
}

double bestCopyRate(std::span<char> to, std::span<const char> from) {
    return std::max(
        rateOf(to.size(), [&](size_t at, size_t bytes) { std::memcpy(&to[at], &from[at], bytes); }),
        rateOf(to.size(), [&](size_t at, size_t bytes) { stream(&to[at], &from[at], sizeof(Line), bytes); }));
}

double bestFillRate(std::span<char> to) {
    const std::array<char, sizeof(Line)> pattern{1, 2, 3};
    return std::max(
        rateOf(to.size(), [&](size_t at, size_t bytes) { std::memset(&to[at], 1, bytes); }),
        rateOf(to.size(), [&](size_t at, size_t bytes) { stream(&to[at], pattern.data(), 0, bytes); }));
}

double readRate(std::span<const char> from) {
    return rateOf(from.size(), [&](size_t at, size_t bytes) {
        // Several streams at once are quicker than one.
        const auto *lines = reinterpret_cast<const Line *>(&from[at]);
        const size_t quarter = bytes / sizeof(Line) / 4;
        Line sum{};
        for (size_t i = 0; i < quarter; ++i)
            sum += lines[i] + lines[quarter + i] + (lines[2 * quarter + i] + lines[3 * quarter + i]);
        keep(Line(sum));
    });
}

double peakOperations() {
    constexpr size_t chains = __BIGGEST_ALIGNMENT__ / 5;
    const double rounds = rateOf(size_t{threadCount()} << 22, [](size_t, size_t count) {
        std::array<Line, chains> sums;
        for (size_t chain = 0; chain < chains; ++chain)
            sums[chain] = Line{} + static_cast<float>(chain);
        for (size_t round = 0; round < count; ++round) {
#pragma GCC unroll 16
            for (size_t chain = 0; chain < chains; ++chain)
                sums[chain] = sums[chain] * 0.5F + 1.0F;
        }
#pragma GCC unroll 16
        for (size_t chain = 0; chain < chains; ++chain)
            keep(Line(sums[chain]));
    });
    return rounds * chains * sizeof(Line) / sizeof(float);
}

} // namespace suite
