#pragma once

#include "base/handle.h"
#include "core/allocation.h"

#include <map>
#include <mutex>

namespace nadir::core {

/// Immutable. Its mappings share the memory, so they outlive it safely.
class PhysicalMemory : public Object<PhysicalMemory, ze_physical_mem_handle_t> {
public:
    static constexpr const char *noun = "physical memory";

    /// A null `device` means host memory.
    PhysicalMemory(std::shared_ptr<backend::Physical> physical, size_t size, Device *device)
        : physical_(std::move(physical)),
          allocation_{.size = size,
                      .type = device != nullptr ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_HOST,
                      .device = device,
                      .id = Allocation::nextId()} {}

    const std::shared_ptr<backend::Physical> &physical() const { return physical_; }
    /// It has no base.
    const Allocation &allocation() const { return allocation_; }

private:
    std::shared_ptr<backend::Physical> physical_;
    Allocation allocation_;
};

/// Owns a context's physical memory. Any thread may use it.
class PhysicalMemories {
public:
    ze_physical_mem_handle_t add(std::unique_ptr<PhysicalMemory> memory);
    /// Null for any other address, which is not read.
    const PhysicalMemory *find(const void *handle);
    /// Throws unless it is one of these.
    const PhysicalMemory &require(const PhysicalMemory &memory);
    void destroy(const PhysicalMemory &memory);

private:
    std::mutex mutex_;
    std::map<const void *, std::unique_ptr<PhysicalMemory>> byHandle_;
};

} // namespace nadir::core
