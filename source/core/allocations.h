#pragma once

#include "core/reservations.h"
#include "core/streams.h"

#include <list>

namespace nadir::core {

/// A context's memory, by address: its allocations, and the mappings of its reservations. Any thread may use
/// it.
class Allocations {
public:
    explicit Allocations(backend::Backend &backend) : reservations_(backend) {}

    Reservations &reservations() { return reservations_; }

    /// Fills in the base and the id, and returns the base.
    void *add(std::shared_ptr<backend::Block> block, Allocation allocation);

    /// The allocation that starts at `base`. Throws if there is none.
    Allocation requireStart(const void *base) const;
    /// Ends the allocation that starts at `base`. Its memory stays until `users` is done.
    void free(const void *base, Backlog users);
    /// The same for one that came from an IPC handle. Throws if it did not.
    void close(const void *base, Backlog users);
    /// Gives back the freed memory whose users are done.
    void collect();
    bool holdsFreed();

    /// The allocation or mapping that holds `address`.
    std::optional<Allocation> find(const void *address) const;
    /// The same, but it throws if there is none. `name` is the parameter's.
    Allocation require(const void *address, const char *name) const;

    /// What is behind the base of one that find() gave. See backend::Block::share().
    backend::Block::Backing share(const Allocation &allocation, const std::function<void()> &finishWork);

    /// Of the allocation that holds `address`. The application's own memory is known by that address alone.
    void setAtomics(const void *address, ze_memory_atomic_attr_exp_flags_t atomics);
    ze_memory_atomic_attr_exp_flags_t atomics(const void *address) const;

    /// Throws if the range starts in an allocation or reservation and runs past its end, wraps around the
    /// address space, or has virtual pages that do not allow `needed`. Any other range may be the
    /// application's own memory.
    void checkRange(const void *start, size_t size, const char *name,
                    ze_memory_access_attribute_t needed = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE) const;

private:
    struct Entry {
        Allocation allocation;
        std::shared_ptr<backend::Block> block;
    };
    struct Freed {
        std::shared_ptr<backend::Block> block;
        Backlog users;
    };

    void end(const void *base, bool opened, Backlog users);
    std::optional<Allocation> findAllocated(const void *address) const;

    /// Descending, so that lower_bound() finds the last one to start at or before an address. Memory that
    /// was opened or imported may start where another entry does.
    using Entries = std::multimap<uintptr_t, Entry, std::greater<>>;

    /// Of the entries that start there, one that is `opened` or is not, if there is a choice.
    Entries::const_iterator findStart(const void *base, bool opened) const;

    mutable std::shared_mutex mutex_;
    Entries entries_;
    std::map<const void *, ze_memory_atomic_attr_exp_flags_t> atomics_;
    std::mutex freedMutex_;
    /// The oldest first.
    std::list<Freed> freed_;
    Reservations reservations_;
};

} // namespace nadir::core
