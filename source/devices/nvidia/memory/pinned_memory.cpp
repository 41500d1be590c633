#include "devices/nvidia/memory/pinned_memory.h"

#include "common/memory/shared_pages.h"
#include "os_interface/machine.h"

namespace nadir::nvidia {
namespace {

class PinnedBlock final : public backend::Block {
public:
    /// With no physical memory in `backing`, the pages are private.
    PinnedBlock(Gpu &gpu, Backing backing, size_t size, size_t alignment)
        : gpu_(gpu),
          backing_(std::move(backing)),
          lead_(backing_.offset % os::pageSize()),
          pages_(std::make_shared<os::Pages>(lead_ + size, alignment)) {
        if (backing_.physical)
            backing_.physical->shared().mapAt(pages_->data(), pages_->size(), backing_.offset - lead_,
                                              os::Access::ReadWrite);
        pin();
    }
    PinnedBlock(const PinnedBlock &) = delete;
    PinnedBlock &operator=(const PinnedBlock &) = delete;
    ~PinnedBlock() override {
        const size_t bytes = pages_->size();
        gpu_.dispose([pages = std::move(pages_)] { cuda().memHostUnregister.attempt(pages->data()); }, bytes);
    }

    std::byte *data() const override { return pages_->data() + lead_; }

    Backing share(const std::function<void()> &finishWork) override {
        const std::lock_guard lock(mutex_);
        if (!backing_.physical)
            moveToSharedMemory(finishWork);
        pin();
        return backing_;
    }

private:
    void moveToSharedMemory(const std::function<void()> &finishWork) {
        auto physical = hostPhysical(os::SharedMemory::create(pages_->size()));
        finishWork();
        const auto stopped = Gpu::stopAll();
        const Gpu::Use use(gpu_);
        if (std::exchange(isPinned_, false))
            cuda().memHostUnregister(pages_->data());
        try {
            physical->shared().replace(pages_->data(), [] {});
        } catch (const Error &) {
            pin();
            throw;
        }
        backing_ = {std::move(physical)};
        pin();
    }

    void pin() {
        if (isPinned_)
            return;
        registerPages(gpu_, pages_->data(), pages_->size(), os::Access::ReadWrite);
        isPinned_ = true;
    }

    Gpu &gpu_;
    std::mutex mutex_;
    Backing backing_;
    /// How far into the first page it starts.
    const size_t lead_;
    std::shared_ptr<os::Pages> pages_;
    bool isPinned_ = false;
};

} // namespace

void registerPages(Gpu &gpu, std::byte *start, size_t size, os::Access access) {
    constexpr unsigned portableAndMapped = 1 | 2, readOnly = 8;
    constexpr int operatingSystem = 304, alreadyRegistered = 712, notPermitted = 800, notSupported = 801;
    const Gpu::Use use(gpu);
    // Not every GPU has read-only mappings, and writable pages need none.
    int result = cuda().memHostRegister.attempt(start, size, portableAndMapped);
    if (result != 0 && access == os::Access::ReadOnly)
        result = cuda().memHostRegister.attempt(start, size, portableAndMapped | readOnly);
    if (result == Cuda::outOfMemory)
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "{} bytes do not fit: CUDA cannot pin them", size);
    if (result == alreadyRegistered)
        fail(ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "some of the pages at {} are registered with CUDA already",
             static_cast<void *>(start));
    if (result == Cuda::invalidValue || result == operatingSystem || result == notPermitted ||
        result == notSupported)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "CUDA cannot pin the pages at {}; they may be read-only, or a file's",
             static_cast<void *>(start));
    cuda().memHostRegister.check(result);
}

std::shared_ptr<backend::Physical> hostPhysical(std::shared_ptr<os::SharedMemory> shared) {
    return std::make_shared<backend::PlainPhysical>(std::move(shared));
}

std::shared_ptr<backend::Block> pinPrivate(Gpu &gpu, size_t size, size_t alignment) {
    gpu.awaitReleases();
    requireHostRoom(size);
    return std::make_shared<PinnedBlock>(gpu, backend::Block::Backing{}, size, alignment);
}

std::shared_ptr<backend::Block> pinShared(Gpu &gpu, backend::Block::Backing backing, size_t size,
                                          size_t alignment) {
    return std::make_shared<PinnedBlock>(gpu, std::move(backing), size, alignment);
}

void requireHostRoom(size_t size) {
    // Less is pinned in about the time that it takes to look.
    constexpr size_t leastChecked = size_t{1} << 20;
    if (size < leastChecked)
        return;
    if (const uint64_t available = os::readSystemMemory().availableBytes; size > available)
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "{} bytes do not fit: the host has {} available", size,
             available);
}

} // namespace nadir::nvidia
