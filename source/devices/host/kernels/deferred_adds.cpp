#include "devices/host/kernels/deferred_adds.h"

#include "compiler/host_image.h"

#include <atomic>
#include <bit>
#include <span>

namespace nadir::host {

static_assert(sizeof(DeferredAdds) <= compiler::hostScratchPrefixBytes - compiler::hostGroupSlotBytes);

void DeferredAdds::Entry::apply() const noexcept {
    if (reinterpret_cast<uintptr_t>(tag) % 2 != 0)
        std::atomic_ref(*reinterpret_cast<uint64_t *>(tag - 1)).fetch_add(sum, std::memory_order_relaxed);
    else
        std::atomic_ref(*reinterpret_cast<uint32_t *>(tag))
            .fetch_add(static_cast<uint32_t>(sum), std::memory_order_relaxed);
}

void DeferredAdds::addLanes(DeferredAdds *adds, std::byte *const *addresses, const uint64_t *values,
                            uint64_t lanes, uint32_t bytes) noexcept {
    const int isWide = bytes == sizeof(uint64_t) ? 1 : 0;
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        std::byte *tag = addresses[lane] + isWide;
        const size_t place = (reinterpret_cast<uintptr_t>(tag) >> (2 + isWide)) % capacity;
        Entry &entry = adds->entries_[place];
        if (entry.tag == tag) [[likely]] {
            entry.sum += values[lane];
            continue;
        }
        if (entry.tag != nullptr)
            entry.apply();
        else
            adds->taken_[adds->count_++] = static_cast<uint16_t>(place);
        entry = {tag, values[lane]};
    }
}

void DeferredAdds::flush() noexcept {
    for (const uint16_t place : std::span(taken_).first(count_)) {
        entries_[place].apply();
        entries_[place] = {};
    }
    count_ = 0;
}

} // namespace nadir::host
