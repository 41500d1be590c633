#pragma once

#include <cassert>
#include <cstddef>
#include <vector>

namespace nadir::backend {

/// A first-in, first-out queue that reuses its memory, as std::deque does not. Work that is released by an
/// event has no caller to return an error to, so in the steady state it should allocate nothing.
template <class T>
class Fifo {
public:
    Fifo() { items_.reserve(32); }

    bool empty() const { return items_.empty(); }
    size_t size() const { return items_.size() - head_; }
    T &front() { return items_[head_]; }
    T &back() { return items_.back(); }
    auto begin() { return items_.begin() + static_cast<ptrdiff_t>(head_); }
    auto end() { return items_.end(); }

    /// Makes sure that `count` more items can be pushed without an exception.
    void reserveMore(size_t count) {
        if (items_.size() + count <= items_.capacity())
            return;
        if (head_ >= size()) {
            items_.erase(items_.begin(), begin());
            head_ = 0;
        }
        if (items_.size() + count > items_.capacity())
            items_.reserve(2 * items_.size() + count);
    }

    void push(T &&item) {
        reserveMore(1);
        items_.push_back(std::move(item));
    }

    T pop() noexcept {
        assert(!empty());
        T item = std::move(front());
        if (++head_ == items_.size())
            truncate(0);
        return item;
    }

    /// Keeps the first `count` items.
    void truncate(size_t count) noexcept {
        items_.erase(count == 0 ? items_.begin() : begin() + static_cast<ptrdiff_t>(count), items_.end());
        head_ = count == 0 ? 0 : head_;
    }

    void swap(Fifo &other) noexcept {
        items_.swap(other.items_);
        std::swap(head_, other.head_);
    }

private:
    std::vector<T> items_;
    size_t head_ = 0;
};

} // namespace nadir::backend
