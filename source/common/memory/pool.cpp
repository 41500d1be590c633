#include "common/memory/pool.h"

#include "backend/kernel_info.h"
#include "base/numbers.h"

#include <algorithm>

namespace nadir::backend {

class Pool::Part final : public Block {
public:
    explicit Part(Pool &pool) : pool_(pool) {}
    Part(const Part &) = delete;
    Part &operator=(const Part &) = delete;
    ~Part() override {
        if (start_ != nullptr)
            pool_.release(slab_, start_, wasShared_ ? 0 : size_);
    }

    /// The caller holds the pool's lock.
    void hold(Slabs::iterator slab, std::byte *start, size_t size) noexcept {
        std::tie(slab_, start_, size_) = std::tie(slab, start, size);
        ++slab->parts;
    }

    std::byte *data() const override { return start_; }

    Backing share(const std::function<void()> &finishWork) override {
        wasShared_ = slab_->isSpent = true;
        const Backing whole = slab_->block->share(finishWork);
        return {whole.physical, whole.offset + static_cast<size_t>(start_ - slab_->block->data()),
                slab_->pooled};
    }

private:
    Pool &pool_;
    Slabs::iterator slab_;
    std::byte *start_ = nullptr;
    size_t size_ = 0;
    /// Its handle must not come to stand for a later allocation.
    std::atomic<bool> wasShared_{false};
};

std::shared_ptr<Block> Pool::allocate(size_t size, size_t alignment) {
    // No two allocations share a cache line, and each suits the largest type of OpenCL C that fits in it.
    constexpr size_t lineBytes = 64;
    alignment = std::max(alignment, size > lineBytes ? localArgumentAlignment : lineBytes);
    size = roundUp(std::max<size_t>(size, 1), lineBytes);
    // First, so that it gives back what it holds if a later step fails.
    auto part = std::make_shared<Part>(*this);
    std::unique_lock lock(mutex_);
    if (std::max(size, alignment) > mostPooled_) {
        constexpr size_t pageBytes = size_t{64} << 10;
        const auto slab = addSlab(lock, roundUp(size, pageBytes), alignment, false);
        part->hold(slab, slab->block->data(), size);
    } else if (std::byte *start = free_.take(size, alignment)) {
        part->hold(pooledByStart_.lower_bound(start)->second, start, size);
    } else {
        const auto slab = addSlab(lock, slabBytes, alignment, true);
        part->hold(slab, slab->block->data(), size);
        slab->isSpent = true; // Until all of it is on the books.
        pooledByStart_.emplace(part->data(), slab);
        free_.give(part->data() + size, slabBytes - prefetchBytes - size);
        slab->isSpent = false;
    }
    return part;
}

Pool::Slabs::iterator Pool::addSlab(std::unique_lock<std::mutex> &lock, size_t size, size_t alignment,
                                    bool pooled) {
    const auto spare = std::ranges::find_if(spare_, [&](const Slab &slab) {
        return slab.pooled == pooled && slab.size >= size && slab.size <= size + size / 4 &&
               reinterpret_cast<uintptr_t>(slab.block->data()) % alignment == 0;
    });
    if (spare != spare_.end()) {
        spareBytes_ -= spare->size;
        used_.splice(used_.begin(), spare_, spare);
    } else {
        lock.unlock();
        auto block = source_(size, alignment, pooled);
        lock.lock();
        used_.emplace_front(std::move(block), size, pooled);
    }
    return used_.begin();
}

void Pool::release(Slabs::iterator slab, std::byte *start, size_t size) noexcept {
    Slabs dropped; // Destroyed outside the lock: that calls the kernel.
    const std::lock_guard lock(mutex_);
    --slab->parts;
    if (slab->pooled) {
        if (!free_.tryToGive(start, size))
            slab->isSpent = true;
        // The last one stays as it is, for a program that allocates and frees in a loop.
        if (slab->parts != 0 || (pooledByStart_.size() == 1 && !slab->isSpent))
            return;
        free_.removeWithin(slab->block->data(), slabBytes);
        pooledByStart_.erase(slab->block->data());
    }
    if (slab->isSpent || slab->size > mostSpareBytes) {
        dropped.splice(dropped.end(), used_, slab);
        return;
    }
    spare_.splice(spare_.end(), used_, slab);
    for (spareBytes_ += slab->size; spareBytes_ > mostSpareBytes; spareBytes_ -= dropped.back().size)
        dropped.splice(dropped.end(), spare_, spare_.begin());
}

void Pool::trim() noexcept {
    Slabs dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(spare_);
    spareBytes_ = 0;
}

} // namespace nadir::backend
