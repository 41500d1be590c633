#pragma once

#include "backend/memory.h"

namespace nadir::backend {

/// Physical memory that is nothing but the system's shared memory.
class PlainPhysical final : public Physical {
public:
    explicit PlainPhysical(std::shared_ptr<os::SharedMemory> memory) : memory_(std::move(memory)) {}
    os::SharedMemory &shared() override { return *memory_; }

private:
    std::shared_ptr<os::SharedMemory> memory_;
};

/// Shared memory that only the host touches. Threads can sleep on it, which they cannot on a GPU's own
/// mappings.
class SharedPages final : public Block {
public:
    explicit SharedPages(std::shared_ptr<os::SharedMemory> shared)
        : physical_(std::make_shared<PlainPhysical>(std::move(shared))), pages_(physical_->shared().size()) {
        physical_->shared().mapAt(pages_.data(), pages_.size(), 0, os::Access::ReadWrite);
    }

    std::byte *data() const override { return pages_.data(); }
    Backing share(const std::function<void()> &) override { return {physical_}; }

private:
    std::shared_ptr<Physical> physical_;
    os::Pages pages_;
};

} // namespace nadir::backend
