// What the hardware needs beyond its commands' descriptions. Each is done by Intel's compute runtime, by
// Mesa's ANV, or by both; a number is Intel's name for the defect. No emulator can show one to be needed.
#pragma once

#include <cstdint>

namespace nadir::intel::kernels {

/// The table in facts.cpp says which GPU has which.
enum Workaround : uint32_t {
    /// Wa_14015782607, Wa_22013045878, Wa_16013063087. A compute engine may apply non-pipelined state, or
    /// PIPELINE_SELECT, while the data port and the read-only caches still work under the old state. So
    /// they are flushed and invalidated first.
    FlushBeforeState = 1 << 0,
    /// Wa_16013000631. One STATE_BASE_ADDRESS may leave the instruction cache with the old base.
    BaseAddressTwice = 1 << 1,
    /// Two fused EUs run matrix instructions together, so both need a thread. Fusion is switched off for a
    /// launch that cannot promise pairs.
    UnfuseOddMatrixLaunches = 1 << 2,
    /// The context starts out preempting in the middle of threads, which needs a system routine and a save
    /// area. It is told to wait for the end of a group instead.
    PreemptBetweenGroups = 1 << 3,
    /// L3 holds lines of system memory that the CPU does not snoop. They are flushed before the host looks,
    /// and dropped before the GPU does.
    FlushL3ForHost = 1 << 4,
    /// Writes cross the link to system memory in any order, unless MI_MEM_FENCE separates them.
    ReleaseFence = 1 << 5,
    /// Reads of system memory may pass what the host has written, unless MI_MEM_FENCE comes first.
    AcquireFence = 1 << 6,
    /// A PIPE_CONTROL may take its timestamp before its own stall ends, so another stalls first.
    StallBeforeTimestamp = 1 << 7,
    /// The state cache must be invalidated after a launch that uses surfaces.
    InvalidateStateAfterSurfaces = 1 << 8,
    /// Threads' numbers in scratch memory run to twice the count of threads.
    SparseScratchSlots = 1 << 9,
    /// System memory is fetched 256 bytes at a time. A payload that shared them with an earlier one could
    /// be read before the CPU has written it.
    PayloadOwnsItsLines = 1 << 10,
    /// Where several compute engines are enabled, each must dispatch to one slice at a time.
    SingleSliceDispatch = 1 << 11,
    /// A launch too small to fill the GPU crowds into a few sub-slices, unless it is dispatched all at once.
    SpreadSmallLaunches = 1 << 12,
    /// Wa_14010840176. The constant cache is not to be invalidated by name. A flush of the data port and an
    /// invalidation of the state cache stand in for that.
    NoConstantInvalidation = 1 << 13,
    /// Wa_14014966230. A PIPE_CONTROL that stores anything must follow one that only stalls.
    StallBeforeStore = 1 << 14,
    /// This one is Nadir's own, for a fault of the compiler that wide_moves.h describes.
    SplitWideMoves = 1 << 15,
    /// Wa_1806565034. A surface of one layer is not to be marked as an array.
    NoArraysOfOneLayer = 1 << 16,
};

} // namespace nadir::intel::kernels
