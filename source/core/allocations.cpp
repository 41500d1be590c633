#include "core/allocations.h"

#include "base/error.h"

namespace nadir::core {
namespace {

[[noreturn]] void failNotAStart(const void *base) {
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is not the start of a live allocation of this context", base);
}

} // namespace

void *Allocations::add(std::shared_ptr<backend::Block> block, Allocation allocation) {
    allocation.base = block->data();
    allocation.id = Allocation::nextId();
    const std::lock_guard lock(mutex_);
    entries_.emplace(numberOf(allocation.base), Entry{allocation, std::move(block)});
    atomics_.erase(allocation.base);
    return allocation.base;
}

Allocations::Entry Allocations::findStart(const void *base, bool opened) const {
    const std::shared_lock lock(mutex_);
    const auto [first, end] = entries_.equal_range(numberOf(base));
    if (first == end)
        failNotAStart(base);
    const auto found =
        std::find_if(first, end, [&](const auto &entry) { return entry.second.allocation.opened == opened; });
    if (found == end && opened)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} did not come from zeMemOpenIpcHandle", base);
    return (found != end ? found : first)->second;
}

std::vector<Allocations::Entry> Allocations::entries() const {
    std::vector<Entry> all;
    const std::shared_lock lock(mutex_);
    all.reserve(entries_.size());
    for (const auto &[base, entry] : entries_)
        all.push_back(entry);
    return all;
}

void Allocations::remove(const Allocation &allocation) {
    Entries::node_type removed; // Destroyed outside the lock: giving memory back can be slow.
    const std::lock_guard lock(mutex_);
    const auto [first, end] = entries_.equal_range(numberOf(allocation.base));
    const auto found = std::find_if(
        first, end, [&](const auto &entry) { return entry.second.allocation.id == allocation.id; });
    if (found == end)
        failNotAStart(allocation.base);
    removed = entries_.extract(found);
    atomics_.erase(allocation.base);
}

const Allocation *Allocations::allocationAt(const void *address) const {
    const auto found = entries_.lower_bound(numberOf(address));
    if (found == entries_.end() || numberOf(address) - found->first >= found->second.allocation.size)
        return nullptr;
    return &found->second.allocation;
}

bool Allocations::holds(const backend::Resource &resource) const {
    return resource.id == backend::plainMemoryId || Index(*this).idAt(resource.address) == resource.id;
}

std::optional<Allocation> Allocations::findAllocated(const void *address) const {
    const std::shared_lock lock(mutex_);
    const Allocation *allocation = allocationAt(address);
    return allocation != nullptr ? std::optional(*allocation) : std::nullopt;
}

std::optional<Allocation> Allocations::find(const void *address) const {
    if (const auto allocation = findAllocated(address))
        return allocation;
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

backend::Block::Backing Allocations::share(const Allocation &allocation,
                                           const std::function<void()> &finishWork) {
    if (const auto mapping = reservations_.find(allocation.base))
        return mapping->backing;
    return findStart(allocation.base, allocation.opened).block->share(finishWork);
}

void Allocations::setFreeCallback(const void *address, FreeCallback callback) {
    const std::lock_guard lock(mutex_);
    if (allocationAt(address) == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is {}, which is in no allocation", address);
    entries_.lower_bound(numberOf(address))->second.onFree = callback;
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
