#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace nadir::os {

size_t pageSize();

/// Zeroed, writable, private pages. They take physical memory only once touched.
class Pages {
public:
    Pages() = default;
    /// `alignment` is a power of two, or 0. Throws std::bad_alloc.
    explicit Pages(size_t size, size_t alignment = 0);

    std::byte *data() const { return memory_.get(); }
    size_t size() const { return memory_ ? memory_.get_deleter().size : 0; }

    /// Turns the first `size` bytes, a whole number of pages, from writable to executable.
    void makeExecutable(size_t size);

private:
    struct Unmap {
        size_t size;
        void operator()(std::byte *address) const noexcept;
    };
    std::unique_ptr<std::byte, Unmap> memory_;
};

} // namespace nadir::os
