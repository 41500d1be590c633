#include "drivers/buffer_object.h"

#include <sys/mman.h>

#include <stdexcept>

namespace nadir::emulator {

BufferObject::BufferObject(SharedMemory &memory, std::shared_ptr<Binding> card, std::uint64_t bytes,
                           unsigned inRegion)
    : binding(std::move(card)),
      size(bytes),
      region(inRegion),
      start(memory.allocate(bytes)),
      memory_(&memory) {
    binding->allocatedBytes[region] += size;
}

BufferObject::BufferObject(std::shared_ptr<Binding> card, std::uint64_t bytes, pid_t process,
                           std::uint64_t address)
    : binding(std::move(card)), size(bytes), owner(process), start(address) {}

BufferObject::~BufferObject() {
    if (!memory_)
        return;
    if (data_)
        munmap(data_, size);
    memory_->release(start, size, mappedByProgram);
    if (!binding->ended)
        binding->allocatedBytes[region] -= size;
}

std::byte *BufferObject::data() {
    if (!data_) {
        void *view = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                          memory_->file().get(), static_cast<off_t>(start));
        if (view == MAP_FAILED)
            throw std::runtime_error("the emulator cannot map another buffer");
        data_ = static_cast<std::byte *>(view);
    }
    return data_;
}

void BufferObject::noteUse(const Use &use) {
    // A queue runs in order, so its latest use stands for those before.
    std::erase_if(uses,
                  [&](const Use &old) { return old.queue == use.queue && (use.writes || !old.writes); });
    uses.push_back(use);
}

Fence BufferObject::busyUntil(bool forWriting) {
    std::erase_if(uses, [](const Use &use) { return use.fence.signalled(); });
    Fence all;
    for (const Use &use : uses)
        if (forWriting || use.writes)
            all.add(use.fence);
    return all;
}

} // namespace nadir::emulator
