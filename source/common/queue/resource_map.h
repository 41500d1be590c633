#pragma once

#include "backend/resources.h"
#include "base/numbers.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace nadir::backend {

/// A value for each of some allocations. A launch adds one for each pointer that it is given, so this is a
/// hash table with open addressing: unlike std::unordered_map, it allocates only when it grows. Adding or
/// erasing invalidates references, and a call that throws has changed nothing.
template <class Value>
class ResourceMap {
public:
    struct Item {
        ResourceId id;
        Value value;
    };

    size_t size() const { return items_.size(); }
    auto begin() const { return items_.begin(); }
    auto end() const { return items_.end(); }

    /// Null if there is none.
    Value *find(ResourceId id) {
        const uint32_t number = items_.empty() ? 0 : slots_[slotOf(id)];
        return number != 0 ? &items_[number - 1].value : nullptr;
    }

    Value &operator[](ResourceId id) {
        if (2 * items_.size() >= slots_.size())
            grow();
        uint32_t &number = slots_[slotOf(id)];
        if (number == 0) {
            items_.emplace_back().id = id;
            number = static_cast<uint32_t>(items_.size());
        }
        return items_[number - 1].value;
    }

    void erase(ResourceId id) noexcept {
        if (find(id) == nullptr)
            return;
        const size_t slot = slotOf(id);
        const uint32_t number = slots_[slot];
        slots_[slotOf(items_.back().id)] = number;
        items_[number - 1] = items_.back();
        items_.pop_back();
        slots_[slot] = 0;
        // A search stops at an empty slot, so the items behind this one are placed again.
        for (size_t later = next(slot); slots_[later] != 0; later = next(later)) {
            const uint32_t moved = std::exchange(slots_[later], 0);
            slots_[slotOf(items_[moved - 1].id)] = moved;
        }
    }

    /// It keeps its memory.
    void clear() noexcept {
        items_.clear();
        std::ranges::fill(slots_, 0);
    }

private:
    size_t next(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

    /// The slot that has the id, or else the empty one where it belongs.
    size_t slotOf(ResourceId id) const {
        size_t slot = hashToBits(id, std::countr_zero(slots_.size()));
        while (slots_[slot] != 0 && items_[slots_[slot] - 1].id != id)
            slot = next(slot);
        return slot;
    }

    [[gnu::noinline]] void grow() {
        const size_t slots = std::max<size_t>(2 * slots_.size(), 16);
        items_.reserve(slots / 2);
        slots_ = std::vector<uint32_t>(slots);
        for (uint32_t number = 1; number <= items_.size(); ++number)
            slots_[slotOf(items_[number - 1].id)] = number;
    }

    std::vector<Item> items_;
    /// Each has an item's position counted from 1, or 0. Their number is a power of two, and at least half of
    /// them are empty.
    std::vector<uint32_t> slots_;
};

} // namespace nadir::backend
