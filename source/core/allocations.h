#pragma once

#include "backend/device.h"

#include <map>
#include <shared_mutex>

namespace nadir::core {

class Device;

struct Allocation {
    std::byte *base;
    size_t size;
    ze_memory_type_t type;
    /// Null where it belongs to no one device.
    Device *device;
    /// Never reused in this process.
    uint64_t id;
};

/// A context's memory, by address. Any thread may use it.
class Allocations {
public:
    void *add(backend::Memory memory, size_t size, ze_memory_type_t type, Device *device);

    /// Throws unless `base` is the start of an allocation.
    void free(const void *base);

    /// The allocation that holds `address`.
    std::optional<Allocation> find(const void *address) const;
    /// The same, but it throws if there is none. `name` is the parameter's.
    Allocation require(const void *address, const char *name) const;

    /// Throws if the range starts in an allocation and runs past its end, or wraps around the address space.
    /// Any other range may be the application's own memory.
    void checkRange(const void *start, size_t size, const char *name) const;

private:
    struct Entry {
        Allocation allocation;
        backend::Memory memory;
    };

    mutable std::shared_mutex mutex_;
    /// Descending, so that lower_bound() finds the last one to start at or before an address.
    std::map<uintptr_t, Entry, std::greater<>> entries_;
};

} // namespace nadir::core
