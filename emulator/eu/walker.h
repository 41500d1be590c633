// Runs the threads of a COMPUTE_WALKER or a GPGPU_WALKER. It knows nothing of kernel drivers, or of other
// commands.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace nadir::emulator::eu {

/// In order. Xe-LPG has the instructions and the commands of Xe-HPG.
enum class Generation : std::uint8_t { xeLp, xeHpg, xeHpc, xe2, xe3 };

/// The context's address space. What is not mapped, or not writable, throws std::runtime_error.
class Memory {
public:
    virtual ~Memory() = default;
    virtual void read(std::uint64_t address, std::span<std::byte> bytes) const = 0;
    virtual void write(std::uint64_t address, std::span<const std::byte> bytes) const = 0;
    /// Where the emulator itself has these bytes, for atomics that the CPU shares. Null if it does not.
    virtual std::byte *find(std::uint64_t address, std::size_t size) const = 0;
    /// Throws if the page takes no atomics.
    virtual void checkAtomic(std::uint64_t) const {}
};

/// What the EUs of a tile have done. An instruction counts as one cycle of one EU.
struct Activity {
    enum Kind : std::uint8_t { other, copy, integer, floating, flow, message, barrier };
    struct Sample {
        /// From the instruction base.
        std::uint32_t ip;
        Kind kind;
    };

    void count(std::uint32_t ip, Kind kind) {
        ++instructions[kind];
        if (--untilSample == 0)
            sample({ip, kind});
    }
    void sample(Sample found);

    std::uint64_t walkers = 0, groups = 0, threads = 0;
    std::array<std::uint64_t, barrier + 1> instructions{};
    /// The mean number of instructions from one sample to the next. With 0 there are none.
    std::uint64_t samplePeriod = 0;
    std::uint64_t untilSample = 0;
    std::vector<Sample> samples;
};

/// What earlier commands have set.
struct Pipeline {
    Generation generation{};
    /// Null if nobody counts.
    Activity *activity = nullptr;
    /// Which tile of the card, and its size.
    std::uint32_t tile = 0, subSlices = 0, eusPerSubSlice = 0;
    std::uint64_t generalStateBase = 0, surfaceStateBase = 0, dynamicStateBase = 0, indirectObjectBase = 0;
    std::uint64_t instructionBase = 0, bindlessSurfaceBase = 0, bindlessSamplerBase = 0;
    /// Of 3DSTATE_BINDING_TABLE_POOL_ALLOC; without one, the surface state base.
    std::uint64_t bindingTableBase = 0;
    /// The last CFE_STATE or MEDIA_VFE_STATE, with its header.
    std::array<std::uint32_t, 9> frontEnd{};
    /// The interface descriptor that a GPGPU_WALKER has chosen.
    std::array<std::uint32_t, 8> mediaDescriptor{};
    /// The low half of STATE_COMPUTE_MODE's word 1, as its masked writes have left it.
    std::uint32_t computeMode = 0;
    /// GPGPU_DISPATCHDIMX, Y and Z, for indirect walkers.
    std::array<std::uint32_t, 3> indirectGroups{};
    /// WPARID, for partitioned walkers.
    std::uint32_t partition = 0;
    /// Xe-LP and Xe-HPG have no doubles, and Xe-LPG has matrix units only in Arrow Lake H.
    bool hasDoubles = true, hasMatrixUnits = true;
    /// Of PIPELINE_SELECT. Xe-HPG's matrix units are off without it.
    bool systolicMode = false;
};

/// Whatever the hardware would not accept, or the emulator does not know, throws std::runtime_error.
class Walker {
public:
    /// `command` is whole, with its header. Its post-sync operation is the caller's to carry out.
    static std::unique_ptr<Walker> start(std::span<const std::uint32_t> command, const Pipeline &pipeline,
                                         const Memory &memory);

    virtual ~Walker() = default;
    /// Works for about a millisecond. Returns whether every thread has ended. One thread calls it for all
    /// walkers, and not again once it has returned true or thrown. The memory must last until then.
    virtual bool advance() = 0;
};

} // namespace nadir::emulator::eu
