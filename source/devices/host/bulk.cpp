#include "devices/host/bulk.h"

#include <immintrin.h>

#include <algorithm>
#include <cstring>

namespace nadir::host {
namespace {

constexpr size_t cacheLineBytes = 64;

[[gnu::target("avx")]] void streamLines(std::byte *to, const std::byte *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += cacheLineBytes) {
        const auto *source = reinterpret_cast<const __m256i *>(from + at);
        const __m256i low = _mm256_loadu_si256(source);
        const __m256i high = _mm256_loadu_si256(source + 1);
        _mm256_stream_si256(reinterpret_cast<__m256i *>(to + at), low);
        _mm256_stream_si256(reinterpret_cast<__m256i *>(to + at) + 1, high);
    }
}

size_t bytesToNextLine(const std::byte *address) {
    return -reinterpret_cast<uintptr_t>(address) % cacheLineBytes;
}

/// It leaves streaming stores unfenced.
void transfer(std::byte *to, std::span<const std::byte> from, Stores stores) {
    const bool streams = stores == Stores::Streaming && __builtin_cpu_supports("avx");
    const size_t head = streams ? std::min(from.size(), bytesToNextLine(to)) : from.size();
    const size_t tail = head + (from.size() - head) / cacheLineBytes * cacheLineBytes;
    std::memcpy(to, from.data(), head);
    if (streams) {
        streamLines(to + head, from.data() + head, tail - head);
        std::memcpy(to + tail, from.data() + tail, from.size() - tail);
    }
}

} // namespace

void copyBytes(std::byte *to, std::span<const std::byte> from, Stores stores) {
    transfer(to, from, stores);
    _mm_sfence();
}

void fillBytes(std::span<std::byte> to, std::span<const std::byte> pattern, Stores stores) {
    if (stores == Stores::Cached && std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
        std::memset(to.data(), static_cast<int>(pattern[0]), to.size());
        return;
    }
    // Double what is written up to a size that stays in the first cache, then repeat that.
    const size_t longestStep = std::max<size_t>(stores == Stores::Cached ? 16 << 10 : 2 << 10, pattern.size());
    std::memcpy(to.data(), pattern.data(), pattern.size());
    for (size_t done = pattern.size(); done < to.size();) {
        const size_t step = std::min({done, longestStep, to.size() - done});
        transfer(to.data() + done, to.first(step), done < longestStep ? Stores::Cached : stores);
        done += step;
    }
    _mm_sfence();
}

} // namespace nadir::host
