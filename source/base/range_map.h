#pragma once

#include <cstddef>
#include <map>
#include <ranges>

namespace nadir {

/// Ranges of addresses that do not overlap, by their start. A `Range` has a `size`, and, if ranges are ever
/// split, a `dropFront(bytes)` that makes it describe the rest.
template <class Address, class Range>
class RangeMap : public std::map<Address, Range, std::less<>> {
public:
    /// The range that holds the address, or end().
    template <class Wanted>
    auto rangeAt(Wanted address) const {
        auto range = this->upper_bound(address);
        if (range == this->begin())
            return this->end();
        --range;
        return static_cast<size_t>(address - range->first) < range->second.size ? range : this->end();
    }

    /// The first range that has a part within these addresses, or end().
    template <class Wanted>
    auto firstWithin(Wanted start, size_t size) const {
        if (const auto range = rangeAt(start); range != this->end())
            return range;
        const auto next = this->upper_bound(start);
        return next != this->end() && static_cast<size_t>(next->first - start) < size ? next : this->end();
    }

    /// Whether each of these addresses is in a range that is `wanted`.
    template <class Wanted, class Predicate>
    bool covers(Wanted start, size_t size, Predicate wanted) const {
        for (size_t done = 0; done < size;) {
            const auto range = rangeAt(start + done);
            if (range == this->end() || !wanted(range->second))
                return false;
            done = static_cast<size_t>(range->first + range->second.size - start);
        }
        return true;
    }

    /// Splits ranges where needed, and returns those that lie within these addresses.
    auto cutOut(Address start, size_t size) {
        if (const auto whole = this->find(start); whole != this->end() && whole->second.size == size)
            return std::ranges::subrange(whole, std::next(whole));
        const auto first = splitAt(start);
        return std::ranges::subrange(first, splitAt(start + size));
    }

private:
    auto splitAt(Address address) {
        if (const auto whole = rangeAt(address); whole != this->end() && whole->first != address) {
            const auto frontBytes = static_cast<size_t>(address - whole->first);
            Range back = whole->second;
            back.dropFront(frontBytes);
            this->emplace(address, std::move(back));
            this->at(whole->first).size = frontBytes;
        }
        return this->lower_bound(address);
    }
};

} // namespace nadir
