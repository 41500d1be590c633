#pragma once

#include "devices/nvidia/memory/ticket.h"

namespace nadir::nvidia {

/// Of physical memory and of mappings.
inline constexpr size_t gpuPageBytes = size_t{2} << 20;

/// One of CUDA's plain allocations. It has one address in a process.
class DeviceMemory final : public TicketedMemory {
public:
    /// Of at least `size` bytes.
    DeviceMemory(Gpu &gpu, size_t size);
    DeviceMemory(Gpu &gpu, const Ticket &ticket, const std::shared_ptr<os::SharedMemory> &shared);
    DeviceMemory(const DeviceMemory &) = delete;
    DeviceMemory &operator=(const DeviceMemory &) = delete;
    ~DeviceMemory() override;

    std::byte *start() const { return static_cast<std::byte *>(start_); }
    std::shared_ptr<backend::Block> blockAt(size_t offset);

private:
    Ticket describe() override;

    void *start_ = nullptr;
};

std::shared_ptr<backend::Block> allocateDeviceBlock(Gpu &gpu, size_t size, size_t alignment);

[[noreturn]] void failToFit(size_t size);

} // namespace nadir::nvidia
