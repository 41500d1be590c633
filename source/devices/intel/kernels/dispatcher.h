#pragma once

#include "backend/launch.h"
#include "devices/intel/commands/packer.h"
#include "devices/intel/hardware.h"
#include "devices/intel/memory/own_memory.h"

namespace nadir::intel {

/// What a launch needs while it runs, and what it leaves for the host.
class LaunchResources {
public:
    virtual ~LaunchResources() = default;
    /// The launch is over on every tile. Prints what it printed, and aborts if its `assert` failed.
    virtual void finish() noexcept = 0;
};

/// Writes the commands that launch kernels in one context of a compute or render engine, and remembers the
/// state that they leave there. One thread at a time may use it. The engine runs its batches in the order of
/// the calls.
class Dispatcher {
public:
    /// `heap` is the address of the state heap that batches take from.
    static std::unique_ptr<Dispatcher> create(const Hardware &hardware, uint32_t tile, OwnMemory &memory,
                                              uint64_t heap);
    virtual ~Dispatcher() = default;

    struct Preemption {
        /// Among the instructions.
        uint64_t systemRoutine;
        /// This context's alone.
        std::shared_ptr<backend::Block> saveArea;
    };
    /// Lets the context be preempted in the middle of a group. It comes before the first launch.
    virtual void enableThreadPreemption(Preemption preemption) = 0;

    /// Acquires what launches like this one need in this context, such as scratch memory. It may throw.
    virtual void prepare(const backend::Launch &launch) = 0;

    /// From now on batches take from this heap, and nothing is assumed of the context's state.
    virtual void startOver(uint64_t heap) = 0;

    /// Which part of a launch's groups this engine runs. A part may be empty.
    struct Share {
        uint32_t index = 0;
        uint32_t count = 1;
    };
    /// Where a launch's walker and its payload lie.
    struct Site {
        uint32_t *walker;
        uint32_t stateOffset;
        bool unfused;
    };
    /// The launch is prepared, and no count is 0. An indirect one's counts only guide the choice of settings.
    /// Every earlier launch has been followed by emitCompletion(). `resources` is from resourcesFor(), and
    /// the same for each share.
    virtual Site emitLaunch(Batch &batch, const backend::Launch &launch, LaunchResources *resources,
                            Share share) = 0;
    /// Writes a launch over one of the same kernel and group size, which needs no resources and is not
    /// running. `heap` is the one that it took from. Returns false if the commands before it would have to
    /// change too.
    virtual bool rewriteLaunch(const Site &site, std::byte *heap, const backend::Launch &launch,
                               Share share) = 0;

    /// Makes the engine see what the host and other engines have written since its caches were filled.
    virtual void emitAcquire(Batch &batch) = 0;

    enum class Reach : uint8_t {
        /// The next launch of this engine.
        Engine,
        /// The host, other engines and other devices.
        System,
    };
    struct Store {
        uint64_t address;
        /// The engine's 64-bit timestamp if there is none.
        std::optional<uint64_t> value;

        PostSync operation() const { return value ? PostSync::WriteImmediateData : PostSync::WriteTimestamp; }
    };
    /// Waits for all launches, makes their writes visible as far as `reach`, and then stores 64 bits.
    virtual void emitCompletion(Batch &batch, Reach reach, std::optional<Store> store) = 0;
};

/// False for most kernels.
bool needsResources(const backend::Launch &launch);
/// For one run of a launch; null if it needs none. It may throw.
std::unique_ptr<LaunchResources> resourcesFor(const backend::Launch &launch, const MemoryFacts &facts,
                                              OwnMemory &memory);

} // namespace nadir::intel
