#pragma once

#include "backend/memory.h"

#include <atomic>

namespace nadir::core {

class Device;

/// What the application can learn of an allocation, or of a virtual mapping.
struct Allocation {
    static uint64_t nextId() {
        static std::atomic<uint64_t> last{0};
        return ++last;
    }

    std::byte *base = nullptr;
    size_t size = 0;
    ze_memory_type_t type = ZE_MEMORY_TYPE_UNKNOWN;
    /// Null where it belongs to no one device.
    Device *device = nullptr;
    /// Never reused in this process.
    uint64_t id = 0;
    /// Whether zeMemOpenIpcHandle made it.
    bool opened = false;
};

inline uintptr_t numberOf(const void *address) {
    return reinterpret_cast<uintptr_t>(address);
}

} // namespace nadir::core
