#pragma once

#include "base/error.h"

#include <cstring>
#include <vector>

namespace nadir::intel {

/// The reply to a query, which ends in an array. A reply is never trusted to be as long as it says.
class Reply {
public:
    explicit Reply(size_t size) : bytes_(size) {}

    uint64_t address() { return reinterpret_cast<uintptr_t>(bytes_.data()); }
    size_t size() const { return bytes_.size(); }

    template <class Value>
    Value at(size_t offset) const {
        if (offset + sizeof(Value) > size())
            fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel's reply to a query is cut short");
        Value value;
        std::memcpy(&value, &bytes_[offset], sizeof value);
        return value;
    }

    /// For a reply that starts with the count of the elements that follow its header.
    template <class Element>
    std::vector<Element> elements(size_t headerBytes) const {
        std::vector<Element> all;
        while (all.size() < at<uint32_t>(0))
            all.push_back(at<Element>(headerBytes + all.size() * sizeof(Element)));
        return all;
    }

    /// The numbers of the bits that are set in a mask.
    std::vector<uint32_t> setBits(size_t offset, size_t bytes) const {
        std::vector<uint32_t> numbers;
        for (uint32_t bit = 0; bit < 8 * bytes; ++bit)
            if ((at<uint8_t>(offset + bit / 8) >> bit % 8 & 1) != 0)
                numbers.push_back(bit);
        return numbers;
    }

private:
    std::vector<uint8_t> bytes_;
};

} // namespace nadir::intel
