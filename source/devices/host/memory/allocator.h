#pragma once

#include "backend/memory.h"
#include "base/lazy.h"
#include "devices/host/memory/arena.h"
#include "devices/host/memory/shadows.h"

#include <atomic>
#include <optional>

namespace nadir::host {

/// Host, device and shared memory, which are all the same here.
///
/// An allocation is private memory, as only that gets huge pages and costs no descriptor. It owns whole
/// pages, so shared memory can take their place when it is first exported.
///
/// The kernel promises more memory than it has, and kills the process that then touches it. So this keeps
/// count, and refuses what would pass the machine's memory.
class Allocator final : public backend::MemoryManager {
public:
    /// The NUMA node that a device's memory should be on, if it has one.
    using FindNode = std::function<std::optional<unsigned>(backend::Adapter &device)>;

    Allocator(uint64_t capacityBytes, FindNode findNode)
        : capacityBytes_(capacityBytes), findNode_(std::move(findNode)) {}

    std::shared_ptr<backend::Block> allocate(backend::Adapter *device, ze_memory_type_t type, size_t size,
                                             size_t alignment) override;
    std::shared_ptr<backend::Physical> createPhysical(backend::Adapter *device, size_t size) override;
    std::shared_ptr<backend::Physical> import(backend::Adapter *device,
                                              std::shared_ptr<os::SharedMemory> shared) override;
    std::shared_ptr<backend::Block> place(backend::Block::Backing backing, size_t size,
                                          size_t alignment) override;

    size_t pageSize() const override { return os::mappingSize(); }
    std::byte *reserve(const void *wish, size_t size) override;
    void release(std::byte *start, size_t size) noexcept override;
    void map(std::byte *start, size_t size, backend::Physical &physical, size_t offset,
             os::Access access) override;
    void unmap(std::byte *start, size_t size) override;
    void protect(std::byte *start, size_t size, os::Access access) override;

    /// Bytes that count as used while it lives.
    struct Refund {
        size_t bytes;
        void operator()(std::atomic<uint64_t> *used) const noexcept { *used -= bytes; }
    };
    using Charge = std::unique_ptr<std::atomic<uint64_t>, Refund>;

private:
    Charge charge(const backend::Adapter *device, size_t size);

    const uint64_t capacityBytes_;
    const FindNode findNode_;
    std::atomic<uint64_t> usedBytes_{0};
    Shadows shadows_;
    /// Allocations come from here, once a sanitizer has reserved a shadow.
    Lazy<Arena> arena_;
};

} // namespace nadir::host
