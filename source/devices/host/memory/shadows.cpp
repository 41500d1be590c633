#include "devices/host/memory/shadows.h"

#include <algorithm>
#include <utility>

namespace nadir::host {

bool Shadows::isAskedFor(const void *wish, size_t size) {
    constexpr uint64_t endOfAddresses = uint64_t{1} << 56;
    constexpr uint64_t leastBytes = uint64_t{1} << 40;
    return reinterpret_cast<uintptr_t>(wish) >= endOfAddresses && size >= leastBytes;
}

void Shadows::add(std::byte *start, size_t size) {
    os::showZeros(start, size);
    const std::lock_guard lock(mutex_);
    ranges_.emplace(start, Range{size});
}

void Shadows::remove(std::byte *start) noexcept {
    const std::lock_guard lock(mutex_);
    ranges_.erase(start);
}

bool Shadows::contains(const std::byte *address) {
    const std::lock_guard lock(mutex_);
    return ranges_.rangeAt(address) != ranges_.end();
}

void Shadows::clear(std::byte *start, size_t size) {
    const std::lock_guard lock(mutex_);
    for (const auto &[shadow, range] : ranges_) {
        std::byte *first = std::max(start, shadow);
        if (const std::byte *end = std::min(start + size, shadow + range.size); first < end)
            os::showZeros(first, static_cast<size_t>(end - first));
    }
}

Shadows::Piece Shadows::cut(size_t size) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<os::SharedMemory> slab = slab_.lock();
    if (!slab || size > slabBytes - cutBytes_) {
        slab_ = slab = os::SharedMemory::create(slabBytes);
        cutBytes_ = 0;
    }
    return {std::move(slab), std::exchange(cutBytes_, cutBytes_ + size)};
}

} // namespace nadir::host
