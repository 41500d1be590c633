#pragma once

#include "base/range_map.h"
#include "devices/nvidia/memory/physical_pages.h"

namespace nadir::nvidia {

/// What is mapped into virtual ranges. CUDA maps physical memory from its start, and changes a mapping only
/// as a whole. Any thread may call anything, with a Gpu::Use.
class Mappings {
public:
    static Mappings &get();

    void map(std::byte *start, size_t size, PhysicalPages &pages, size_t offset, os::Access access);
    void unmap(std::byte *start, size_t size);
    void protect(std::byte *start, size_t size, os::Access access);
    /// Takes away every mapping that has a part in the range.
    void clear(std::byte *start, size_t size) noexcept;

    /// How far it is to the end of the mapping; 0 outside all.
    size_t restAt(const void *address) const;

private:
    struct Mapping {
        size_t size;
        int device;
        bool isOnHost;
    };
    using ByStart = RangeMap<const std::byte *, Mapping>;

    ByStart::iterator requireWhole(std::byte *start, size_t size);
    static void setAccess(std::byte *start, const Mapping &mapping, os::Access access);

    mutable std::shared_mutex mutex_;
    ByStart byStart_;
};

} // namespace nadir::nvidia
