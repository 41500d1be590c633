#pragma once

#include "core/allocation_table.h"
#include "core/reservations.h"

#include <functional>
#include <map>
#include <shared_mutex>

namespace nadir::core {

/// A context's memory, by address: its allocations, and the mappings of its reservations. Any thread may use
/// it.
class Allocations {
public:
    explicit Allocations(backend::Backend &backend) : reservations_(backend) {}

    Reservations &reservations() { return reservations_; }

    /// Fills in the base and the id, and returns the base.
    void *add(std::shared_ptr<backend::Block> block, const Allocation &allocation);

    using Entry = AllocationTable::Entry;
    /// The allocation that starts at `base`. Throws if there is none, or if `opened` and it did not come from
    /// an IPC handle.
    Entry findStart(const void *base, bool opened) const;
    std::vector<Entry> entries() const;
    /// Ends an allocation that findStart() gave. Throws if another thread has just done so.
    void remove(const Allocation &allocation);

    /// Finds the allocations of many addresses under one lock.
    class Index {
    public:
        explicit Index(const Allocations &allocations)
            : allocations_(allocations), lock_(allocations.mutex_) {}

        backend::ResourceId idAt(const void *address) const {
            const Entry *entry = allocations_.table_.find(address);
            return entry != nullptr ? entry->allocation.id : backend::plainMemoryId;
        }

    private:
        const Allocations &allocations_;
        std::shared_lock<backend::SharedMutex> lock_;
    };
    /// Whether the resource is one of its live allocations, or plain memory.
    bool holds(const backend::Resource &resource) const;

    /// The allocation or mapping that holds `address`.
    std::optional<Allocation> find(const void *address) const {
        std::optional<Allocation> found = findAllocated(address);
        if (!found)
            found = findMapped(address);
        return found;
    }
    /// The same, but it throws if there is none. `name` is the parameter's.
    Allocation require(const void *address, const char *name) const;

    /// Of the allocation that holds `address`, or null.
    std::shared_ptr<backend::Block> blockAt(const void *address) const;

    /// What is behind the base of one that find() gave. See backend::Block::share().
    backend::Block::Backing share(const Allocation &allocation, const std::function<void()> &finishWork);

    /// Replaces that of the allocation that holds `address`. Throws if there is none.
    void setFreeCallback(const void *address, FreeCallback callback);

    /// Of the allocation that holds `address`. The application's own memory is known by that address alone.
    void setAtomics(const void *address, ze_memory_atomic_attr_exp_flags_t atomics);
    ze_memory_atomic_attr_exp_flags_t atomics(const void *address) const;

    /// Throws if the range starts in an allocation or reservation and runs past its end, wraps around the
    /// address space, or has virtual pages that do not allow `needed`. Any other range may be the
    /// application's own memory.
    void checkRange(const void *start, size_t size, const char *name,
                    ze_memory_access_attribute_t needed = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE) const;

private:
    std::optional<Allocation> findAllocated(const void *address) const {
        const std::shared_lock lock(mutex_);
        const Entry *entry = table_.find(address);
        return entry != nullptr ? std::optional(entry->allocation) : std::nullopt;
    }
    std::optional<Allocation> findMapped(const void *address) const;

    mutable backend::SharedMutex mutex_;
    AllocationTable table_;
    std::map<const void *, ze_memory_atomic_attr_exp_flags_t> atomics_;
    Reservations reservations_;
};

} // namespace nadir::core
