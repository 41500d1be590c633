#pragma once

#include "backend/memory.h"
#include "base/numbers.h"
#include "common/memory/range_allocator.h"

#include <atomic>
#include <list>
#include <mutex>

namespace nadir::backend {

/// Spares most allocations the kernel: small ones share slabs, and a few large ones are kept when they are
/// freed. Any thread may call anything. It outlives its blocks.
class Pool {
public:
    static constexpr size_t slabBytes = size_t{4} << 20;
    static constexpr size_t mostPooledBytes = size_t{1} << 20;
    static constexpr size_t mostSpareBytes = size_t{64} << 20;
    /// Intel's engines read this far ahead of the commands and instructions that they run. No slab's end is
    /// handed out, which also keeps the free ranges of neighbouring slabs apart.
    static constexpr size_t prefetchBytes = 4096;

    /// Gets memory from the kernel, in multiples of 64 KiB. Several allocations are to share a `pooled` slab.
    using Source = std::function<std::shared_ptr<Block>(size_t size, size_t alignment, bool pooled)>;

    explicit Pool(Source source, size_t mostPooled = mostPooledBytes)
        : source_(std::move(source)), mostPooled_(mostPooled) {}

    std::shared_ptr<Block> allocate(size_t size, size_t alignment);
    /// Gives the kernel what is not in use.
    void trim() noexcept;

private:
    class Part;
    struct Slab {
        std::shared_ptr<Block> block;
        size_t size;
        bool pooled;
        size_t parts = 0;
        /// It is not used again once it is empty, as when another process may hold on to it.
        std::atomic<bool> isSpent{false};
    };
    using Slabs = std::list<Slab>;

    /// The caller holds the lock, which this may let go of for a while.
    Slabs::iterator addSlab(std::unique_lock<std::mutex> &lock, size_t size, size_t alignment, bool pooled);
    /// `size` bytes may be used again.
    void release(Slabs::iterator slab, std::byte *start, size_t size) noexcept;

    const Source source_;
    const size_t mostPooled_;
    std::mutex mutex_;
    Slabs used_;
    /// The oldest comes first.
    Slabs spare_;
    size_t spareBytes_ = 0;
    RangeAllocator free_;
    std::map<std::byte *, Slabs::iterator, std::greater<>> pooledByStart_;
};

} // namespace nadir::backend
