#include "common/memory/range_allocator.h"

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
        const size_t rest = room - padding - size;
        if (padding != 0) {
            insert(start + padding + size, rest);
            change(start, start, padding);
        } else if (rest != 0) {
            change(start, start + size, rest);
        } else {
            remove(start);
        }
        return start + padding;
    }
    return nullptr;
}

void RangeAllocator::give(std::byte *start, size_t size) {
    const auto next = byStart_.lower_bound(start);
    const size_t after = next != byStart_.end() && next->first == start + size ? next->second : 0;
    if (const auto [earlier, before] =
            next != byStart_.begin() ? *std::prev(next) : decltype(byStart_)::value_type();
        before != 0 && earlier + before == start) {
        if (after != 0)
            remove(start + size);
        change(earlier, earlier, before + size + after);
    } else if (after != 0) {
        change(start + size, start, size + after);
    } else {
        insert(start, size);
    }
}

bool RangeAllocator::tryToGive(std::byte *start, size_t size) noexcept try {
    give(start, size);
    return true;
} catch (const std::bad_alloc &) {
    return false;
}

void RangeAllocator::change(std::byte *old, std::byte *start, size_t size) noexcept {
    auto byStart = byStart_.extract(old);
    auto bySize = bySize_.extract({byStart.mapped(), old});
    bySize.value() = {size, start};
    byStart.key() = start;
    byStart.mapped() = size;
    bySize_.insert(std::move(bySize));
    byStart_.insert(std::move(byStart));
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
