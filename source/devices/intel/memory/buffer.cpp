#include "devices/intel/memory/buffer.h"

#include "base/error.h"
#include "devices/intel/gpu.h"

namespace nadir::intel {

Buffer::Buffer(Gpu &owner, size_t size, Placement placement, Coherence coherence)
    : owner_(owner),
      size_(size),
      placement_(placement),
      coherence_(isHostVisible() ? coherence : Coherence::None),
      imported_(false) {
    owner.charge(placement, size);
    try {
        handle_ = owner.connection().create(size, placement);
    } catch (...) {
        owner.refund(placement, size);
        throw;
    }
}

Buffer::Buffer(Gpu &owner, std::shared_ptr<os::SharedMemory> shared, bool forHost)
    : owner_(owner),
      size_(shared->size()),
      imported_(true),
      handle_(owner.connection().import(shared->reference().descriptor).value_or(0)),
      shared_(std::move(shared)) {
    if (!forHost && handle_ != 0)
        placement_.kind = Placement::Kind::Local;
}

Buffer::~Buffer() {
    for (const auto &[gpu, handle] : imports_)
        gpu->connection().close(handle);
    if (handle_ != 0)
        owner_.connection().close(handle_);
    if (!imported_)
        owner_.refund(placement_, size_);
}

os::SharedMemory &Buffer::shared() {
    const std::lock_guard lock(mutex_);
    if (!shared_)
        shared_ = owner_.connection().share(handle_);
    return *shared_;
}

void Buffer::closeShared() noexcept {
    const std::lock_guard lock(mutex_);
    if (!imported_)
        shared_.reset();
}

void Buffer::mapForCpu(std::byte *address, size_t size, size_t offset) {
    // Most DRM nodes map an object from its start only, and a dma-buf costs a descriptor.
    if (offset == 0 ? !imported_ : handle_ != 0 && !owner_.connection().mapsSharedParts())
        owner_.connection().mapForCpu(handle_, address, size, offset);
    else
        shared().mapAt(address, size, offset, os::Access::ReadWrite);
}

Connection::Handle Buffer::handleOn(Gpu &gpu) {
    if (&gpu == &owner_ || handle_ == 0)
        return handle_;
    {
        const std::lock_guard lock(mutex_);
        if (const auto known = imports_.find(&gpu); known != imports_.end())
            return known->second;
    }
    // The descriptor is not needed once the other GPU has its handle.
    const auto passed = owner_.connection().share(handle_);
    const auto handle = gpu.connection().import(passed->reference().descriptor);
    if (!handle)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "one GPU's kernel driver refuses another's memory");
    const std::lock_guard lock(mutex_);
    if (!imports_.emplace(&gpu, *handle).second)
        gpu.connection().close(*handle);
    return *handle;
}

void Buffer::bind(Gpu &gpu, std::byte *address, size_t size, size_t offset, bool readOnly) {
    gpu.connection().bind({.address = address,
                           .size = size,
                           .handle = handleOn(gpu),
                           .offset = offset,
                           .whole = size >= size_,
                           .readOnly = readOnly,
                           .mayWait = !imported_ && &gpu == &owner_ && size == size_,
                           .coherence = &gpu == &owner_ ? coherence_ : Coherence::TwoWay});
}

} // namespace nadir::intel
