// The commands with which Xe-LP launches kernels, through the media pipeline of its render engine.
#pragma once

#include "devices/intel/commands/compute_walker.h"

namespace nadir::intel {

/// The pipeline fetches a launch's payload into its unified return buffer (URB), and from there into the
/// registers of each thread. It counts in registers of this size.
inline constexpr uint32_t mediaRegisterBytes = 32;

/// A PIPE_CONTROL must stall before it.
struct MediaVfeState {
    static constexpr uint32_t mostWords = 9;
    uint32_t maximumNumberOfThreads = 1;
    /// From the general state's base.
    uint32_t scratchSpaceBasePointer = 0;
    /// A thread has 1 KiB, shifted left by this.
    uint32_t perThreadScratchSpace = 0;

    bool operator==(const MediaVfeState &) const = default;

    void describe(auto &out, const CommandLayout &) const {
        constexpr uint32_t largestPayloadBytes = 32 << 10;
        out.begin("MEDIA_VFE_STATE", pipelineHeader(2, 0, 0, mostWords), mostWords);
        out.field("Per Thread Scratch Space", {1, 3, 0}, perThreadScratchSpace);
        out.field("Stack Size", {1, 7, 4}, perThreadScratchSpace);
        out.address("Scratch Space Base Pointer", {1, 47, 10}, scratchSpaceBasePointer);
        out.field("Number of URB Entries", {3, 15, 8}, 1);
        out.field("Maximum Number of Threads", {3, 31, 16}, maximumNumberOfThreads - 1);
        out.field("URB Entry Allocation Size", {5, 31, 16}, largestPayloadBytes / mediaRegisterBytes);
    }
};

/// It lies in the heap, and not in the walker.
struct MediaInterfaceDescriptor {
    static constexpr uint32_t mostWords = 8;
    /// From the instruction base.
    uint32_t kernelStartPointer = 0;
    /// From the dynamic state's base.
    uint32_t samplerStatePointer = 0;
    /// From the surface state's base.
    uint32_t bindingTablePointer = 0;
    /// The registers of the payload that each thread has for itself, and those that all share.
    uint32_t constantUrbEntryReadLength = 0, crossThreadConstantDataReadLength = 0;
    uint32_t numberOfThreadsInGpgpuThreadGroup = 0;
    /// A code, and not an amount.
    uint32_t sharedLocalMemorySize = 0;
    bool barrierEnable = false;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("INTERFACE_DESCRIPTOR_DATA", 0, mostWords);
        out.address("Kernel Start Pointer", {0, 47, 6}, kernelStartPointer);
        out.address("Sampler State Pointer", {3, 31, 5}, samplerStatePointer);
        out.address("Binding Table Pointer", {4, 15, 5}, bindingTablePointer);
        out.field("Constant URB Entry Read Length", {5, 31, 16}, constantUrbEntryReadLength);
        out.field("Number of Threads in GPGPU Thread Group", {6, 9, 0}, numberOfThreadsInGpgpuThreadGroup);
        out.field("Shared Local Memory Size", {6, 20, 16}, sharedLocalMemorySize);
        out.field("Barrier Enable", {6, 21, 21}, barrierEnable);
        out.field("Cross-Thread Constant Data Read Length", {7, 7, 0}, crossThreadConstantDataReadLength);
    }
};

/// Loads one descriptor, which a walker then finds as number 0.
struct MediaInterfaceDescriptorLoad {
    static constexpr uint32_t mostWords = 4;
    /// From the dynamic state's base, and aligned to 64 bytes.
    uint32_t interfaceDescriptorDataStartAddress = 0;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MEDIA_INTERFACE_DESCRIPTOR_LOAD", pipelineHeader(2, 0, 2, mostWords), mostWords);
        out.field("Interface Descriptor Total Length", {2, 16, 0},
                  MediaInterfaceDescriptor::mostWords * sizeof(uint32_t));
        out.address("Interface Descriptor Data Start Address", {3, 31, 0},
                    interfaceDescriptorDataStartAddress);
    }
};

/// Waits until earlier walkers have no more use for their descriptor.
struct MediaStateFlush {
    static constexpr uint32_t mostWords = 2;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MEDIA_STATE_FLUSH", pipelineHeader(2, 0, 4, mostWords), mostWords);
    }
};

/// A group's threads are one row.
struct GpgpuWalker {
    static constexpr uint32_t mostWords = 15;
    /// The counts of groups then come from the registers GPGPU_DISPATCHDIMX, Y and Z.
    bool indirectParameterEnable = false;
    uint32_t indirectDataLength = 0;
    /// From the indirect object's base.
    uint32_t indirectDataStartAddress = 0;
    uint32_t threadWidthCounterMaximum = 0;
    ComputeWalker::Simd simdSize = ComputeWalker::Simd::Simd8;
    std::array<uint32_t, 3> threadGroupIdDimension{};
    /// The lanes of a group's last thread.
    uint32_t rightExecutionMask = 0;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("GPGPU_WALKER", pipelineHeader(2, 1, 5, mostWords), mostWords);
        out.field("Indirect Parameter Enable", {0, 10, 10}, indirectParameterEnable);
        out.field("Indirect Data Length", {2, 16, 0}, indirectDataLength);
        out.address("Indirect Data Start Address", {3, 31, 6}, indirectDataStartAddress);
        out.field("Thread Width Counter Maximum", {4, 5, 0}, threadWidthCounterMaximum);
        out.field("SIMD Size", {4, 31, 30}, simdSize);
        out.field("Thread Group ID X Dimension", {7, 31, 0}, threadGroupIdDimension[0]);
        out.field("Thread Group ID Y Dimension", {10, 31, 0}, threadGroupIdDimension[1]);
        out.field("Thread Group ID Z Dimension", {12, 31, 0}, threadGroupIdDimension[2]);
        out.field("Right Execution Mask", {13, 31, 0}, rightExecutionMask);
        out.field("Bottom Execution Mask", {14, 31, 0}, UINT32_MAX);
    }
};

} // namespace nadir::intel
