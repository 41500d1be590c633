#pragma once

#include <boost/intrusive/set.hpp>

#include <cstddef>
#include <memory>

namespace nadir::backend {

/// Hands out parts of ranges of addresses, without touching them. Each call takes logarithmic time, and one
/// that throws has changed nothing.
class RangeAllocator {
public:
    RangeAllocator() = default;
    RangeAllocator(const RangeAllocator &) = delete;
    RangeAllocator &operator=(const RangeAllocator &) = delete;
    ~RangeAllocator();

    /// The smallest free range that fits, or null. `alignment` is a power of two.
    std::byte *take(size_t size, size_t alignment);
    /// Adds a range, or returns what was taken.
    void give(std::byte *start, size_t size);
    /// The same where nothing may fail. Without memory, it returns false, and the range is lost.
    bool tryToGive(std::byte *start, size_t size) noexcept;
    /// Withdraws the free ranges that start there.
    void removeWithin(std::byte *start, size_t size) noexcept;

private:
    /// A free range is one node of two trees.
    struct Free {
        using Hook =
            boost::intrusive::set_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

        std::byte *start = nullptr;
        size_t size = 0;
        Hook byStart, bySize;
    };
    struct ByStart {
        using type = std::byte *;
        type operator()(const Free &range) const { return range.start; }
    };
    struct BySize {
        using type = std::pair<size_t, std::byte *>;
        type operator()(const Free &range) const { return {range.size, range.start}; }
    };
    template <Free::Hook Free::*hook, class Key>
    using Tree = boost::intrusive::multiset<Free, boost::intrusive::member_hook<Free, Free::Hook, hook>,
                                            boost::intrusive::key_of_value<Key>>;

    /// The range keeps its place among the starts.
    void change(Free &range, std::byte *start, size_t size) noexcept;
    void remove(Free &range) noexcept;
    void insert(std::byte *start, size_t size);

    /// It owns the nodes.
    Tree<&Free::byStart, ByStart> byStart_;
    Tree<&Free::bySize, BySize> bySize_;
    /// The node that was removed last, for the next insert().
    std::unique_ptr<Free> spare_;
};

} // namespace nadir::backend
