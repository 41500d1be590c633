// A back end's memory. Any thread may call anything, and failures are Errors. Core has checked the arguments,
// and keeps the books of what is where.
#pragma once

#include "os_interface/lease.h"
#include "os_interface/shared_memory.h"

#include <level_zero/ze_api.h>

namespace nadir::backend {

class Adapter;

/// Memory without an address: what virtual ranges map, and what processes share.
class Physical {
public:
    virtual ~Physical() = default;
    virtual os::SharedMemory &shared() = 0;
    /// No handle names it any more, so what shared() has made may go. A later call makes it again.
    virtual void closeShared() noexcept {}
};

/// Memory at an address. It is freed with this object, on any thread.
class Block {
public:
    virtual ~Block() = default;

    virtual std::byte *data() const = 0;

    struct Backing {
        std::shared_ptr<Physical> physical;
        /// Of data().
        size_t offset = 0;
        /// Set if other allocations may lie in it too. Its descriptor must then not be given out: only a
        /// process that can fetch it for itself may open the block, and it joins this lease for as long as it
        /// does.
        std::shared_ptr<os::Lease> lease;
    };
    /// What is behind it, the same every time. If the contents have to move for that, and the back end cannot
    /// hold writers up, it calls `finishWork`, which returns when the devices are idle.
    virtual Backing share(const std::function<void()> &finishWork) = 0;
};

/// Pages of the application's own, which the devices reach at the CPU's addresses while this lives.
class Pin {
public:
    /// Core calls retire() first, and waits for the commands that had been submitted by then.
    virtual ~Pin() = default;
    /// Copies that are encoded from now on treat the pages as plain memory again.
    virtual void retire() noexcept = 0;
};

/// It lives as long as the process. A null `device` means host memory, which all of the back end's devices
/// can reach. An `alignment` is a power of two, or 0.
class MemoryManager {
public:
    virtual ~MemoryManager() = default;

    virtual std::shared_ptr<Block> allocate(Adapter *device, ze_memory_type_t type, size_t size,
                                            size_t alignment) = 0;

    /// From now on, each device allocation is to have physical memory of its own, where the CPU can map that.
    virtual void stopPooling() {}

    /// Zeroed, and of at least `size` bytes.
    virtual std::shared_ptr<Physical> createPhysical(Adapter *device, size_t size) = 0;
    /// The same, for place() and not for map().
    virtual std::shared_ptr<Physical> createExportable(Adapter *device, size_t size) {
        return createPhysical(device, size);
    }
    virtual std::shared_ptr<Physical> import(Adapter *device, std::shared_ptr<os::SharedMemory> shared) = 0;
    /// Gives it an address: a new one, where the kernel driver allows memory to have several.
    virtual std::shared_ptr<Block> place(Block::Backing backing, size_t size, size_t alignment) = 0;

    /// Takes whole pages of the CPU that are not pinned yet. Returns null if devices reach them anyway.
    virtual std::unique_ptr<Pin> pin(std::byte * /*start*/, size_t /*size*/, os::Access) { return nullptr; }

    /// Whether the CPU may touch it.
    virtual bool isHostVisible(const void * /*address*/) const { return true; }
    /// Whether `device` can reach the memory of `peer`, which is on another card.
    virtual bool reachesPeer(Adapter & /*device*/, Adapter & /*peer*/) { return false; }
    /// Lets kernels reach the range even where no argument points into it.
    virtual void makeResident(Adapter & /*device*/, const void * /*start*/, size_t /*size*/) {}

    /// The addresses, sizes and offsets below are multiples of this.
    virtual size_t pageSize() const = 0;
    /// At `wish`, if that is not null and free.
    virtual std::byte *reserve(const void *wish, size_t size) = 0;
    /// Unmaps too. No mapping reaches beyond the range.
    virtual void release(std::byte *start, size_t size) noexcept = 0;
    /// The range may span neighbouring reservations. The caller keeps `physical` alive while it is mapped.
    virtual void map(std::byte *start, size_t size, Physical &physical, size_t offset, os::Access access) = 0;
    virtual void unmap(std::byte *start, size_t size) = 0;
    virtual void protect(std::byte *start, size_t size, os::Access access) = 0;
};

} // namespace nadir::backend
