#pragma once

#include "base/lazy.h"
#include "base/settings.h"
#include "common/memory/pool.h"
#include "devices/intel/generation.h"
#include "devices/intel/memory/placed_buffer.h"
#include "devices/intel/queue/channel.h"
#include "devices/intel/queue/copy_kernels.h"
#include "devices/intel/queue/thread_preemption.h"

namespace nadir::intel {

/// One card that is open for work: its memory and its engines. Any thread may call anything. It lives as long
/// as the process, and so do the first three arguments.
class Gpu {
public:
    Gpu(const Hardware &hardware, const Settings &settings, AddressMap &addresses,
        std::unique_ptr<Connection> connection);

    const Hardware &hardware() const { return hardware_; }
    const MemoryFacts &facts() const { return facts_; }
    const Settings &settings() const { return settings_; }
    AddressMap &addresses() const { return addresses_; }
    Connection &connection() const { return *connection_; }

    /// With no `tile`, the one that has the most room. What the CPU reaches on an integrated GPU is System.
    Placement placementOf(Placement::Kind kind, std::optional<uint32_t> tile) const;
    /// They share no slab, as the application's may be exported.
    enum class User : uint8_t { Application, Driver };
    std::shared_ptr<backend::Block> allocate(User user, Placement placement, size_t size, size_t alignment);
    /// For the state of launches. On a GPU with bindless images it lies among the instructions, as their
    /// descriptors do, so that one base address reaches both.
    std::shared_ptr<backend::Block> allocateStateHeap(uint32_t tile, size_t size);
    std::shared_ptr<Buffer> createBuffer(Placement placement, size_t size);
    /// Gives the kernel the memory that is kept for later.
    void trim() noexcept;

    /// The kernel promises more memory than there is, and fails the submission that needs it. So buffers
    /// keep count here, and this throws when the memory is full.
    void charge(Placement placement, size_t size);
    void refund(Placement placement, size_t size) noexcept;
    uint64_t chargedBytes(uint32_t tile) const { return regions_[tile].used; }
    uint64_t chargedSystemBytes() const { return regions_.back().used; }

    /// Any tile reaches it. What is local lies on this one.
    OwnMemory &ownMemory(uint32_t tile = 0) { return *ownMemories_[tile]; }

    /// `engine` is an element of the hardware's. Where the kernel refuses the priority, it gives the normal
    /// channel.
    Channel &channel(const Engine &engine, backend::Priority priority = backend::Priority::Normal);
    /// The same, attached for a new queue. While that channel waits for another engine, it gives a spare one,
    /// as the queue is not to wait for work that it does not depend on.
    std::shared_ptr<Channel> attachChannel(const Engine &engine, backend::Priority priority);
    const CopyKernels &copyKernels();
    const ThreadPreemption &threadPreemption();

    /// Where the kernel does not read the clock of that engine's tile, this submits a timestamp and waits.
    backend::Device::Clocks readClocks(const Engine &engine);
    /// See backend::Adapter.
    void flushHostWrites();

    /// Ends the work of this process on the GPU, which takes no more until it recovers. A `witness` that has
    /// been stopped speaks of an earlier loss, and changes nothing.
    void lose(const char *reason, const Channel *witness = nullptr) noexcept;
    /// If it is lost, and the kernel has it running again, it opens new channels from now on. The old ones
    /// stay stopped. Memory and programs stay where they are.
    void recover();
    uint64_t recoveries() const { return recoveries_; }
    bool isLost() const { return lost_; }
    /// Asks the kernel too, and then does as requireAlive().
    void probe();
    /// Throws DEVICE_LOST, with the reason.
    void requireAlive() const {
        if (lost_)
            failLost();
    }
    /// Throws that, with the reason for the latest loss.
    [[noreturn]] void failLost() const;

private:
    class TileMemory;
    struct Region {
        uint64_t capacity = 0;
        std::atomic<uint64_t> used{0};
    };
    Region &regionOf(Placement placement);
    // These two give null if the kernel refuses the priority.
    Channel *openChannel(const Engine &engine, backend::Priority priority);
    std::unique_ptr<Channel> createChannel(const Engine &engine, backend::Priority priority);
    Addresses takeInstructionAddresses(size_t size);
    backend::Device::Clocks submitTimestamp(uint32_t tile);
    template <class Make>
    auto withRoom(Make make);

    const Hardware &hardware_;
    const MemoryFacts &facts_;
    const Settings &settings_;
    AddressMap &addresses_;
    const std::unique_ptr<Connection> connection_;

    /// Of each tile, and last of the system.
    std::vector<Region> regions_;
    std::map<std::pair<User, Placement>, backend::Pool> pools_;
    const Addresses instructionSpace_;
    backend::RangeAllocator freeInstructionSpace_;
    backend::Pool instructions_;
    std::vector<std::unique_ptr<OwnMemory>> ownMemories_;

    /// By engine, then by priority.
    using EngineChannels = std::array<std::unique_ptr<Channel>, 3>;
    std::vector<EngineChannels> channels_;
    std::vector<std::unique_ptr<Channel>> spareChannels_;
    /// By tile. They take only timestamps, so no work holds those up.
    std::array<std::unique_ptr<Channel>, Hardware::mostTiles> clockChannels_;
    /// From before a recovery. Queues and bundles may still point at them.
    std::vector<std::unique_ptr<Channel>> lostChannels_;
    /// Guards those four, and is held while one is opened. It comes before a channel's lock and `mutex_`.
    std::mutex channelsMutex_;
    std::vector<Channel *> openChannels_;
    Lazy<CopyKernels> copyKernels_;
    Lazy<ThreadPreemption> threadPreemption_;
    Lazy<std::shared_ptr<backend::Block>> flushWord_;
    std::atomic<bool> refusesClockQuery_{false};
    mutable std::mutex mutex_;
    std::atomic<uint64_t> recoveries_{0};
    std::atomic<bool> lost_{false};
    std::array<char, 256> lossReason_{};
};

} // namespace nadir::intel
