// What memory and submission must know of each architecture. kernels/ has the facts about launches.
#pragma once

#include "devices/intel/products.h"

#include <array>

namespace nadir::intel {

/// Each is applied by Intel's driver or by the kernel on the architectures that list it below.
enum class Quirk : uint8_t {
    /// Wa_16018031267: a flush that stores a value can pass a blit, unless a small fill follows that blit.
    FillBeforeBlitterStore,
    /// The value that a flush stores can be seen before the data, unless a plain flush goes first.
    FlushBeforeBlitterStore,
    /// The blitter's flush leaves compression state in its cache unless it is asked for that too.
    /// Every integrated GPU needs it as well.
    FlushBlitterCcs,
    /// Writes to system memory can pass each other on the way there, unless a fence stands between them.
    FenceBeforeBlitterStore,
    /// What the CPU wrote to local memory can still be under way when the engine sees the doorbell.
    FenceAfterDoorbell,
    /// The pre-parser reads past a semaphore, into commands that are not written yet.
    StopPreParserAtDoorbell,
};

struct MemoryFacts {
    /// Indices into xe's table of page attributes: cached, and coherent with the CPU. An integrated GPU needs
    /// the CPU to snoop its cache too.
    uint16_t discretePat, integratedPat;
    /// Whether atomics work on system memory, and whether the CPU then sees them as atomic.
    bool atomicsInSystemMemory, atomicsAcrossTheBus;
    /// Whether the blitter has MEM_COPY and MEM_SET, or only commands for surfaces.
    bool linearBlits;
    /// Where MEM_COPY and MEM_SET have the index of a cache policy.
    uint32_t policyShift;
    /// An engine can be preempted between blits only. Xe-HPC takes no more where system memory is involved.
    uint32_t mostBlitRows;
    /// Whether an engine may wait at a doorbell, so that submitting needs no system call.
    bool polls;
    uint32_t quirks;

    bool has(Quirk quirk) const { return (quirks >> static_cast<uint32_t>(quirk) & 1) != 0; }
};

inline const MemoryFacts &memoryFactsOf(Architecture architecture) {
    using enum Quirk;
    constexpr auto setOf = [](auto... quirks) { return ((1U << static_cast<uint32_t>(quirks)) | ...); };
    // clang-format off
    static constexpr std::array<MemoryFacts, 3> table{{
        // PAT    atomics       linear shift rows  polls
        {0, 0,    true,  false, false, 0,    1024, false,
         setOf(FillBeforeBlitterStore, FlushBeforeBlitterStore, FlushBlitterCcs)},         // Xe-HPG
        {3, 3,    false, false, true,  1,    512,  true,
         setOf(FillBeforeBlitterStore, FenceBeforeBlitterStore, FenceAfterDoorbell)},      // Xe-HPC
        {1, 2,    true,  true,  true,  3,    1024, true,
         setOf(FenceAfterDoorbell, StopPreParserAtDoorbell)},                              // Xe2
    }};
    // clang-format on
    return table[static_cast<size_t>(architecture)];
}

} // namespace nadir::intel
