#include "common/memory/pool.h"

#include "backend/kernel_info.h"
#include "base/numbers.h"

#include <algorithm>
#include <utility>

namespace nadir::backend {

class Pool::Part final : public Block {
public:
    Part(Pool &pool, size_t size) : pool_(pool), size_(size) {}
    Part(const Part &) = delete;
    Part &operator=(const Part &) = delete;
    ~Part() override {
        if (!leased_.empty())
            pool_.release(std::move(leased_));
        else if (range_.start != nullptr)
            pool_.release(range_);
    }

    /// The caller holds the pool's lock.
    void hold(const Range &range) noexcept {
        range_ = range;
        ++range.slab->parts;
    }

    std::byte *data() const override { return range_.start; }

    Backing share(const std::function<void()> &finishWork) override {
        const std::lock_guard sharing(mutex_);
        if (!leased_.empty())
            return leased_.front().backing;
        pool_.collectLeased();
        Slab &slab = *range_.slab;
        Backing backing = slab.block->share(finishWork);
        backing.offset += static_cast<size_t>(data() - slab.block->data());
        std::unique_lock lock(pool_.mutex_);
        const bool isDedicated = backing.offset == 0 && pool_.tryToDedicate(range_);
        lock.unlock();
        if (!isDedicated) {
            backing.lease = os::Lease::create();
            leased_.push_back({range_, backing});
            lock.lock();
            ++slab.leases;
        } else if (!slab.isClean) {
            clearBehind(backing);
            slab.isClean = true;
        }
        return backing;
    }

private:
    /// The physical memory may reach beyond the slab.
    void clearBehind(const Backing &backing) const {
        if (const auto rest = std::span(data(), backing.physical->shared().size()).subspan(size_);
            !rest.empty())
            pool_.source_.clear(rest);
    }

    Pool &pool_;
    /// As it was asked for. The range is rounded up.
    const size_t size_;
    Range range_;
    std::mutex mutex_;
    /// Empty, or the range with its lease. It is a list so that freeing allocates nothing.
    LeasedRanges leased_;
};

std::shared_ptr<Block> Pool::allocate(size_t size, size_t alignment) {
    // First, so that it gives back what it holds if a later step fails.
    auto part = std::make_shared<Part>(*this, size);
    // No two allocations share a cache line, and each suits the largest type of OpenCL C that fits in it.
    constexpr size_t lineBytes = 64;
    alignment = std::max(alignment, size > lineBytes ? localArgumentAlignment : lineBytes);
    size = roundUp(std::max<size_t>(size, 1), lineBytes);
    std::unique_lock lock(mutex_);
    if (std::max(size, alignment) > source_.mostPooledBytes) {
        const auto slab = addSlab(lock, roundUp(size, pageBytes), alignment, false);
        part->hold({slab, slab->block->data(), size});
        return part;
    }
    std::byte *start = free_.take(size, alignment);
    if (start == nullptr && !leased_.empty()) {
        lock.unlock();
        collectLeased();
        lock.lock();
        start = free_.take(size, alignment);
    }
    if (start != nullptr) {
        part->hold({pooledByStart_.lower_bound(start)->second, start, size});
        return part;
    }
    // One line more, so that some of the slab is free.
    const size_t least = roundUp(size + lineBytes + prefetchBytes, source_.leastSlabBytes);
    const auto slab =
        addSlab(lock, std::exchange(nextSlabIsSmall_, false) ? least : slabBytes, alignment, true);
    part->hold({slab, slab->block->data(), size});
    slab->isSpent = true; // Until all of it is on the books.
    pooledByStart_.emplace(part->data(), slab);
    free_.give(part->data() + size, slab->size - prefetchBytes - size);
    slab->isSpent = false;
    return part;
}

Pool::Slabs::iterator Pool::addSlab(std::unique_lock<std::mutex> &lock, size_t size, size_t alignment,
                                    bool pooled) {
    const auto spare = std::ranges::find_if(spare_, [&](const Slab &slab) {
        return slab.pooled == pooled && slab.size >= size && slab.size <= size + size / 4 &&
               (reinterpret_cast<uintptr_t>(slab.block->data()) & (alignment - 1)) == 0;
    });
    if (spare != spare_.end()) {
        spareBytes_ -= spare->size;
        used_.splice(used_.begin(), spare_, spare);
    } else {
        lock.unlock();
        auto block = source_.allocate(size, alignment, pooled);
        lock.lock();
        used_.emplace_front(std::move(block), size, pooled, source_.isZeroed);
    }
    return used_.begin();
}

void Pool::withdrawRanges(Slabs::iterator slab) noexcept {
    free_.removeWithin(slab->block->data(), slab->size);
    pooledByStart_.erase(slab->block->data());
}

bool Pool::tryToDedicate(const Range &range) noexcept {
    Slab &slab = *range.slab;
    if (slab.pooled) {
        const size_t waste = slab.size - range.size;
        if (slab.parts != 1 || wastedBytes_ + waste > mostWastedBytes)
            return false;
        withdrawRanges(range.slab);
        slab.pooled = false;
        slab.wastedBytes = waste;
        wastedBytes_ += waste;
        nextSlabIsSmall_ = true;
    }
    slab.isSpent = true;
    return true;
}

void Pool::release(LeasedRanges ranges) noexcept {
    for (auto each = ranges.begin(); each != ranges.end();) {
        const auto leased = each++;
        const bool hasEnded = leased->backing.lease->tryToEnd();
        std::unique_lock lock(mutex_);
        if (!hasEnded) {
            leased_.splice(leased_.end(), ranges, leased);
            continue;
        }
        if (--leased->range.slab->leases == 0)
            leased->backing.physical->closeShared();
        lock.unlock();
        release(leased->range);
    }
}

void Pool::collectLeased() noexcept {
    LeasedRanges ranges;
    {
        const std::lock_guard lock(mutex_);
        ranges.swap(leased_);
    }
    release(std::move(ranges));
}

void Pool::release(const Range &range) noexcept {
    Slabs dropped; // Destroyed outside the lock: that calls the kernel.
    const std::lock_guard lock(mutex_);
    const auto slab = range.slab;
    --slab->parts;
    slab->isClean = false;
    if (slab->wastedBytes != 0) {
        wastedBytes_ -= slab->wastedBytes;
        nextSlabIsSmall_ = false;
    }
    if (slab->pooled) {
        if (!free_.tryToGive(range.start, range.size))
            slab->isSpent = true;
        // The last one stays as it is, for a program that allocates and frees in a loop.
        if (slab->parts != 0 || (pooledByStart_.size() == 1 && !slab->isSpent))
            return;
        withdrawRanges(slab);
    }
    if (slab->isSpent || slab->size > source_.mostSpareBytes) {
        dropped.splice(dropped.end(), used_, slab);
        return;
    }
    spare_.splice(spare_.end(), used_, slab);
    for (spareBytes_ += slab->size; spareBytes_ > source_.mostSpareBytes; spareBytes_ -= dropped.back().size)
        dropped.splice(dropped.end(), spare_, spare_.begin());
}

void Pool::trim() noexcept {
    collectLeased();
    Slabs dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(spare_);
    spareBytes_ = 0;
}

} // namespace nadir::backend
