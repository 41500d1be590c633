#include "common/memory/range_allocator.h"

#include <cstdint>
#include <memory>

namespace nadir::backend {

RangeAllocator::~RangeAllocator() {
    byStart_.clear_and_dispose(std::default_delete<Free>());
}

std::byte *RangeAllocator::take(size_t size, size_t alignment) {
    // The tightest may start badly. One with room for any padding cannot.
    for (const size_t least : {size, size + alignment - 1}) {
        const auto found = bySize_.lower_bound({least, nullptr});
        if (found == bySize_.end())
            break;
        std::byte *const start = found->start;
        const size_t padding = -reinterpret_cast<uintptr_t>(start) & (alignment - 1);
        if (padding + size > found->size)
            continue;
        const size_t rest = found->size - padding - size;
        if (padding != 0) {
            insert(start + padding + size, rest);
            change(*found, start, padding);
        } else if (rest != 0) {
            change(*found, start + size, rest);
        } else {
            remove(*found);
        }
        return start + padding;
    }
    return nullptr;
}

void RangeAllocator::give(std::byte *start, size_t size) {
    const auto next = byStart_.lower_bound(start);
    const size_t after = next != byStart_.end() && next->start == start + size ? next->size : 0;
    if (Free *earlier = next != byStart_.begin() ? &*std::prev(next) : nullptr;
        earlier != nullptr && earlier->start + earlier->size == start) {
        if (after != 0)
            remove(*next);
        change(*earlier, earlier->start, earlier->size + size + after);
    } else if (after != 0) {
        change(*next, start, size + after);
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

void RangeAllocator::change(Free &range, std::byte *start, size_t size) noexcept {
    bySize_.erase(bySize_.iterator_to(range));
    range.start = start;
    range.size = size;
    bySize_.insert(range);
}

void RangeAllocator::remove(Free &range) noexcept {
    bySize_.erase(bySize_.iterator_to(range));
    byStart_.erase(byStart_.iterator_to(range));
    spare_.reset(&range);
}

void RangeAllocator::removeWithin(std::byte *start, size_t size) noexcept {
    for (auto range = byStart_.lower_bound(start); range != byStart_.end() && range->start < start + size;)
        remove(*range++);
}

void RangeAllocator::insert(std::byte *start, size_t size) {
    if (size == 0)
        return;
    Free &range = *(spare_ ? std::move(spare_) : std::make_unique<Free>()).release();
    range.start = start;
    range.size = size;
    byStart_.insert(range);
    bySize_.insert(range);
}

} // namespace nadir::backend
