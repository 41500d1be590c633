#pragma once

#include <cstdint>

namespace nadir::intel {

/// Where one generation's commands differ from another's.
struct CommandLayout {
    /// Whether kernels run on the render engine, with the commands of media.h. There is then no
    /// COMPUTE_WALKER and no load-store cache, so nothing has a field for L1.
    bool hasMediaPipeline;
    /// Whether XY_BLOCK_COPY_BLT and XY_FAST_COLOR_BLT describe their surfaces, and the blitter knows of
    /// compression.
    bool hasBlitSurfaces;
    /// COMPUTE_WALKER ends with the interface descriptor, five words of post-sync, and the inline data.
    uint32_t walkerWords;
    /// The word of the interface descriptor that has the preferred size of shared local memory, and the code
    /// that stands for none.
    uint32_t preferredSlmWord, firstPreferredSlmCode;
    /// The lowest bit of a MOCS index within its field of MEM_COPY and MEM_SET. 0 if the blitter lacks those
    /// commands.
    uint32_t linearBlitMocsBit;
    /// Whether a compute engine takes PIPELINE_SELECT.
    bool hasPipelineSelect;
    /// Whether the driver switches the matrix units on. Otherwise the hardware does.
    bool hasSystolicMode;
    bool hasFusedEus;
    /// Fields of STATE_COMPUTE_MODE. The last one is in a third word.
    bool hasForceNonCoherent, hasThreadSchedulingMode, hasUavCoherencyMode;
    /// Which command can ask for all groups to be dispatched at once.
    enum class DispatchAll : uint8_t { None, InCfeState, InWalker } dispatchAll;
    /// Whether a walker can let its threads be preempted, given a system routine and a save area.
    bool hasThreadPreemption;
    /// Whether each walker says how many registers its threads have, and how they are scheduled. Otherwise
    /// STATE_COMPUTE_MODE chooses between 128 and 256.
    bool hasVariableRegisters;

    constexpr bool hasLinearBlits() const { return linearBlitMocsBit != 0; }
};

} // namespace nadir::intel
