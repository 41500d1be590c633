// A GEM object. Handles, bindings, batches and dma-bufs share it, and its memory is freed with the last.
#pragma once

#include "drivers/sync_object.h"
#include "machine/card.h"
#include "system/shared_memory.h"

namespace nadir::emulator {

class BufferObject {
public:
    /// Region 0 is system memory, and the next are the tiles'.
    BufferObject(SharedMemory &memory, std::shared_ptr<Binding> card, std::uint64_t bytes, unsigned inRegion);
    /// Of a process's own memory.
    BufferObject(std::shared_ptr<Binding> card, std::uint64_t bytes, pid_t process, std::uint64_t address);
    BufferObject(const BufferObject &) = delete;
    BufferObject &operator=(const BufferObject &) = delete;
    ~BufferObject();

    /// The emulator's own view. Not for a process's memory.
    std::byte *data();

    /// Of the card that made it. To any other it is a foreign dma-buf.
    const std::shared_ptr<Binding> binding;
    const std::uint64_t size;
    const unsigned region = 0;
    /// Not 0 if the memory is that process's.
    const pid_t owner = 0;
    /// In the shared memory, or in that of `owner`.
    const std::uint64_t start;

    bool mayBeInVram = false;
    bool mayBeInSystemMemory = true;
    bool wantsCpuAccess = false;
    bool mappedByProgram = false;
    /// What fstat says of its dma-bufs.
    std::shared_ptr<Node> exported;

    /// If set, only that address space may bind it.
    std::shared_ptr<void> privateTo;
    bool cachedByCpu = false;
    bool compressible = true;

    /// i915: the batches that have listed it.
    struct Use {
        Fence fence;
        const Worker *queue;
        EngineClass engine;
        bool writes;
    };
    std::vector<Use> uses;
    /// i915: the pages of `owner` have been found fit.
    bool pinned = false;
    /// Intel's i915: the pages of `owner` are for reading only.
    bool readOnly = false;

    void noteUse(const Use &use);
    /// What a reader, or a writer, has to wait for.
    Fence busyUntil(bool forWriting);

private:
    SharedMemory *memory_ = nullptr;
    std::byte *data_ = nullptr;
};

} // namespace nadir::emulator
