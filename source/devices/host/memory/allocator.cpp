#include "devices/host/memory/allocator.h"

#include "base/error.h"
#include "base/lazy.h"
#include "devices/host/memory/page_pool.h"

#include <cstring>
#include <mutex>
#include <new>

namespace nadir::host {
namespace {

using backend::Block;
using Charge = Allocator::Charge;

/// Below this, the heap is quicker than a mapping, and does not use up the process's number of mappings.
constexpr size_t leastMappedBytes = size_t{128} << 10;

size_t inWholePages(size_t size) {
    const size_t page = os::pageSize();
    return (size + page - 1) / page * page;
}

ze_result_t exhausted(const backend::Adapter *device) {
    return device != nullptr ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

class SharedPages final : public backend::Physical {
public:
    explicit SharedPages(std::shared_ptr<os::SharedMemory> shared, Charge charge = {})
        : shared_(std::move(shared)), charge_(std::move(charge)) {}

    os::SharedMemory &shared() override { return *shared_; }

private:
    std::shared_ptr<os::SharedMemory> shared_;
    Charge charge_;
};

/// Small physical memory, which gets its pages when it is first used: from a slab if that is in a shadow.
class LatePages final : public backend::Physical {
public:
    LatePages(size_t size, Charge charge) : size_(size), charge_(std::move(charge)) {}

    os::SharedMemory &shared() override {
        const Shadows::Piece &piece = settle(nullptr);
        if (piece.slab->size() != size_)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "the memory was first mapped into a sanitizer's shadow, so it cannot be shared");
        return *piece.slab;
    }

    const Shadows::Piece &settle(Shadows *shadows) {
        return piece_.get([&] {
            return std::make_unique<Shadows::Piece>(
                shadows != nullptr ? shadows->cut(size_) : Shadows::Piece{os::SharedMemory::create(size_)});
        });
    }

private:
    const size_t size_;
    const Charge charge_;
    Lazy<Shadows::Piece> piece_;
};

class PrivateBlock final : public Block {
public:
    PrivateBlock(Charge charge, size_t size, size_t alignment, std::optional<unsigned> node, Arena *arena)
        : charge_(std::move(charge)), size_(size), alignment_(std::align_val_t{alignment}) {
        if (arena != nullptr) {
            inArena_ = arena->take(size, alignment);
            return;
        }
        if (std::max(size, alignment) == os::pageSize()) {
            pool_ = &perProcess<PagePool>();
            heap_ = pool_->take();
            return;
        }
        if (std::max(size, alignment) < leastMappedBytes) {
            heap_ = static_cast<std::byte *>(::operator new(size, alignment_));
            // As mapped pages are. An export shares whole pages, and must not show what the heap held.
            std::memset(heap_, 0, size);
            return;
        }
        pages_ = os::Pages(size, alignment);
        if (node)
            os::preferNode(pages_.data(), size, *node);
    }
    PrivateBlock(const PrivateBlock &) = delete;
    PrivateBlock &operator=(const PrivateBlock &) = delete;
    ~PrivateBlock() override {
        // The heap must not get back pages that another process can see.
        if (heap_ == nullptr || (physical_ && !os::renewPages(heap_, size_, os::Access::ReadWrite)))
            return;
        if (pool_ != nullptr)
            pool_->giveBack(heap_);
        else
            ::operator delete(heap_, alignment_);
    }

    std::byte *data() const override {
        if (inArena_)
            return inArena_.get();
        return heap_ != nullptr ? heap_ : pages_.data();
    }

