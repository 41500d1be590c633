#pragma once

#include "backend/memory.h"
#include "backend/resources.h"

namespace nadir::core {

class Device;

/// What the application can learn of an allocation, or of a virtual mapping.
struct Allocation {
    static backend::ResourceId nextId() { return ++backend::newestResourceId; }

    std::byte *base = nullptr;
    size_t size = 0;
    ze_memory_type_t type = ZE_MEMORY_TYPE_UNKNOWN;
    /// Null where it belongs to no one device.
    Device *device = nullptr;
    /// Never reused in this process.
    backend::ResourceId id = 0;
    /// Whether zeMemOpenIpcHandle made it.
    bool opened = false;
};

inline uintptr_t numberOf(const void *address) {
    return reinterpret_cast<uintptr_t>(address);
}

} // namespace nadir::core
