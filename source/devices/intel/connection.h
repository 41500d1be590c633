// What running work needs of a kernel driver.
#pragma once

#include "backend/device.h"
#include "backend/priority.h"
#include "devices/intel/hardware.h"
#include "os_interface/shared_memory.h"

namespace nadir::intel {

struct Placement {
    enum class Kind : uint8_t {
        /// The CPU caches it, and the GPU snoops.
        System,
        /// Out of the CPU's reach. An integrated GPU takes it from the system, and does not snoop for it.
        Local,
        /// Local, and in the CPU's reach, write-combined.
        VisibleLocal,
    };
    Kind kind = Kind::System;
    uint32_t tile = 0;

    auto operator<=>(const Placement &) const = default;
};

/// When the CPU and an integrated GPU see each other's writes. More coherence costs the GPU bandwidth.
enum class Coherence : uint8_t {
    /// The CPU does not map the memory.
    None,
    /// The GPU snoops the CPU's caches, and the CPU sees the GPU's writes once L3 is flushed.
    OneWay,
    /// Each snoops the other, where the hardware can.
    TwoWay,
};

/// The state of one engine, and the batches that wait for it. Failures are Errors.
class Context {
public:
    virtual ~Context() = default;

    /// Runs the batch at `start` after the earlier ones. If it ends, it has finished `lastStep`.
    /// Calls do not overlap. After OUT_OF_DEVICE_MEMORY it may be tried again.
    virtual void execute(const uint32_t *start, uint64_t lastStep) = 0;

    /// Sleeps until the GPU has raised `progress` to `step`, for at most `time`. It may return early.
    /// Any thread may call it. Throws DEVICE_LOST if that step will never finish.
    virtual void sleep(const std::atomic<uint64_t> &progress, uint64_t step,
                       std::chrono::nanoseconds time) = 0;

    /// Ends the batches, running or not. Any thread may call it, and later calls of the others fail.
    virtual void stop() noexcept = 0;
};

/// One GPU's objects and its address space, in which everything is where the CPU has it. Any thread may call
/// anything, and failures are Errors.
class Connection {
public:
    /// Never 0.
    using Handle = uint32_t;
    /// Of objects, and of where they are bound.
    static constexpr size_t pageBytes = size_t{64} << 10;

    virtual ~Connection() = default;

    /// Zeroed.
    virtual Handle create(size_t size, Placement placement) = 0;
    /// Empty if the descriptor is not a dma-buf.
    virtual std::optional<Handle> import(int descriptor) = 0;
    /// Once for each create() and import().
    virtual void close(Handle handle) noexcept = 0;
    /// As a dma-buf.
    virtual std::shared_ptr<os::SharedMemory> share(Handle handle) = 0;
    /// In place of whatever is at `address`. Where mapsSharedParts(), it takes only an object that was
    /// created here, and no offset.
    virtual void mapForCpu(Handle handle, std::byte *address, size_t size, size_t offset) = 0;
    /// Otherwise a mapping of its dma-bufs always shows their start.
    virtual bool mapsSharedParts() const { return true; }

    struct Binding {
        std::byte *address;
        size_t size;
        /// 0 for the pages that the CPU has at the address.
        Handle handle;
        size_t offset;
        /// Whether it is all of its object.
        bool whole;
        bool readOnly;
        /// It is expected to work, so it may wait for commit(), and share a call with others.
        bool mayWait;
        Coherence coherence = Coherence::TwoWay;
        /// With no handle, and if not null: where the CPU has the pages instead.
        const std::byte *elsewhere = nullptr;

        const std::byte *cpuPages() const { return elsewhere != nullptr ? elsewhere : address; }
    };
    /// It is resident for all work that is submitted after the next commit().
    virtual void bind(const Binding &binding) = 0;
    /// It costs nothing while no binding waits. After OUT_OF_DEVICE_MEMORY it may be tried again.
    virtual void commit() {}
    virtual void unbind(std::byte *address, size_t size) noexcept = 0;
    /// Otherwise an object has one address, and is bound and unbound as a whole.
    virtual bool bindsParts() const = 0;
    /// Otherwise unbind() takes only whole bindings.
    virtual bool unbindsParts() const { return bindsParts(); }

    /// Whether a batch may wait for more commands for as long as it likes, and sees what is bound meanwhile.
    virtual bool allowsPolling() const = 0;
    /// Whether the kernel drops a batch that has not ended some seconds after it was submitted.
    virtual bool hasWatchdog() const = 0;
    /// Null if the kernel refuses the priority, which is never so of the normal one.
    virtual std::unique_ptr<Context> createContext(const Engine &engine, backend::Priority priority) = 0;
    /// See backend::Device.
    virtual std::shared_ptr<backend::Semaphore> importSemaphore(int descriptor,
                                                                backend::Semaphore::Kind kind) = 0;
    /// From the firmware's table; 0 where that does not say, or is not read.
    virtual uint32_t readLocalKibPerSubSlice() { return 0; }
    /// A word whose writing goes to the GPU behind all earlier writes, and has no other effect. Null where
    /// the kernel has none.
    virtual volatile uint32_t *pciBarrier() { return nullptr; }
    /// Throws UNSUPPORTED_FEATURE on a virtual function.
    virtual backend::Device::Clocks readClocks(const Engine &engine) = 0;
    /// Throws DEVICE_LOST if the GPU is gone or wedged.
    virtual void probe() = 0;
};

} // namespace nadir::intel
