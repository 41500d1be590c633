#include "core/allocations.h"

#include "base/error.h"

namespace nadir::core {
namespace {

[[noreturn]] void failNotAStart(const void *base) {
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is not the start of a live allocation of this context", base);
}

} // namespace

void *Allocations::add(std::shared_ptr<backend::Block> block, const Allocation &allocation) {
    std::byte *base = block->data();
    const std::lock_guard lock(mutex_);
    Entry &entry = table_.add(base, allocation);
    entry.allocation.id = Allocation::nextId();
    entry.block = std::move(block);
    if (!atomics_.empty())
        atomics_.erase(base);
    return base;
}

Allocations::Entry Allocations::findStart(const void *base, bool opened) const {
    const std::shared_lock lock(mutex_);
    if (const Entry *entry =
            table_.findStart(base, [&](const Allocation &it) { return it.opened == opened; }))
        return *entry;
    const Entry *other = table_.findStart(base, [](const Allocation &) { return true; });
    if (other == nullptr)
        failNotAStart(base);
    if (opened)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} did not come from zeMemOpenIpcHandle", base);
    return *other;
}

std::vector<Allocations::Entry> Allocations::entries() const {
    const std::shared_lock lock(mutex_);
    return table_.entries();
}

void Allocations::remove(const Allocation &allocation) {
    std::shared_ptr<backend::Block> removed; // Destroyed outside the lock: giving memory back can be slow.
    const std::lock_guard lock(mutex_);
    Entry *entry =
        table_.findStart(allocation.base, [&](const Allocation &it) { return it.id == allocation.id; });
    if (entry == nullptr)
        failNotAStart(allocation.base);
    removed = table_.remove(*entry);
    if (!atomics_.empty())
        atomics_.erase(allocation.base);
}

bool Allocations::holds(const backend::Resource &resource) const {
    return resource.id == backend::plainMemoryId || Index(*this).idAt(resource.address) == resource.id;
}

std::optional<Allocation> Allocations::findMapped(const void *address) const {
    const auto mapping = reservations_.find(address);
    return mapping ? std::optional(mapping->allocation) : std::nullopt;
}

Allocation Allocations::require(const void *address, const char *name) const {
    const auto allocation = find(address);
    if (!allocation)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is {}, which is in no allocation of this context", name,
             address);
    return *allocation;
}

std::shared_ptr<backend::Block> Allocations::blockAt(const void *address) const {
    const std::shared_lock lock(mutex_);
    const Entry *entry = table_.find(address);
    return entry != nullptr ? entry->block : nullptr;
}

backend::Block::Backing Allocations::share(const Allocation &allocation,
                                           const std::function<void()> &finishWork) {
    if (const auto mapping = reservations_.find(allocation.base))
        return mapping->backing;
    return findStart(allocation.base, allocation.opened).block->share(finishWork);
}

void Allocations::setFreeCallback(const void *address, FreeCallback callback) {
    const std::lock_guard lock(mutex_);
    Entry *entry = table_.find(address);
    if (entry == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is {}, which is in no allocation", address);
    entry->onFree = callback;
}

void Allocations::setAtomics(const void *address, ze_memory_atomic_attr_exp_flags_t atomics) {
    const auto allocation = findAllocated(address);
    const std::lock_guard lock(mutex_);
    atomics_[allocation ? allocation->base : address] = atomics;
}

ze_memory_atomic_attr_exp_flags_t Allocations::atomics(const void *address) const {
    const auto allocation = findAllocated(address);
    const std::shared_lock lock(mutex_);
    const auto found = atomics_.find(allocation ? allocation->base : address);
    return found != atomics_.end() ? found->second : 0;
}

void Allocations::checkRange(const void *start, size_t size, const char *name,
                             ze_memory_access_attribute_t needed) const {
    if (size > PTRDIFF_MAX || size > UINTPTR_MAX - numberOf(start))
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "{} bytes at {} do not fit in the address space", size, name);
    if (const auto allocation = findAllocated(start)) {
        const size_t left = allocation->size - (numberOf(start) - numberOf(allocation->base));
        if (size > left)
            fail(ZE_RESULT_ERROR_INVALID_SIZE,
                 "{} bytes are asked for at {}, but its allocation ends after {}", size, name, left);
    } else {
        reservations_.checkRange(start, size, name, needed);
    }
}

} // namespace nadir::core
