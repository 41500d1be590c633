#include "devices/intel/memory/memory_manager.h"

#include "backend/adapter.h"
#include "base/error.h"

namespace nadir::intel {

namespace {

/// A part of a placed buffer.
class Window final : public backend::Block {
public:
    Window(std::shared_ptr<PlacedBuffer> whole, Backing backing)
        : whole_(std::move(whole)), backing_(std::move(backing)) {}

    std::byte *data() const override { return whole_->data() + backing_.offset; }
    Backing share(const std::function<void()> &) override { return backing_; }

private:
    std::shared_ptr<PlacedBuffer> whole_;
    Backing backing_;
};

class PinnedPages final : public backend::Pin {
public:
    PinnedPages(AddressMap &addresses, Gpu &gpu, std::byte *start, size_t size, os::Access access)
        : addresses_(addresses), start_(start), pages_(gpu, size) {
        addresses.pin(start, pages_, access);
    }
    PinnedPages(const PinnedPages &) = delete;
    PinnedPages &operator=(const PinnedPages &) = delete;
    ~PinnedPages() override { addresses_.release(start_, pages_.size()); }

    void retire() noexcept override { addresses_.retire(start_); }

private:
    AddressMap &addresses_;
    std::byte *const start_;
    Buffer pages_;
};

} // namespace

std::shared_ptr<backend::Block> MemoryManager::allocate(backend::Adapter *device, ze_memory_type_t type,
                                                        size_t size, size_t alignment) {
    using enum Placement::Kind;
    const auto [gpu, tile] = open_(device);
    // Nothing migrates. Shared memory is the system's, unless kernels could use no atomics on it there.
    const bool needsAtomics = type == ZE_MEMORY_TYPE_SHARED && !gpu.facts().atomicsInSystemMemory;
    const Placement::Kind kind = type == ZE_MEMORY_TYPE_DEVICE       ? Local
                                 : needsAtomics && device != nullptr ? VisibleLocal
                                                                     : System;
    if (type == ZE_MEMORY_TYPE_DEVICE && !(pools_ && gpu.settings().poolDeviceMemory))
        alignment = std::max(alignment, backend::Pool::unpooledAlignment);
    return gpu.allocate(Gpu::User::Application, gpu.placementOf(kind, tile), size, alignment);
}

std::shared_ptr<backend::Physical> MemoryManager::createPhysical(backend::Adapter *device, size_t size) {
    const auto [gpu, tile] = open_(device);
    return gpu.createBuffer(device != nullptr ? gpu.placementOf(Placement::Kind::Local, tile) : Placement{},
                            size);
}

std::shared_ptr<backend::Physical> MemoryManager::import(backend::Adapter *device,
                                                         std::shared_ptr<os::SharedMemory> shared) {
    return std::make_shared<Buffer>(open_(device).gpu, std::move(shared), device == nullptr);
}

std::shared_ptr<backend::Block> MemoryManager::place(backend::Block::Backing backing, size_t,
                                                     size_t alignment) {
    const auto buffer = std::static_pointer_cast<Buffer>(backing.physical);
    // Where an object can have only one address, all that open it share that.
    const std::lock_guard lock(mutex_);
    auto whole = buffer->owner().connection().bindsParts() ? nullptr : addresses_.findPlaced(*buffer);
    if (!whole)
        whole = PlacedBuffer::create(addresses_, buffer, reserveAligned(buffer->size(), alignment));
    return std::make_shared<Window>(std::move(whole), std::move(backing));
}

std::unique_ptr<backend::Pin> MemoryManager::pin(std::byte *start, size_t size, os::Access access) {
    return std::make_unique<PinnedPages>(addresses_, open_(nullptr).gpu, start, size, access);
}

bool MemoryManager::reachesPeer(backend::Adapter &device, backend::Adapter &peer) {
    for (backend::Adapter *each : {&device, &peer})
        if (each->description().access.deviceAllocCapabilities == 0)
            return false;
    Gpu &gpu = open_(&device).gpu;
    Gpu &owner = open_(&peer).gpu;
    const std::lock_guard lock(mutex_);
    // It depends on the bridges between them and on the kernel, which tells only by trying.
    if (!peers_.contains({&gpu, &owner})) {
        const auto sample = owner.ownMemory().allocate(OwnMemory::Use::Scratch, 1);
        peers_[{&gpu, &owner}] = addresses_.reach(gpu, sample->data(), 1).gpu == &gpu;
    }
    return peers_[{&gpu, &owner}];
}

void MemoryManager::makeResident(backend::Adapter &device, const void *start, size_t size) {
    Gpu &gpu = open_(&device).gpu;
    if (addresses_.reach(gpu, start, size).gpu != &gpu)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is in the memory of a GPU that this one cannot reach",
             start);
    gpu.connection().commit();
}

std::byte *MemoryManager::reserve(const void *wish, size_t size) {
    // More than can exist fails all the same, and does not overflow.
    const size_t padded = std::min(size, SIZE_MAX / 2) + bufferAlignment;
    if (wish == nullptr)
        wish = suggestAddresses(padded);
    std::byte *start = os::reserveAddresses(wish, size);
    if (start != wish) {
        os::releaseAddresses(start, size);
        std::byte *room = os::reserveAddresses(nullptr, padded);
        const size_t before = -reinterpret_cast<uintptr_t>(room) % bufferAlignment;
        start = room + before;
        os::releaseAddresses(room, before);
        os::releaseAddresses(start + size, bufferAlignment - before);
    }
    addresses_.reserve(start, size);
    return start;
}

void MemoryManager::release(std::byte *start, size_t size) noexcept {
    addresses_.release(start, size);
    os::releaseAddresses(start, size);
}

void MemoryManager::map(std::byte *start, size_t size, backend::Physical &physical, size_t offset,
                        os::Access access) {
    addresses_.map(start, size, static_cast<Buffer &>(physical), offset, access);
}

} // namespace nadir::intel
