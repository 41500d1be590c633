// CUDA's handles to a GPU's memory are too long for an IPC handle, and are not files. So what Nadir shares is
// a ticket: shared memory of the same size, whose only page that exists holds CUDA's handle.
#pragma once

#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// Part of the format that IpcHandle::version names.
struct Ticket {
    // NOLINTNEXTLINE(performance-enum-size): a ticket has no padding.
    enum class Kind : uint32_t { Withdrawn, Allocation, DevicePages, HostPages };

    /// Nothing if it is plain memory.
    static std::optional<Ticket> in(os::SharedMemory &memory);

    /// Together they tell a ticket from the application's data.
    std::array<char, 12> magic{"Nadir CUDA"};
    Kind kind{};
    uint64_t file = 0;
    /// Of an allocation.
    Cuda::IpcHandle handle{};
    /// Of pages: CUDA's descriptor in the owner.
    uint32_t process = 0;
    int32_t descriptor = -1;
    /// The PID namespace in which `process` counts.
    uint64_t processes = 0;
};

/// Memory that is CUDA's. Any thread may use it.
class TicketedMemory : public backend::Physical, public std::enable_shared_from_this<TicketedMemory> {
public:
    /// Memory from another process has its `ticket`.
    TicketedMemory(Gpu &gpu, size_t size, std::shared_ptr<os::SharedMemory> ticket)
        : gpu(gpu), size(size), isImported(ticket != nullptr), ticket_(std::move(ticket)) {}
    TicketedMemory(const TicketedMemory &) = delete;
    TicketedMemory &operator=(const TicketedMemory &) = delete;
    ~TicketedMemory() override { withdraw(); }

    /// The memory of this process's own that has that ticket, or null. CUDA does not open such.
    static std::shared_ptr<TicketedMemory> findOwn(const os::SharedMemory &ticket);

    os::SharedMemory &shared() final;
    void closeShared() noexcept final;

    Gpu &gpu;
    const size_t size;
    const bool isImported;

protected:
    /// Called with a Gpu::Use, until it first succeeds.
    virtual Ticket describe() = 0;
    /// From now on, nobody can open it.
    void withdraw() noexcept;

private:
    std::mutex mutex_;
    std::shared_ptr<os::SharedMemory> ticket_;
    /// Of a ticket that was issued here.
    os::Pages firstPage_;
};

[[noreturn]] void failWithdrawn();

} // namespace nadir::nvidia
