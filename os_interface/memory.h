#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace nadir::os {

size_t pageSize();
/// Reservations and mappings start at multiples of this, which is one or more pages.
size_t mappingSize();

enum class Access : uint8_t { None, ReadOnly, ReadWrite };

// These take whole pages.

/// Addresses with nothing behind them, at `wish` if that is free. Throws an Error if there are too few.
std::byte *reserveAddresses(const void *wish, size_t size);
void releaseAddresses(std::byte *start, size_t size) noexcept;
/// Leaves the addresses reserved. Throws an Error if the system refuses.
void unmapPages(std::byte *start, size_t size);
/// Replaces whatever is there by zeroed, private pages. Returns false if the system refuses.
bool renewPages(std::byte *start, size_t size, Access access) noexcept;
/// Makes reserved addresses read as zeros. They take no memory, and stay out of core dumps.
void showZeros(std::byte *start, size_t size);
void protectPages(std::byte *start, size_t size, Access access);
/// Whether the process has memory at all of these addresses.
bool isMapped(std::byte *start, size_t size);
/// Pages that are touched from now on come from this NUMA node, while it has room.
void preferNode(std::byte *start, size_t size, unsigned node) noexcept;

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
