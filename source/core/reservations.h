#pragma once

#include "backend/adapter.h"
#include "base/range_map.h"
#include "common/sync/shared_mutex.h"
#include "core/allocation.h"

#include <map>
#include <set>
#include <shared_mutex>

namespace nadir::core {

/// A context's virtual addresses, and what is mapped there. Neighbouring reservations count as one range.
/// Any thread may use it. What changes a range throws unless that is reserved and in whole pages.
class Reservations {
public:
    struct Mapping {
        Allocation allocation;
        backend::Block::Backing backing;
    };

    explicit Reservations(backend::Backend &backend) : backend_(backend) {}
    Reservations(const Reservations &) = delete;
    Reservations &operator=(const Reservations &) = delete;
    ~Reservations();

    void *reserve(const void *wish, size_t size);
    /// Of whole reservations only. A mapping that reaches beyond them keeps its other pages.
    void free(const void *start, size_t size);

    /// The range, which is that of `mapping.allocation`, must have nothing mapped.
    void map(Mapping mapping, ze_memory_access_attribute_t access);
    void unmap(const void *start, size_t size);
    void setAccess(const void *start, size_t size, ze_memory_access_attribute_t access);
    /// The access at `start`, and how many of the `size` bytes share it.
    std::pair<ze_memory_access_attribute_t, size_t> access(const void *start, size_t size) const;

    std::optional<Mapping> find(const void *address) const;
    /// See Allocations::checkRange().
    void checkRange(const void *start, size_t size, const char *name,
                    ze_memory_access_attribute_t needed) const;

private:
    /// Pages of one reservation that are alike.
    struct Piece {
        size_t size;
        ze_memory_access_attribute_t access = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
        /// Null where nothing is mapped.
        std::shared_ptr<const Mapping> mapping;

        void dropFront(size_t bytes) { size -= bytes; }
    };
    using Pieces = RangeMap<uintptr_t, Piece>;
    using Range = std::ranges::subrange<Pieces::iterator>;

    /// How many of the `size` bytes from `start` on are reserved, and in pieces that are `wanted`.
    template <class Wanted>
    size_t measure(const void *start, size_t size, Wanted wanted) const;
    void requireReserved(const void *start, size_t size) const;
    /// The pieces that make up exactly this range.
    Range cutOut(const void *start, size_t size);
    /// Calls `visit` with each run of neighbouring pieces that have the same mapping, or none. A back end is
    /// given a run in one call, as not every one can change a part of a mapping.
    template <class Visit>
    static void forEachRun(Range range, Visit visit);
    void unmapRun(Range run);
    /// The same for pieces that are being freed. A mapping that cannot be split stays until its rest goes.
    void dropRun(Range run);
    /// Gives the back end the freed reservations that no mapping reaches into.
    void releaseFreed() noexcept;

    backend::Backend &backend_;
    mutable backend::SharedMutex mutex_;
    /// The size of each reservation.
    std::map<uintptr_t, size_t> reserved_;
    Pieces pieces_;
    /// Mappings that reach into freed reservations, and those reservations.
    std::set<std::shared_ptr<const Mapping>> overhanging_;
    std::map<uintptr_t, size_t> freed_;
};

} // namespace nadir::core
