#pragma once

#include "backend/memory.h"
#include "base/numbers.h"
#include "common/memory/range_allocator.h"

#include <list>
#include <map>
#include <mutex>
#include <span>

namespace nadir::backend {

/// Spares most allocations the kernel: small ones share slabs, and a few large ones are kept when they are
/// freed. Any thread may call anything. It outlives its blocks.
///
/// Kernel drivers export whole objects, and a block cannot leave its neighbours without changing its address,
/// as they share a page. So a block that is first shared goes one of two ways:
///
/// - If it is alone in its slab, and at its start, the slab becomes dedicated to it. The rest of the slab is
///   cleared and never handed out, so anybody may be given the descriptor, and needs no offset.
/// - Otherwise it gets a lease (see Block::Backing). When it is freed, its range is used again once the lease
///   has no users.
class Pool {
public:
    static constexpr size_t slabBytes = size_t{4} << 20;
    static constexpr size_t mostPooledBytes = size_t{1} << 20;
    /// A block with this alignment has a slab to itself.
    static constexpr size_t unpooledAlignment = 2 * mostPooledBytes;
    static constexpr size_t mostSpareBytes = size_t{64} << 20;
    /// Intel's engines read this far ahead of the commands and instructions that they run. No slab's end is
    /// handed out, which also keeps the free ranges of neighbouring slabs apart.
    static constexpr size_t prefetchBytes = 4096;

    /// Of the slabs that are dedicated to small blocks, this much may lie unused.
    static constexpr size_t mostWastedBytes = size_t{64} << 20;
    static constexpr size_t pageBytes = size_t{64} << 10;

    /// Where the slabs come from.
    struct Source {
        /// `size` is in whole pages. Several allocations are to share a `pooled` slab.
        std::function<std::shared_ptr<Block>(size_t size, size_t alignment, bool pooled)> allocate;
        /// Returns when the bytes are zeros. Only a pool whose blocks are shared needs it.
        std::function<void(std::span<std::byte>)> clear;
        /// Whether a new slab holds zeros.
        bool isZeroed = true;
        size_t mostPooledBytes = Pool::mostPooledBytes;
        size_t mostSpareBytes = Pool::mostSpareBytes;
        /// A smaller slab would take as much memory as one of this size.
        size_t leastSlabBytes = pageBytes;
    };

    explicit Pool(Source source) : source_(std::move(source)) {}

    std::shared_ptr<Block> allocate(size_t size, size_t alignment);
    /// Gives the kernel what is not in use.
    void trim() noexcept;

private:
    class Part;
    struct Slab {
        std::shared_ptr<Block> block;
        size_t size;
        bool pooled;
        /// All that is outside its blocks holds zeros.
        bool isClean;
        /// Freed blocks count until their leases have ended.
        size_t parts = 0;
        size_t leases = 0;
        size_t wastedBytes = 0;
        /// It is not used again once it is empty, as when another process may hold on to it.
        bool isSpent = false;
    };
    using Slabs = std::list<Slab>;
    struct Range {
        Slabs::iterator slab;
        std::byte *start = nullptr;
        size_t size = 0;
    };
    struct LeasedRange {
        Range range;
        Block::Backing backing;
    };
    using LeasedRanges = std::list<LeasedRange>;

    // The caller of these three holds the lock.

    /// It may let go of the lock for a while.
    Slabs::iterator addSlab(std::unique_lock<std::mutex> &lock, size_t size, size_t alignment, bool pooled);
    void withdrawRanges(Slabs::iterator slab) noexcept;
    /// Returns false if the range has neighbours, or too much would be wasted.
    bool tryToDedicate(const Range &range) noexcept;

    void release(const Range &range) noexcept;
    /// Releases the ranges whose leases can end, and keeps the others for collectLeased().
    void release(LeasedRanges ranges) noexcept;
    void collectLeased() noexcept;

    const Source source_;
    std::mutex mutex_;
    Slabs used_;
    /// The oldest comes first.
    Slabs spare_;
    size_t spareBytes_ = 0;
    RangeAllocator free_;
    std::map<std::byte *, Slabs::iterator, std::greater<>> pooledByStart_;
    /// Of freed blocks that other processes still have open.
    LeasedRanges leased_;
    size_t wastedBytes_ = 0;
    /// The last slab went to one block. The next one may go the same way, so it is as small as can be.
    bool nextSlabIsSmall_ = false;
};

} // namespace nadir::backend
