// COMPUTE_WALKER, the command that starts a launch's threads.
#pragma once

#include "devices/intel/commands/packer.h"

namespace nadir::intel {

struct InterfaceDescriptorData {
    static constexpr uint32_t words = 8;
    /// From the instruction base.
    uint32_t kernelStartPointer = 0;
    bool threadPreemption = false;
    /// In steps of 32. It counts only where the generation has the field.
    uint32_t registersPerThread = 128;
    /// From the dynamic state's base.
    uint32_t samplerStatePointer = 0;
    /// From the binding table pool's base.
    uint32_t bindingTablePointer = 0;
    uint32_t numberOfThreadsInGpgpuThreadGroup = 0;
    // These four are codes, and not amounts.
    uint32_t sharedLocalMemorySize = 0;
    uint32_t threadGroupDispatchSize = 0;
    uint32_t numberOfBarriers = 0;
    uint32_t preferredSlmAllocationSize = 0;

    /// `first` is its first word in the walker.
    void describe(auto &out, const CommandLayout &layout, uint32_t first) const {
        out.address("Kernel Start Pointer", {first, 31, 6}, kernelStartPointer);
        out.fieldIf(layout.hasThreadPreemption, "Thread Preemption", {first + 2, 20, 20}, threadPreemption);
        if (layout.hasVariableRegisters) {
            constexpr uint32_t stallBasedRoundRobin = 3;
            out.field("EU Thread Scheduling Mode Override", {first + 2, 1, 0}, stallBasedRoundRobin);
            out.field("Registers Per Thread", {first + 2, 30, 26}, registersPerThread / 32 - 1);
        }
        out.address("Sampler State Pointer", {first + 3, 31, 5}, samplerStatePointer);
        out.address("Binding Table Pointer", {first + 4, 20, 5}, bindingTablePointer);
        out.field("Number of Threads in GPGPU Thread Group", {first + 5, 9, 0},
                  numberOfThreadsInGpgpuThreadGroup);
        out.field("Shared Local Memory Size", {first + 5, 20, 16}, sharedLocalMemorySize);
        out.field("Thread Group Dispatch Size", {first + 5, 27, 26}, threadGroupDispatchSize);
        out.field("Number Of Barriers", {first + 5, 30, 28}, numberOfBarriers);
        out.field("Preferred SLM Allocation Size", {first + layout.preferredSlmWord, 3, 0},
                  preferredSlmAllocationSize);
    }
};

struct ComputeWalker {
    static constexpr uint32_t mostWords = 40;
    static constexpr uint32_t inlineWords = 8;
    static constexpr uint32_t partitionSizeWord = 14;
    static uint32_t inlineDataOffset(const CommandLayout &layout) {
        return (layout.walkerWords - inlineWords) * sizeof(uint32_t);
    }
    enum class Simd : uint8_t { Simd8, Simd16, Simd32 };
    /// The dimension in which tiles share the groups.
    enum class PartitionType : uint8_t { Disabled, X, Y, Z };

    /// The counts of groups then come from the registers GPGPU_DISPATCHDIMX, Y and Z.
    bool indirectParameterEnable = false;
    bool systolicModeEnable = false;
    uint32_t indirectDataLength = 0;
    /// From the general state's base.
    uint32_t indirectDataStartAddress = 0;
    Simd simdSize = Simd::Simd8;
    bool emitInlineParameter = false;
    /// The lanes of a group's last thread.
    uint32_t executionMask = 0;
    std::array<uint32_t, 3> threadGroupIdDimension{};
    /// A bit for each dimension whose local ids the hardware generates.
    uint32_t emitLocal = 0;
    std::array<uint32_t, 3> localMaximum{};
    bool computeDispatchAllWalkerEnable = false;
    PartitionType partitionType = PartitionType::Disabled;
    uint32_t partitionSize = 0;
    InterfaceDescriptorData interfaceDescriptor;
    std::array<uint32_t, inlineWords> inlineData{};

    void describe(auto &out, const CommandLayout &layout) const {
        constexpr uint32_t postSyncWords = 5;
        const uint32_t words = layout.walkerWords;
        out.begin("COMPUTE_WALKER", pipelineHeader(2, 2, 8, words), words);
        out.field("Workload Partition Enable", {0, 9, 9}, partitionType != PartitionType::Disabled);
        out.field("Indirect Parameter Enable", {0, 10, 10}, indirectParameterEnable);
        out.fieldIf(layout.hasSystolicMode, "Systolic Mode Enable", {0, 14, 14}, systolicModeEnable);
        out.field("Indirect Data Length", {2, 16, 0}, indirectDataLength);
        out.field("Partition Type", {2, 31, 30}, partitionType);
        out.address("Indirect Data Start Address", {3, 31, 6}, indirectDataStartAddress);
        out.fieldIf(layout.dispatchAll == CommandLayout::DispatchAll::InWalker,
                    "Compute Dispatch All walker Enable", {4, 0, 0}, computeDispatchAllWalkerEnable);
        out.field("Message SIMD", {4, 18, 17}, simdSize);
        out.field("Emit Inline Parameter", {4, 25, 25}, emitInlineParameter);
        out.field("Emit Local", {4, 28, 26}, emitLocal);
        out.field("Generate Local ID", {4, 29, 29}, emitLocal != 0);
        out.field("SIMD Size", {4, 31, 30}, simdSize);
        out.field("Execution Mask", {5, 31, 0}, executionMask);
        out.field("Local X Maximum", {6, 9, 0}, localMaximum[0]);
        out.field("Local Y Maximum", {6, 19, 10}, localMaximum[1]);
        out.field("Local Z Maximum", {6, 29, 20}, localMaximum[2]);
        out.field("Thread Group ID X Dimension", {7, 31, 0}, threadGroupIdDimension[0]);
        out.field("Thread Group ID Y Dimension", {8, 31, 0}, threadGroupIdDimension[1]);
        out.field("Thread Group ID Z Dimension", {9, 31, 0}, threadGroupIdDimension[2]);
        out.field("Partition Size", {partitionSizeWord, 31, 0}, partitionSize);
        interfaceDescriptor.describe(out, layout,
                                     words - inlineWords - postSyncWords - InterfaceDescriptorData::words);
        out.data(words - inlineWords, inlineData);
    }
};

} // namespace nadir::intel
