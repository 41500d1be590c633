#pragma once

#include "backend/memory.h"
#include "base/range_map.h"

#include <mutex>

namespace nadir::host {

/// The reservations in which a sanitizer keeps its notes on all other memory (docs/debugging.md).
///
/// It maps only the pages that describe its own allocations, but kernels look up every address that they
/// use. So a page that is not mapped reads as zeros, which means that all is well. It also makes physical
/// memory for each page, which would soon use up the process's descriptors and mappings. So those pages are
/// cut from slabs, in which neighbours become one mapping.
///
/// Any thread may use it.
class Shadows {
public:
    static constexpr size_t slabBytes = size_t{16} << 20;
    /// Longer physical memory has a descriptor of its own.
    static constexpr size_t longestPiece = size_t{64} << 10;

    /// DPC++'s sanitizers ask for terabytes at an address that no process can have. To Intel's driver, that
    /// means a range that only the device sees.
    static bool isAskedFor(const void *wish, size_t size);

    /// Takes a range that has just been reserved.
    void add(std::byte *start, size_t size);
    void remove(std::byte *start) noexcept;
    bool contains(const std::byte *address);
    /// To be called when a range has been unmapped, whether it lies in a shadow or not.
    void clear(std::byte *start, size_t size);

    struct Piece {
        /// Its memory is freed when its last piece is.
        std::shared_ptr<os::SharedMemory> slab;
        size_t offset = 0;
    };
    /// Zeroed.
    Piece cut(size_t size);

private:
    struct Range {
        size_t size;
    };

    std::mutex mutex_;
    RangeMap<std::byte *, Range> ranges_;
    std::weak_ptr<os::SharedMemory> slab_;
    size_t cutBytes_ = 0;
};

} // namespace nadir::host
