#include "devices/nvidia/memory/manager.h"

#include "devices/nvidia/memory/device_memory.h"
#include "devices/nvidia/memory/pinned_memory.h"
#include "devices/nvidia/memory/residence.h"

namespace nadir::nvidia {
namespace {

std::byte *reserveRange(const void *wish, size_t size, size_t alignment) {
    void *start = nullptr;
    int result = cuda().memAddressReserve.attempt(&start, size, alignment, wish, 0);
    if (result != 0 && wish != nullptr)
        result = cuda().memAddressReserve.attempt(&start, size, alignment, nullptr, 0);
    if (result == Cuda::outOfMemory || result == Cuda::invalidValue)
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "there is no free range of {} addresses", size);
    cuda().memAddressReserve.check(result);
    return static_cast<std::byte *>(start);
}

void releaseRange(std::byte *start, size_t size) noexcept {
    Mappings::get().clear(start, size);
    cuda().memAddressFree.attempt(start, size);
}

/// Physical memory in a range of its own.
class MappedBlock final : public backend::Block {
public:
    MappedBlock(std::shared_ptr<PhysicalPages> pages, size_t offset, size_t alignment)
        : pages_(std::move(pages)), offset_(offset) {
        const Gpu::Use use(pages_->gpu);
        range_ = {reserveRange(nullptr, pages_->size, alignment),
                  [&gpu = pages_->gpu, size = pages_->size](std::byte *start) {
                      const Gpu::Use releasing(gpu);
                      releaseRange(start, size);
                  }};
        Mappings::get().map(range_.get(), pages_->size, *pages_, 0, os::Access::ReadWrite);
    }

    std::byte *data() const override { return range_.get() + offset_; }
    Backing share(const std::function<void()> &) override { return {pages_, offset_}; }

private:
    const std::shared_ptr<PhysicalPages> pages_;
    const size_t offset_;
    std::shared_ptr<std::byte> range_;
};

class CudaMemory final : public backend::MemoryManager {
public:
    explicit CudaMemory(std::function<Gpu &(backend::Adapter *)> gpuOf) : gpuOf_(std::move(gpuOf)) {}

    std::shared_ptr<backend::Block> allocate(backend::Adapter *device, ze_memory_type_t type, size_t size,
                                             size_t alignment) override {
        Gpu &gpu = gpuOf_(device);
        if (type == ZE_MEMORY_TYPE_DEVICE)
            return gpu.applications().allocateOnDevice(size, alignment);
        return gpu.applications().allocateOnHost(size, alignment);
    }

    std::shared_ptr<backend::Physical> createPhysical(backend::Adapter *device, size_t size) override {
        return PhysicalPages::create(gpuOf_(device), size, device == nullptr);
    }

    std::shared_ptr<backend::Physical> createExportable(backend::Adapter *device, size_t size) override {
        if (device == nullptr) {
            requireHostRoom(size);
            return hostPhysical(os::SharedMemory::create(roundUp(size, os::pageSize())));
        }
        Gpu &gpu = gpuOf_(device);
        auto memory =
            gpu.withRoom([&] { return std::make_shared<DeviceMemory>(gpu, std::min(size, SIZE_MAX / 2)); });
        const Gpu::Use use(gpu);
        gpu.clearNow(memory->start(), memory->size);
        return memory;
    }

    std::shared_ptr<backend::Physical> import(backend::Adapter *device,
                                              std::shared_ptr<os::SharedMemory> shared) override {
        if (auto own = TicketedMemory::findOwn(*shared))
            return own;
        const std::optional<Ticket> ticket = Ticket::in(*shared);
        if (!ticket)
            return hostPhysical(std::move(shared));
        if (ticket->kind == Ticket::Kind::Withdrawn)
            failWithdrawn();
        if (ticket->kind == Ticket::Kind::Allocation)
            return std::make_shared<DeviceMemory>(gpuOf_(device), *ticket, shared);
        return PhysicalPages::open(gpuOf_(device), *ticket, shared);
    }

    std::shared_ptr<backend::Block> place(backend::Block::Backing backing, size_t size,
                                          size_t alignment) override {
        if (auto pages = std::dynamic_pointer_cast<PhysicalPages>(backing.physical))
            return std::make_shared<MappedBlock>(std::move(pages), backing.offset, alignment);
        const auto memory = std::dynamic_pointer_cast<DeviceMemory>(backing.physical);
        if (!memory)
            return pinShared(gpuOf_(nullptr), std::move(backing), size, alignment);
        if (alignment != 0 && reinterpret_cast<uintptr_t>(memory->start()) % alignment != 0)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "alignment is {}; external memory is aligned to {}",
                 alignment, gpuPageBytes);
        return memory->blockAt(backing.offset);
    }

    std::unique_ptr<backend::Pin> pin(std::byte *start, size_t size, os::Access access) override {
        return ImportedPages::get().pin(gpuOf_(nullptr), start, size, access);
    }

    bool isHostVisible(const void *address) const override {
        const Gpu::Use use(gpuOf_(nullptr));
        return isForCpu(address);
    }

    size_t pageSize() const override { return gpuPageBytes; }

    std::byte *reserve(const void *wish, size_t size) override {
        const Gpu::Use use(gpuOf_(nullptr));
        return reserveRange(wish, size, gpuPageBytes);
    }

    void release(std::byte *start, size_t size) noexcept override {
        const Gpu::Use use(gpuOf_(nullptr));
        releaseRange(start, size);
    }

    void map(std::byte *start, size_t size, backend::Physical &physical, size_t offset,
             os::Access access) override {
        auto *pages = dynamic_cast<PhysicalPages *>(&physical);
        if (pages == nullptr)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "CUDA maps only what zePhysicalMemCreate has made; this was imported from an allocation");
        const Gpu::Use use(pages->gpu);
        Mappings::get().map(start, size, *pages, offset, access);
    }

    void unmap(std::byte *start, size_t size) override {
        const Gpu::Use use(gpuOf_(nullptr));
        Mappings::get().unmap(start, size);
    }

    void protect(std::byte *start, size_t size, os::Access access) override {
        const Gpu::Use use(gpuOf_(nullptr));
        Mappings::get().protect(start, size, access);
    }

private:
    std::function<Gpu &(backend::Adapter *)> gpuOf_;
};

} // namespace

std::unique_ptr<backend::MemoryManager> makeMemoryManager(std::function<Gpu &(backend::Adapter *)> gpuOf) {
    return std::make_unique<CudaMemory>(std::move(gpuOf));
}

} // namespace nadir::nvidia
