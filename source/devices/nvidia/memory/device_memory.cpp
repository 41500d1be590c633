#include "devices/nvidia/memory/device_memory.h"

namespace nadir::nvidia {
namespace {

class DeviceBlock final : public backend::Block {
public:
    DeviceBlock(Backing backing, std::byte *start) : backing_(std::move(backing)), start_(start) {}

    std::byte *data() const override { return start_; }
    Backing share(const std::function<void()> &) override { return backing_; }

private:
    const Backing backing_;
    std::byte *const start_;
};

} // namespace

// CUDA puts what is less than a page with other allocations, and shares whole pages.
DeviceMemory::DeviceMemory(Gpu &gpu, size_t size)
    : TicketedMemory(gpu, roundUp(size, gpuPageBytes), nullptr) {
    const Gpu::Use use(gpu);
    const int result = cuda().memAlloc.attempt(&start_, this->size);
    if (result == Cuda::outOfMemory)
        failToFit(size);
    cuda().memAlloc.check(result);
}

DeviceMemory::DeviceMemory(Gpu &gpu, const Ticket &ticket, const std::shared_ptr<os::SharedMemory> &shared)
    : TicketedMemory(gpu, shared->size(), shared) {
    constexpr unsigned reachingPeers = 1;
    constexpr int invalidContext = 201, mapFailed = 205, invalidHandle = 400;
    const Gpu::Use use(gpu);
    const int result = cuda().ipcOpenMemHandle.attempt(&start_, ticket.handle, reachingPeers);
    if (result == Cuda::invalidValue || result == invalidContext || result == mapFailed ||
        result == invalidHandle)
        failWithdrawn();
    cuda().ipcOpenMemHandle.check(result);
}

DeviceMemory::~DeviceMemory() {
    gpu.dispose([&release = isImported ? cuda().ipcCloseMemHandle : cuda().memFree,
                 start = start_] { release.attempt(start); },
                size);
}

std::shared_ptr<backend::Block> DeviceMemory::blockAt(size_t offset) {
    return std::make_shared<DeviceBlock>(backend::Block::Backing{shared_from_this(), offset},
                                         start() + offset);
}

Ticket DeviceMemory::describe() {
    Ticket ticket{.kind = Ticket::Kind::Allocation};
    cuda().ipcGetMemHandle(&ticket.handle, start_);
    return ticket;
}

std::shared_ptr<backend::Block> allocateDeviceBlock(Gpu &gpu, size_t size, size_t alignment) {
    // CUDA promises only 256 bytes, and as a rule gives a page.
    for (size_t padding = alignment > gpuPageBytes ? alignment : 0;; padding = alignment) {
        const auto memory = std::make_shared<DeviceMemory>(gpu, size + padding);
        if (const size_t offset = -reinterpret_cast<uintptr_t>(memory->start()) % alignment;
            offset <= padding)
            return memory->blockAt(offset);
    }
}

void failToFit(size_t size) {
    fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "{} bytes do not fit in what is free of the GPU's memory",
         size);
}

} // namespace nadir::nvidia
