#pragma once

#include <cstddef>
#include <map>
#include <set>

namespace nadir::backend {

/// Hands out parts of ranges of addresses, without touching them. Each call takes logarithmic time, and one
/// that throws has changed nothing.
class RangeAllocator {
public:
    /// The smallest free range that fits, or null. `alignment` is a power of two.
    std::byte *take(size_t size, size_t alignment);
    /// Adds a range, or returns what was taken.
    void give(std::byte *start, size_t size);
    /// The same where nothing may fail. Without memory, it returns false, and the range is lost.
    bool tryToGive(std::byte *start, size_t size) noexcept;
    /// Withdraws the free ranges that start there.
    void removeWithin(std::byte *start, size_t size) noexcept;

private:
    /// It allocates nothing.
    void change(std::byte *old, std::byte *start, size_t size) noexcept;
    void remove(std::byte *start) noexcept;
    void insert(std::byte *start, size_t size);

    std::map<std::byte *, size_t> byStart_;
    std::set<std::pair<size_t, std::byte *>> bySize_;
};

} // namespace nadir::backend
