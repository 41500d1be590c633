// A generation of GPUs is one record. kernels/facts.h adds what differs between its products.
#pragma once

#include "devices/intel/commands/layout.h"

#include <algorithm>
#include <array>

namespace nadir::intel {

/// Each is applied by Intel's driver or by the kernel on the generations that list it.
enum class Quirk : uint8_t {
    /// Wa_16018031267: a flush that stores a value can pass a blit, unless a small fill follows that blit.
    FillBeforeBlitterStore,
    /// A flush must come before a blit too, and not only after it.
    FlushBeforeBlit,
    /// The value that a flush stores can be seen before the data, unless a plain flush goes first.
    FlushBeforeBlitterStore,
    /// The blitter's flush leaves compression state in its cache unless it is asked for that too.
    /// From Xe-LPG on, every integrated GPU needs it as well.
    FlushBlitterCcs,
    /// Writes to system memory can pass each other on the way there, unless a fence stands between them.
    FenceBeforeBlitterStore,
    /// What the CPU wrote to local memory can still be under way when the engine sees the doorbell.
    FenceAfterDoorbell,
    /// The pre-parser reads past a semaphore, into commands that are not written yet.
    StopPreParserAtDoorbell,
    /// The hardware reads ahead into pages that may not be mapped, so an address space needs a scratch page.
    ScratchPage,
};

/// What memory and submission must know.
struct MemoryFacts {
    /// An index into the kernel's table of page attributes: cached, and coherent with the CPU.
    uint16_t discretePat;
    /// On an integrated GPU, one for each Coherence.
    std::array<uint16_t, 3> integratedPats;
    /// The MOCS entry for blits: past L3 before Xe2, and from then on as each page's attributes say.
    uint32_t blitMocs;
    /// Whether atomics work on system memory, and whether the CPU then sees them as atomic.
    bool atomicsInSystemMemory, atomicsAcrossTheBus;
    /// An engine can be preempted between blits only. Xe-HPC takes no more where system memory is involved.
    uint32_t mostBlitRows;
    /// Whether an engine may wait at a doorbell, so that submitting needs no system call.
    bool polls;
    uint32_t quirks;

    bool has(Quirk quirk) const { return (quirks >> static_cast<uint32_t>(quirk) & 1) != 0; }
};

/// What compiling and launching must know of a sub-slice, which Intel also calls an Xe core.
struct Core {
    /// As a zebin's notes number it.
    uint32_t family;
    /// Otherwise each stepping needs code of its own.
    bool steppingsShareCode;
    uint32_t registerBytes;
    uint32_t eus;
    /// Of a group, with 128 registers each. Smaller threads may leave room for more groups.
    uint32_t threads;
    /// How many numbers its threads may have.
    uint32_t threadSlots;
    uint32_t barriers;
    /// The least and the most scratch memory that a thread can be given.
    uint32_t leastScratchBytes, mostScratchBytes;
    /// The MOCS entry that the kernel driver has set to write back from L3. Xe2's leaves that to each
    /// page's attributes, which alone keep system memory coherent there.
    uint32_t cachedMocs;
    /// What Intel's compiler assumes of L1: 0 writes past it, 2 writes back from it.
    uint32_t l1Policy;
    /// Where it has no instructions for double, the compiler is told to emulate them.
    bool hasDouble;
    bool hasSampler;
    bool has2dBlockMessages;
    /// Whether a group can have 24, 48 or 96 KiB of local memory, and not only a power of two.
    bool hasFinerLocalSizes;
    /// Whether it keeps local memory only for the groups that a launch has, and not for all that would fit.
    bool fitsLocalMemoryToLaunch;
    /// Whether it gains from taking up to eight neighbouring groups at once.
    bool takesGroupsInBatches;
    /// Whether a tile's compute engines get unequal numbers of them.
    bool isSharedUnevenly;
};

struct Generation {
    const char *name;
    uint32_t threadsPerEu;
    uint32_t simdWidth;
    /// xe numbers sub-slices through the whole GT; this many neighbours are a slice.
    uint32_t subSlicesPerSlice;
    uint32_t maxGroupSize;
    uint32_t localMemoryBytes;
    double clockStepMhz = 50.0 / 3;
    /// Its memory always has error correction.
    bool ecc = false;

    CommandLayout commands{};
    MemoryFacts memory{};
    Core core{};

    /// How many threads a sub-slice holds, if each has that many registers.
    uint32_t threadsPerSubSlice(uint32_t registers) const {
        constexpr uint32_t registersPerEu = 1024;
        return core.eus * std::min(registersPerEu / registers, threadsPerEu);
    }
    /// Intel's compiler has them from Xe-HPG on.
    bool hasBindlessImages() const { return core.hasSampler && !commands.hasMediaPipeline; }
};

extern const Generation xeLp, xeLpDiscrete, xeHpg, xeLpg, xeHpc, xe2, xe3;

} // namespace nadir::intel
