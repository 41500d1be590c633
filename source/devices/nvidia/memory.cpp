#include "devices/nvidia/memory.h"

#include "base/numbers.h"

namespace nadir::nvidia {
namespace {

[[noreturn]] void failLacking(std::string_view what) {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "on NVIDIA's GPUs, Nadir has no {}", what);
}

class CudaBlock final : public backend::Block {
public:
    CudaBlock(std::shared_ptr<std::byte> memory, size_t alignment)
        : memory_(std::move(memory)), alignment_(alignment) {}

    std::byte *data() const override {
        const auto start = reinterpret_cast<uintptr_t>(memory_.get());
        return memory_.get() + (roundUp(start, alignment_) - start);
    }
    Backing share(const std::function<void()> &) override { failLacking("sharing between processes"); }

private:
    std::shared_ptr<std::byte> memory_;
    size_t alignment_;
};

struct HostPhysical final : backend::Physical {
    explicit HostPhysical(std::shared_ptr<os::SharedMemory> of) : memory(std::move(of)) {}
    os::SharedMemory &shared() override { return *memory; }
    std::shared_ptr<os::SharedMemory> memory;
};

class CudaMemory final : public backend::MemoryManager {
public:
    explicit CudaMemory(std::function<Gpu &(backend::Adapter *)> gpuOf) : gpuOf_(std::move(gpuOf)) {}

    std::shared_ptr<backend::Block> allocate(backend::Adapter *device, ze_memory_type_t type, size_t size,
                                             size_t alignment) override {
        const Gpu &gpu = gpuOf_(device);
        const Gpu::Use use(gpu);
        if (type != ZE_MEMORY_TYPE_DEVICE)
            return std::make_shared<CudaBlock>(pinPages(gpu, std::make_shared<os::Pages>(size, alignment)),
                                               1);
        constexpr size_t ownAlignment = 256;
        alignment = std::max(alignment, ownAlignment);
        return std::make_shared<CudaBlock>(gpu.allocate(size + alignment - ownAlignment), alignment);
    }

    // Core keeps the counters of events in such memory.
    std::shared_ptr<backend::Physical> import(backend::Adapter *device,
                                              std::shared_ptr<os::SharedMemory> shared) override {
        if (device != nullptr)
            failLacking("sharing between processes");
        return std::make_shared<HostPhysical>(std::move(shared));
    }

    std::shared_ptr<backend::Block> place(backend::Block::Backing backing, size_t size,
                                          size_t alignment) override {
        const Gpu &gpu = gpuOf_(nullptr);
        const Gpu::Use use(gpu);
        const auto pages = std::make_shared<os::Pages>(size, alignment);
        backing.physical->shared().mapAt(pages->data(), pages->size(), backing.offset, os::Access::ReadWrite);
        return std::make_shared<PinnedShare>(pinPages(gpu, pages), std::move(backing));
    }

    bool isHostVisible(const void *address) const override {
        const Gpu::Use use(gpuOf_(nullptr));
        return residenceOf(address) != Residence::Device;
    }

    size_t pageSize() const override { return os::pageSize(); }

    std::shared_ptr<backend::Physical> createPhysical(backend::Adapter *, size_t) override { failVirtual(); }
    std::byte *reserve(const void *, size_t) override { failVirtual(); }
    void release(std::byte *, size_t) noexcept override {}
    void map(std::byte *, size_t, backend::Physical &, size_t, os::Access) override { failVirtual(); }
    void unmap(std::byte *, size_t) override { failVirtual(); }
    void protect(std::byte *, size_t, os::Access) override { failVirtual(); }

private:
    struct PinnedShare final : backend::Block {
        PinnedShare(std::shared_ptr<std::byte> pinned, Backing behind)
            : memory(std::move(pinned)), backing(std::move(behind)) {}
        std::byte *data() const override { return memory.get(); }
        Backing share(const std::function<void()> &) override { return backing; }
        std::shared_ptr<std::byte> memory;
        Backing backing;
    };

    [[noreturn]] static void failVirtual() { failLacking("virtual memory"); }

    std::function<Gpu &(backend::Adapter *)> gpuOf_;
};

} // namespace

std::unique_ptr<backend::MemoryManager> makeMemoryManager(std::function<Gpu &(backend::Adapter *)> gpuOf) {
    return std::make_unique<CudaMemory>(std::move(gpuOf));
}

Residence residenceOf(const void *address) {
    constexpr int memoryType = 2;
    constexpr unsigned onHost = 1;
    unsigned type = 0;
    if (cuda().pointerFact.attempt(&type, memoryType, address) != 0)
        return Residence::Plain;
    return type == onHost ? Residence::Pinned : Residence::Device;
}

} // namespace nadir::nvidia
