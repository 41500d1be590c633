// The commands that flush a compute engine's pipeline and set its state.
#pragma once

#include "devices/intel/commands/packer.h"

namespace nadir::intel {

/// It always waits for the launches before it, as a compute engine requires.
struct PipeControl {
    static constexpr uint32_t mostWords = 6;
    /// The flushes and invalidations, which callers combine.
    enum Flag : uint8_t {
        HdcPipelineFlush = 1 << 0,
        UntypedDataPortCacheFlush = 1 << 1,
        StateCacheInvalidation = 1 << 2,
        ConstantCacheInvalidation = 1 << 3,
        /// Of L3.
        DcFlush = 1 << 4,
        TextureCacheInvalidation = 1 << 5,
        InstructionCacheInvalidate = 1 << 6,
        /// Of the 3D pipeline's render targets and depth. Wa_1409600907 wants a depth stall with that.
        RenderCachesFlush = 1 << 7,
    };
    unsigned flags = 0;
    PostSync postSyncOperation = PostSync::None;
    uint64_t address = 0;
    uint64_t immediateData = 0;

    void describe(auto &out, const CommandLayout &layout) const {
        const auto has = [&](Flag flag) { return (flags & flag) != 0; };
        out.begin("PIPE_CONTROL", pipelineHeader(3, 2, 0, mostWords), mostWords);
        out.field("HDC Pipeline Flush Enable", {0, 9, 9}, has(HdcPipelineFlush));
        out.fieldIf(!layout.hasMediaPipeline, "Untyped Data Port Cache Flush Enable", {0, 11, 11},
                    has(UntypedDataPortCacheFlush));
        out.fieldIf(layout.hasMediaPipeline, "Depth Cache Flush Enable", {1, 0, 0}, has(RenderCachesFlush));
        out.field("State Cache Invalidation Enable", {1, 2, 2}, has(StateCacheInvalidation));
        out.field("Constant Cache Invalidation Enable", {1, 3, 3}, has(ConstantCacheInvalidation));
        out.field("DC Flush Enable", {1, 5, 5}, has(DcFlush));
        out.field("Texture Cache Invalidation Enable", {1, 10, 10}, has(TextureCacheInvalidation));
        out.field("Instruction Cache Invalidate Enable", {1, 11, 11}, has(InstructionCacheInvalidate));
        out.fieldIf(layout.hasMediaPipeline, "Render Target Cache Flush Enable", {1, 12, 12},
                    has(RenderCachesFlush));
        out.fieldIf(layout.hasMediaPipeline, "Depth Stall Enable", {1, 13, 13}, has(RenderCachesFlush));
        out.field("Post Sync Operation", {1, 15, 14}, postSyncOperation);
        out.field("Command Streamer Stall Enable", {1, 20, 20}, true);
        out.address("Address", {2, 47, 2}, address);
        out.field("Immediate Data", {4, 63, 0}, immediateData);
    }
};

struct PipelineSelect {
    static constexpr uint32_t mostWords = 1;
    enum class Pipeline : uint8_t { ThreeD = 0, Gpgpu = 2 };
    Pipeline pipelineSelection = Pipeline::Gpgpu;
    bool systolicModeEnable = false;

    void describe(auto &out, const CommandLayout &layout) const {
        constexpr uint32_t selectionMask = 0x03;
        const uint32_t clockGateMask = layout.hasMediaPipeline ? 0x10 : 0;
        const uint32_t systolicMask = layout.hasSystolicMode ? 0x80 : 0;
        out.begin("PIPELINE_SELECT", pipelineHeader(1, 1, 4, mostWords), mostWords);
        out.field("Pipeline Selection", {0, 1, 0}, pipelineSelection);
        if (layout.hasMediaPipeline)
            out.field("Media Sampler DOP Clock Gate Enable", {0, 4, 4}, true);
        out.fieldIf(layout.hasSystolicMode, "Systolic Mode Enable", {0, 7, 7}, systolicModeEnable);
        out.field("Mask Bits", {0, 15, 8}, selectionMask | clockGateMask | systolicMask);
    }
};

/// What STATE_BASE_ADDRESS and the binding table pool count their sizes in.
inline constexpr uint32_t statePageBytes = 4096;

/// One heap has a launch's state, and its payload. That is general state, but the media pipeline fetches it
/// as an indirect object, and has scratch memory for general state.
struct StateBaseAddress {
    static constexpr uint32_t mostWords = 22;
    static constexpr uint32_t mostPages = 0xfffff;
    uint64_t heapBaseAddress = 0;
    uint32_t heapBytes = statePageBytes;
    uint64_t generalStateBaseAddress = 0;
    uint64_t surfaceStateBaseAddress = 0;
    uint64_t instructionBaseAddress = 0;
    /// Of bindless surfaces and samplers, and of all other dynamic state.
    uint64_t bindlessBaseAddress = 0;
    uint32_t bindlessPages = 1;
    uint32_t mocsIndex = 0;
    /// For accesses by address.
    uint32_t l1CacheControl = 0;

