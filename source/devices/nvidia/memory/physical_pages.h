#pragma once

#include "devices/nvidia/memory/ticket.h"

namespace nadir::nvidia {

/// Memory for virtual ranges to map.
class PhysicalPages : public TicketedMemory {
public:
    /// `size` is in whole pages of the GPU's.
    static std::shared_ptr<PhysicalPages> create(Gpu &gpu, size_t size, bool onHost);
    static std::shared_ptr<PhysicalPages> open(Gpu &gpu, const Ticket &ticket,
                                               const std::shared_ptr<os::SharedMemory> &shared);

    virtual Cuda::AllocationHandle handle() const = 0;
    virtual bool isOnHost() const = 0;

protected:
    using TicketedMemory::TicketedMemory;
};

} // namespace nadir::nvidia