    Backing share(const std::function<void()> &finishWork) override {
        const std::lock_guard lock(mutex_);
        if (!physical_) {
            auto physical = std::make_shared<SharedPages>(os::SharedMemory::create(size_));
            physical->shared().replace(data(), finishWork);
            physical_ = std::move(physical);
        }
        return {physical_};
    }

private:
    Charge charge_;
    size_t size_;
    std::align_val_t alignment_;
    os::Pages pages_;
    Arena::Pages inArena_;
    std::byte *heap_ = nullptr;
    /// Where `heap_` is from, if not from the C++ heap.
    PagePool *pool_ = nullptr;
    std::mutex mutex_;
    std::shared_ptr<backend::Physical> physical_;
};

class PlacedBlock final : public Block {
public:
    PlacedBlock(Backing backing, size_t size, size_t alignment)
        : backing_(std::move(backing)), pages_(size, alignment) {
        backing_.physical->shared().mapAt(pages_.data(), pages_.size(), backing_.offset,
                                          os::Access::ReadWrite);
    }

    std::byte *data() const override { return pages_.data(); }
    Backing share(const std::function<void()> &) override { return backing_; }

private:
    Backing backing_;
    os::Pages pages_;
};

} // namespace

Charge Allocator::charge(const backend::Adapter *device, size_t size) {
    uint64_t used = usedBytes_;
    do {
        if (size > capacityBytes_ - used)
            fail(exhausted(device), "{} bytes do not fit: {} of {} are allocated", size, used,
                 capacityBytes_);
    } while (!usedBytes_.compare_exchange_weak(used, used + size));
    return {&usedBytes_, Refund{size}};
}

std::shared_ptr<Block> Allocator::allocate(backend::Adapter *device, ze_memory_type_t, size_t size,
                                           size_t alignment) {
    try {
        return std::make_shared<PrivateBlock>(charge(device, std::max(size, inWholePages(size))),
                                              inWholePages(size), std::max(alignment, os::pageSize()),
                                              device != nullptr ? findNode_(*device) : std::nullopt,
                                              arena_.peek());
    } catch (const std::bad_alloc &) {
        fail(exhausted(device), "the operating system refused {} bytes", size);
    }
}

std::shared_ptr<backend::Physical> Allocator::createPhysical(backend::Adapter *device, size_t size) {
    Charge paid = charge(device, size);
    if (arena_.peek() != nullptr && size <= Shadows::longestPiece)
        return std::make_shared<LatePages>(inWholePages(size), std::move(paid));
    return std::make_shared<SharedPages>(os::SharedMemory::create(inWholePages(size)), std::move(paid));
}

std::shared_ptr<backend::Physical> Allocator::import(backend::Adapter *,
                                                     std::shared_ptr<os::SharedMemory> shared) {
    return std::make_shared<SharedPages>(std::move(shared));
}

std::shared_ptr<Block> Allocator::place(Block::Backing backing, size_t size, size_t alignment) {
    if (backing.offset % pageSize() != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the IPC handle is damaged, or is a GPU's: no page starts at {}", backing.offset);
    return std::make_shared<PlacedBlock>(std::move(backing), size, alignment);
}

std::byte *Allocator::reserve(const void *wish, size_t size) {
    std::byte *start = os::reserveAddresses(wish, size);
    if (!Shadows::isAskedFor(wish, size))
        return start;
    try {
        // With room for the gaps between allocations.
        arena_.get([&] { return std::make_unique<Arena>(inWholePages(8 * capacityBytes_)); });
        shadows_.add(start, size);
    } catch (...) {
        os::releaseAddresses(start, size);
        throw;
    }
    return start;
}

void Allocator::release(std::byte *start, size_t size) noexcept {
    shadows_.remove(start);
    os::releaseAddresses(start, size);
}

void Allocator::map(std::byte *start, size_t size, backend::Physical &physical, size_t offset,
                    os::Access access) {
    if (auto *late = dynamic_cast<LatePages *>(&physical)) {
        const Shadows::Piece &piece = late->settle(shadows_.contains(start) ? &shadows_ : nullptr);
        piece.slab->mapAt(start, size, piece.offset + offset, access);
    } else {
        physical.shared().mapAt(start, size, offset, access);
    }
}

void Allocator::unmap(std::byte *start, size_t size) {
    os::unmapPages(start, size);
    shadows_.clear(start, size);
}

void Allocator::protect(std::byte *start, size_t size, os::Access access) {
    os::protectPages(start, size, access);
}

} // namespace nadir::host