    void describe(auto &out, const CommandLayout &layout) const {
        constexpr uint32_t surfaceStateBytes = 64;
        const uint32_t mocs = mocsField(mocsIndex);
        const uint32_t heapPages = heapBytes / statePageBytes;
        out.begin("STATE_BASE_ADDRESS", pipelineHeader(0, 1, 1, mostWords), mostWords);
        out.field("General State Base Address Modify Enable", {1, 0, 0}, true);
        out.field("General State MOCS", {1, 10, 4}, mocs);
        out.address("General State Base Address", {1, 63, 12}, generalStateBaseAddress);
        out.field("Stateless Data Port Access MOCS", {3, 22, 16}, mocs);
        out.fieldIf(!layout.hasMediaPipeline, "L1 Cache Control", {3, 25, 23}, l1CacheControl);
        out.field("Surface State Base Address Modify Enable", {4, 0, 0}, true);
        out.field("Surface State MOCS", {4, 10, 4}, mocs);
        out.address("Surface State Base Address", {4, 63, 12}, surfaceStateBaseAddress);
        out.field("Dynamic State Base Address Modify Enable", {6, 0, 0}, true);
        out.field("Dynamic State MOCS", {6, 10, 4}, mocs);
        out.address("Dynamic State Base Address", {6, 63, 12}, bindlessBaseAddress);
        if (layout.hasMediaPipeline) {
            out.field("Indirect Object Base Address Modify Enable", {8, 0, 0}, true);
            out.field("Indirect Object MOCS", {8, 10, 4}, mocs);
            out.address("Indirect Object Base Address", {8, 63, 12}, heapBaseAddress);
            out.field("Indirect Object Buffer Size Modify Enable", {14, 0, 0}, true);
            out.field("Indirect Object Buffer Size", {14, 31, 12}, heapPages);
        }
        out.field("Instruction Base Address Modify Enable", {10, 0, 0}, true);
        out.field("Instruction MOCS", {10, 10, 4}, mocs);
        out.address("Instruction Base Address", {10, 63, 12}, instructionBaseAddress);
        out.field("General State Buffer Size Modify Enable", {12, 0, 0}, true);
        out.field("General State Buffer Size", {12, 31, 12}, mostPages);
        out.field("Dynamic State Buffer Size Modify Enable", {13, 0, 0}, true);
        out.field("Dynamic State Buffer Size", {13, 31, 12}, bindlessPages);
        out.field("Instruction Buffer size Modify Enable", {15, 0, 0}, true);
        out.field("Instruction Buffer Size", {15, 31, 12}, mostPages);
        out.field("Bindless Surface State Base Address Modify Enable", {16, 0, 0}, true);
        out.field("Bindless Surface State MOCS", {16, 10, 4}, mocs);
        out.address("Bindless Surface State Base Address", {16, 63, 12}, bindlessBaseAddress);
        out.field("Bindless Surface State Size", {18, 31, layout.hasMediaPipeline ? 12U : 0U},
                  bindlessPages * (statePageBytes / surfaceStateBytes) - 1);
        out.field("Bindless Sampler State Base Address Modify Enable", {19, 0, 0}, true);
        out.field("Bindless Sampler State MOCS", {19, 10, 4}, mocs);
        out.address("Bindless Sampler State Base Address", {19, 63, 12}, bindlessBaseAddress);
        out.field("Bindless Sampler State Buffer Size", {21, 31, 12}, bindlessPages);
    }
};

/// Names the system routine, which threads run when they are preempted.
struct StateSip {
    static constexpr uint32_t mostWords = 3;
    /// From the instruction base.
    uint64_t systemInstructionPointer = 0;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("STATE_SIP", pipelineHeader(0, 1, 2, mostWords), mostWords);
        out.address("System Instruction Pointer", {1, 63, 4}, systemInstructionPointer);
    }
};

/// Names the area in which that routine saves the context's threads.
struct StateContextDataBaseAddress {
    static constexpr uint32_t mostWords = 3;
    uint64_t contextDataBaseAddress = 0;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("STATE_CONTEXT_DATA_BASE_ADDRESS", pipelineHeader(0, 1, 0xb, mostWords), mostWords);
        out.address("Context Data Base Address", {1, 63, 12}, contextDataBaseAddress);
    }
};

