#pragma once

#include "backend/memory.h"
#include "devices/intel/connection.h"

#include <map>
#include <mutex>

namespace nadir::intel {

class Gpu;

/// An object of one GPU's kernel driver, which other GPUs may import. Any thread may call anything.
class Buffer final : public backend::Physical {
public:
    /// `size` is in whole pages. Throws OUT_OF_DEVICE_MEMORY, or OUT_OF_HOST_MEMORY for the system's.
    /// `coherence` is for what the CPU reaches.
    Buffer(Gpu &owner, size_t size, Placement placement, Coherence coherence = Coherence::TwoWay);
    /// A dma-buf, or else shared pages of the CPU. `forHost` says that the CPU is to reach it.
    Buffer(Gpu &owner, std::shared_ptr<os::SharedMemory> shared, bool forHost);
    /// Pages of the application's own. They are mapped for the CPU already, and cannot be shared.
    Buffer(Gpu &owner, size_t size) : owner_(owner), size_(size), imported_(true) {}
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer() override;

    os::SharedMemory &shared() override;
    void closeShared() noexcept override;

    Gpu &owner() const { return owner_; }
    size_t size() const { return size_; }
    bool isSystem() const { return placement_.kind == Placement::Kind::System; }
    bool isHostVisible() const { return placement_.kind != Placement::Kind::Local; }

    /// Whether it is the same object, and reached by all that are to reach `other`.
    bool canStandFor(const Buffer &other) const {
        return &owner_ == &other.owner_ && handle_ != 0 && handle_ == other.handle_ &&
               (isHostVisible() || !other.isHostVisible());
    }

    void mapForCpu(std::byte *address, size_t size, size_t offset);
    void bind(Gpu &gpu, std::byte *address, size_t size, size_t offset, bool readOnly);

private:
    Connection::Handle handleOn(Gpu &gpu);

    Gpu &owner_;
    const size_t size_;
    Placement placement_;
    Coherence coherence_ = Coherence::TwoWay;
    const bool imported_;
    /// 0 for the CPU's own pages.
    Connection::Handle handle_ = 0;
    std::mutex mutex_;
    std::shared_ptr<os::SharedMemory> shared_;
    std::map<Gpu *, Connection::Handle> imports_;
};

} // namespace nadir::intel
