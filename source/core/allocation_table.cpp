#include "core/allocation_table.h"

#include <utility>

namespace nadir::core {

void AllocationTable::addNode() {
    constexpr size_t hintsPerNode = 4;
    if (hintsPerNode * nodes_.size() >= hints_.size()) {
        hints_ = std::vector<std::atomic<Node *>>(2 * hints_.size());
        ++hintBits_;
    }
    unused_ = &nodes_.emplace_back();
}

AllocationTable::Entry &AllocationTable::add(std::byte *base, const Allocation &allocation) {
    if (unused_ == nullptr)
        addNode();
    Node &node = *std::exchange(unused_, unused_->nextUnused);
    node.allocation = allocation;
    node.allocation.base = base;
    node.onFree = {};
    node.hintedBytes = allocation.size;

    const auto place = tree_.insert(node);
    const auto noteStartInside = [](Node &outer, const Node &inner) {
        if (offsetIn(outer, inner.allocation.base) < outer.allocation.size)
            outer.hintedBytes = 0;
    };
    if (place != tree_.begin())
        noteStartInside(node, *std::prev(place));
    if (const auto lower = std::next(place); lower != tree_.end())
        noteStartInside(*lower, node);
    hintFor(base).store(&node, std::memory_order_relaxed);
    return node;
}

std::shared_ptr<backend::Block> AllocationTable::remove(Entry &entry) noexcept {
    auto &node = static_cast<Node &>(entry);
    tree_.erase(tree_.iterator_to(node));
    node.hintedBytes = 0;
    node.nextUnused = std::exchange(unused_, &node);
    return std::move(node.block);
}

AllocationTable::Node *AllocationTable::search(const void *address) const {
    const auto node = tree_.lower_bound(numberOf(address));
    if (node == tree_.end() || offsetIn(*node, address) >= node->allocation.size)
        return nullptr;
    hintFor(address).store(&*node, std::memory_order_relaxed);
    return &*node;
}

} // namespace nadir::core
