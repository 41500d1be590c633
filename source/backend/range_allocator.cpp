#include "backend/range_allocator.h"

#include <cstdint>

namespace nadir::backend {

std::byte *RangeAllocator::take(size_t size, size_t alignment) {
    // The tightest may start badly. One with room for any padding cannot.
    for (const size_t least : {size, size + alignment - 1}) {
        const auto found = bySize_.lower_bound({least, nullptr});
        if (found == bySize_.end())
            break;
        const auto [room, start] = *found;
        const size_t padding = -reinterpret_cast<uintptr_t>(start) % alignment;
        if (padding + size > room)
            continue;
        if (padding == 0 && size < room) {
            // The usual case allocates nothing.
            auto bySize = bySize_.extract(found);
            auto byStart = byStart_.extract(start);
            bySize.value() = {room - size, start + size};
            byStart.key() = start + size;
            byStart.mapped() = room - size;
            bySize_.insert(std::move(bySize));
            byStart_.insert(std::move(byStart));
            return start;
        }
        remove(start);
        insert(start, padding);
        insert(start + padding + size, room - padding - size);
        return start + padding;
    }
    return nullptr;
}

void RangeAllocator::give(std::byte *start, size_t size) {
    if (const auto next = byStart_.find(start + size); next != byStart_.end()) {
        size += next->second;
        remove(next->first);
    }
    if (const auto next = byStart_.lower_bound(start); next != byStart_.begin()) {
        if (const auto [earlier, length] = *std::prev(next); earlier + length == start) {
            remove(earlier);
            start = earlier;
            size += length;
        }
    }
    insert(start, size);
}

void RangeAllocator::remove(std::byte *start) noexcept {
    bySize_.erase({byStart_.extract(start).mapped(), start});
}

void RangeAllocator::removeWithin(std::byte *start, size_t size) noexcept {
    for (auto range = byStart_.lower_bound(start); range != byStart_.end() && range->first < start + size;)
        remove(range++->first);
}

void RangeAllocator::insert(std::byte *start, size_t size) {
    if (size == 0)
        return;
    std::set<std::pair<size_t, std::byte *>> made{{size, start}}; // Both or neither.
    byStart_.emplace(start, size);
    bySize_.merge(made);
}

} // namespace nadir::backend
