#include "devices/host/queue/bulk.h"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace nadir::host {
namespace {

constexpr size_t cacheLineBytes = 64;

/// `offsets` masks the offset into `from`: with 0, every line gets the same.
[[gnu::target("avx")]] void streamLines(std::span<std::byte> to, const std::byte *from, size_t offsets) {
    for (size_t at = 0; at < to.size(); at += cacheLineBytes) {
        const auto *source = reinterpret_cast<const __m256i *>(from + (at & offsets));
        const __m256i low = _mm256_loadu_si256(source);
        const __m256i high = _mm256_loadu_si256(source + 1);
        _mm256_stream_si256(reinterpret_cast<__m256i *>(&to[at]), low);
        _mm256_stream_si256(reinterpret_cast<__m256i *>(&to[at]) + 1, high);
    }
    _mm_sfence();
}

/// The offsets between which whole cache lines are to be streamed. They are equal if there are none.
std::pair<size_t, size_t> findLines(std::span<std::byte> to, Stores stores) {
    const size_t head = -reinterpret_cast<uintptr_t>(to.data()) % cacheLineBytes;
    if (stores == Stores::Cached || to.size() < head || !__builtin_cpu_supports("avx"))
        return {to.size(), to.size()};
    return {head, head + (to.size() - head) / cacheLineBytes * cacheLineBytes};
}

void repeat(std::span<std::byte> to, std::span<const std::byte> pattern) {
    // Double what is written up to a size that stays in the cache, then repeat that.
    const size_t longestStep = std::max(size_t{16} << 10, pattern.size());
    std::memcpy(to.data(), pattern.data(), pattern.size());
    for (size_t done = pattern.size(); done < to.size();) {
        const size_t step = std::min({done, longestStep, to.size() - done});
        std::memcpy(&to[done], to.data(), step);
        done += step;
    }
}

} // namespace

void copyBytes(std::byte *to, std::span<const std::byte> from, Stores stores) {
    const auto [first, end] = findLines({to, from.size()}, stores);
    std::memcpy(to, from.data(), first);
    if (first != end)
        streamLines({to + first, end - first}, from.data() + first, SIZE_MAX);
    std::memcpy(to + end, from.data() + end, from.size() - end);
}

void fillBytes(std::span<std::byte> to, std::span<const std::byte> pattern, Stores stores) {
    const auto [first, end] = findLines(to, stores);
    if (first != end && cacheLineBytes % pattern.size() == 0) {
        std::array<std::byte, 2 * cacheLineBytes> lines{};
        repeat(lines, pattern);
        std::memcpy(to.data(), lines.data(), first);
        streamLines(to.subspan(first, end - first), &lines[first], 0);
        std::memcpy(to.data() + end, &lines[first], to.size() - end);
    } else if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
        std::memset(to.data(), static_cast<int>(pattern[0]), to.size());
    } else {
        repeat(to, pattern);
    }
}

} // namespace nadir::host
