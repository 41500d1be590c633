#pragma once

#include "base/numbers.h"
#include "core/allocation.h"

#include <boost/intrusive/set.hpp>

#include <bit>
#include <deque>
#include <vector>

namespace nadir::core {

struct FreeCallback {
    void (*function)(void *data) = nullptr;
    void *data = nullptr;
};

/// Allocations by their addresses. Memory that was opened or imported may overlap other entries: an address
/// belongs to the last entry that starts at or before it, and of several that start together to the oldest.
///
/// Every pointer of every launch is looked up, so a hash table of hints stands before the search tree. A hint
/// is never withdrawn. It points to a node that lasts as long as the table does, and counts only if that node
/// holds the address now.
///
/// Several threads may call the const functions at once.
class AllocationTable {
public:
    struct Entry {
        Allocation allocation;
        std::shared_ptr<backend::Block> block;
        FreeCallback onFree;
    };

    AllocationTable() : hints_(leastHints) {}

    /// The caller fills in the rest of the result. After an exception, nothing has changed.
    Entry &add(std::byte *base, const Allocation &allocation);
    /// Returns the block of an entry that is in the table.
    std::shared_ptr<backend::Block> remove(Entry &entry) noexcept;

    /// Null if no entry holds the address.
    Entry *find(const void *address) const {
        Node *node = hintFor(address).load(std::memory_order_relaxed);
        return node != nullptr && offsetIn(*node, address) < node->hintedBytes ? node : search(address);
    }

    /// The oldest entry that starts at `base` and is `wanted`, or null.
    template <class Wanted>
    Entry *findStart(const void *base, Wanted wanted) const {
        auto *first = static_cast<Node *>(find(base));
        for (auto node = first != nullptr ? tree_.iterator_to(*first) : tree_.end();
             node != tree_.end() && node->allocation.base == base; ++node)
            if (wanted(node->allocation))
                return &*node;
        return nullptr;
    }

    std::vector<Entry> entries() const { return {tree_.begin(), tree_.end()}; }

private:
    struct Node
        : Entry,
          boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
        /// The allocation's size, or 0 if the node is unused or another has started inside it.
        size_t hintedBytes = 0;
        Node *nextUnused = nullptr;
    };
    struct StartOf {
        using type = uintptr_t;
        type operator()(const Node &node) const { return numberOf(node.allocation.base); }
    };

    static size_t offsetIn(const Node &node, const void *address) {
        return numberOf(address) - numberOf(node.allocation.base);
    }
    std::atomic<Node *> &hintFor(const void *address) const {
        constexpr size_t lineBytes = 64;
        return hints_[hashToBits(numberOf(address) / lineBytes, hintBits_)];
    }
    Node *search(const void *address) const;
    void addNode();

    static constexpr size_t leastHints = 64;

    /// As many as there have been allocations at once.
    std::deque<Node> nodes_;
    Node *unused_ = nullptr;
    /// Descending, so that lower_bound() finds the last one to start at or before an address.
    mutable boost::intrusive::multiset<Node, boost::intrusive::key_of_value<StartOf>,
                                       boost::intrusive::compare<std::greater<>>>
        tree_;
    mutable std::vector<std::atomic<Node *>> hints_;
    int hintBits_ = std::countr_zero(leastHints);
};

} // namespace nadir::core