struct BindingTablePoolAlloc {
    static constexpr uint32_t mostWords = 4;
    uint64_t baseAddress = 0;
    uint32_t bufferBytes = 0;
    uint32_t mocsIndex = 0;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("3DSTATE_BINDING_TABLE_POOL_ALLOC", pipelineHeader(3, 1, 0x19, mostWords), mostWords);
        out.field("MOCS", {1, 6, 0}, mocsField(mocsIndex));
        out.address("Binding Table Pool Base Address", {1, 63, 12}, baseAddress);
        out.field("Binding Table Pool Buffer Size", {3, 31, 12}, bufferBytes / statePageBytes);
    }
};

/// A field counts only where its mask is set. Those without a member have the value that Intel's driver gives
/// them.
struct StateComputeMode {
    static constexpr uint32_t mostWords = 3;
    bool largeGrfMode = false;

    void describe(auto &out, const CommandLayout &layout) const {
        const uint32_t words = layout.hasUavCoherencyMode ? 3 : 2;
        out.begin("STATE_COMPUTE_MODE", pipelineHeader(0, 1, 5, words), words);
        const bool hasLargeMode = !layout.hasVariableRegisters && !layout.hasMediaPipeline;
        out.fieldIf(hasLargeMode, "Large GRF Mode", {1, 15, 15}, largeGrfMode);
        if (layout.hasVariableRegisters) {
            // Both leave the choice to each walker.
            out.field("Enable Variable Register Size Allocation", {1, 10, 10}, true);
            out.field("Enable Variable Register Size Allocation Mask", {1, 26, 26}, 1);
            out.field("Enable Pipelined EU Thread Arbitration", {1, 12, 12}, true);
            out.field("Enable Pipelined EU Thread Arbitration Mask", {1, 28, 28}, 1);
        } else if (hasLargeMode) {
            out.field("Large GRF Mode Mask", {1, 31, 31}, 1);
        }
        if (layout.hasForceNonCoherent) {
            constexpr uint32_t gpuNonCoherent = 2;
            out.field("Force Non-Coherent DG2", {1, 4, 3}, gpuNonCoherent);
            out.field("Force Non-Coherent DG2 Mask", {1, 20, 19}, 3);
        }
        if (layout.hasThreadSchedulingMode) {
            constexpr uint32_t stallBasedRoundRobin = 3;
            out.field("EU Thread Scheduling Mode Override", {1, 14, 13}, stallBasedRoundRobin);
            out.field("EU Thread Scheduling Mode Override Mask", {1, 30, 29}, 3);
        }
        if (layout.hasUavCoherencyMode) {
            constexpr uint32_t barriersFlushL1 = 1;
            out.field("UAV Coherency Mode", {2, 6, 6}, barriersFlushL1);
            out.field("UAV Coherency Mode Mask", {2, 22, 22}, 1);
        }
    }
};

struct CfeState {
    static constexpr uint32_t mostWords = 6;
    uint32_t maximumNumberOfThreads = 0;
    /// The offset of the scratch surfaces in the heap, or 0.
    uint32_t scratchSpaceBuffer = 0;
    bool fusedEuDispatchDisable = false;
    bool computeDispatchAllWalkerEnable = false;
    bool singleSliceDispatchCcsMode = false;

    bool operator==(const CfeState &) const = default;

    void describe(auto &out, const CommandLayout &layout) const {
        constexpr uint32_t surfaceStateBytes = 64;
        constexpr uint32_t normal = 2;
        out.begin("CFE_STATE", pipelineHeader(2, 2, 0, mostWords), mostWords);
        out.field("Scratch Space Buffer", {1, 31, 10}, scratchSpaceBuffer / surfaceStateBytes);
        out.fieldIf(layout.hasFusedEus, "Fused EU Dispatch", {3, 6, 6}, fusedEuDispatchDisable);
        // Groups that were dispatched beyond what can run would delay preemption, and cooperating groups.
        out.field("Compute Overdispatch Disable", {3, 11, 11}, true);
        out.fieldIf(layout.dispatchAll == CommandLayout::DispatchAll::InCfeState,
                    "Compute Dispatch All walker Enable", {3, 12, 12}, computeDispatchAllWalkerEnable);
        out.field("Single Slice Dispatch CCS Mode", {3, 13, 13}, singleSliceDispatchCcsMode);
        out.field("Over Dispatch Control", {3, 15, 14}, normal);
        out.field("Maximum Number of Threads", {3, 31, 16}, maximumNumberOfThreads);
    }
};

} // namespace nadir::intel
