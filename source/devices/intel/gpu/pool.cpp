#include "devices/intel/gpu/pool.h"

#include "base/numbers.h"
#include "devices/intel/gpu/connection.h"

#include <algorithm>

namespace nadir::intel {

class Pool::Part final : public backend::Block {
public:
    Part(Pool &pool, Slabs::iterator slab, std::byte *start, size_t size)
        : pool_(pool), slab_(slab), start_(start), size_(size) {}
    Part(const Part &) = delete;
    Part &operator=(const Part &) = delete;
    ~Part() override { pool_.release(slab_, start_, size_); }

    std::byte *data() const override { return start_; }

    Backing share(const std::function<void()> &finishWork) override {
        slab_->exported = true;
        return {slab_->block->share(finishWork).physical, static_cast<size_t>(start_ - slab_->block->data()),
                slab_->pooled};
    }

private:
    Pool &pool_;
    Slabs::iterator slab_;
    std::byte *start_;
    size_t size_;
};

std::shared_ptr<backend::Block> Pool::allocate(size_t size, size_t alignment) {
    // No two allocations share a cache line, and each suits the largest type of OpenCL C that fits in it.
    constexpr size_t lineBytes = 64;
    alignment = std::max(alignment, size > lineBytes ? backend::localArgumentAlignment : lineBytes);
    size = roundUp(std::max<size_t>(size, 1), lineBytes);
    std::unique_lock lock(mutex_);
    if (std::max(size, alignment) > mostPooledBytes) {
        const auto slab = addSlab(lock, roundUp(size, Connection::pageBytes), alignment, false);
        return std::make_shared<Part>(*this, slab, slab->block->data(), size);
    }
    std::byte *start = free_.take(size, alignment);
    if (start == nullptr) {
        const auto slab = addSlab(lock, slabBytes, alignment, true);
        start = slab->block->data();
        pooledByStart_.emplace(start, slab);
        free_.give(start + size, slabBytes - prefetchBytes - size);
    }
    return std::make_shared<Part>(*this, pooledByStart_.lower_bound(start)->second, start, size);
}

Pool::Slabs::iterator Pool::addSlab(std::unique_lock<std::mutex> &lock, size_t size, size_t alignment,
                                    bool pooled) {
    const auto spare = std::ranges::find_if(spare_, [&](const Slab &slab) {
        return slab.size >= size && slab.size <= size + size / 4 &&
               reinterpret_cast<uintptr_t>(slab.block->data()) % alignment == 0;
    });
    if (spare != spare_.end()) {
        spare->pooled = pooled;
        spareBytes_ -= spare->size;
        used_.splice(used_.begin(), spare_, spare);
    } else {
        lock.unlock();
        auto block = source_(size, alignment);
        lock.lock();
        used_.emplace_front(std::move(block), size, pooled);
    }
    return used_.begin();
}

void Pool::release(Slabs::iterator slab, std::byte *start, size_t size) noexcept {
    Slabs dropped; // Destroyed outside the lock: that calls the kernel.
    const std::lock_guard lock(mutex_);
    if (slab->pooled) {
        // The last one stays as it is, for a program that allocates and frees in a loop.
        if (free_.give(start, size) != slabBytes - prefetchBytes ||
            (pooledByStart_.size() == 1 && !slab->exported))
            return;
        free_.remove(slab->block->data());
        pooledByStart_.erase(slab->block->data());
    }
    if (slab->exported || slab->size > mostSpareBytes) {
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

} // namespace nadir::intel
