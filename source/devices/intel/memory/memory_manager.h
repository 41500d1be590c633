#pragma once

#include "devices/intel/gpu.h"

namespace nadir::intel {

/// The memory that applications allocate, on all Intel GPUs.
class MemoryManager final : public backend::MemoryManager {
public:
    struct Site {
        Gpu &gpu;
        /// Empty for a whole card.
        std::optional<uint32_t> tile;
    };
    /// Opens a device's GPU or, for none, the GPU whose kernel driver is to hold host memory.
    using Open = std::function<Site(backend::Adapter *device)>;

    MemoryManager(AddressMap &addresses, Open open) : addresses_(addresses), open_(std::move(open)) {}

    std::shared_ptr<backend::Block> allocate(backend::Adapter *device, ze_memory_type_t type, size_t size,
                                             size_t alignment) override;
    void stopPooling() override { pools_ = false; }
    std::shared_ptr<backend::Physical> createPhysical(backend::Adapter *device, size_t size) override;
    std::shared_ptr<backend::Physical> import(backend::Adapter *device,
                                              std::shared_ptr<os::SharedMemory> shared) override;
    std::shared_ptr<backend::Block> place(backend::Block::Backing backing, size_t size,
                                          size_t alignment) override;
    std::unique_ptr<backend::Pin> pin(std::byte *start, size_t size, os::Access access) override;

    bool isHostVisible(const void *address) const override { return addresses_.isHostVisible(address); }
    bool reachesPeer(backend::Adapter &device, backend::Adapter &peer) override;
    void makeResident(backend::Adapter &device, const void *start, size_t size) override;

    size_t pageSize() const override { return Connection::pageBytes; }
    std::byte *reserve(const void *wish, size_t size) override;
    void release(std::byte *start, size_t size) noexcept override;
    void map(std::byte *start, size_t size, backend::Physical &physical, size_t offset,
             os::Access access) override;
    void unmap(std::byte *start, size_t size) override { addresses_.unmap(start, size); }
    void protect(std::byte *start, size_t size, os::Access access) override {
        addresses_.protect(start, size, access);
    }

private:
    AddressMap &addresses_;
    const Open open_;
    std::atomic<bool> pools_{true};
    std::mutex mutex_;
    std::map<std::pair<Gpu *, Gpu *>, bool> peers_;
};

} // namespace nadir::intel
