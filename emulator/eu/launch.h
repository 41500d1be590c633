// What a COMPUTE_WALKER or a GPGPU_WALKER asks for.
#pragma once

#include "eu/walker.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace nadir::emulator::eu {

struct Launch {
    using Triple = std::array<std::uint32_t, 3>;

    /// Only decodes, so that the trace can show a walker that check() refuses.
    Launch(std::span<const std::uint32_t> command, const Pipeline &state);
    void check() const;
    /// Refuses general registers up to that byte, if a thread has fewer.
    void checkRegisters(std::uint32_t end) const {
        if (end > registerCount * registerSize)
            refuseRegisters(end);
    }

    /// Xe-LP launches through the media pipeline, with GPGPU_WALKER.
    bool isMedia() const { return pipeline.generation == Generation::xeLp; }
    std::uint64_t payloadAddress() const {
        return (isMedia() ? pipeline.indirectObjectBase : pipeline.generalStateBase) + indirectStart;
    }

    /// From Xe-HPG on an EU has 1,024 registers. Only Xe3 can give a thread fewer than 128, and it has room
    /// for ten threads.
    std::uint32_t threadsPerEu() const { return isMedia() ? 7 : std::min(1024 / registerCount, 10U); }
    std::uint32_t threadsPerSubSlice() const { return threadsPerEu() * pipeline.eusPerSubSlice; }
    /// The dimensions in the order in which generated local ids walk them, fastest first.
    Triple walkedDimensions() const;

    Pipeline pipeline;
    /// The command's words before the interface descriptor, and that.
    std::array<std::uint32_t, 18> words{};
    std::array<std::uint32_t, 8> descriptor{}, inlineData{};

    std::uint32_t registerSize = 0, registerCount = 0;
    std::uint32_t simd = 0, executionMask = 0, threads = 0;
    std::uint32_t kernelStart = 0, indirectStart = 0, indirectLength = 0, bindingTable = 0;
    std::uint32_t localMemoryBytes = 0, barriers = 0, roundingMode = 0;
    bool emitsInlineData = false, generatesLocalIds = false;
    std::uint32_t emittedLocalIds = 0, walkOrder = 0;
    Triple localSize{};
    /// The groups of this partition.
    Triple firstGroup{}, endGroup{};
    /// Of the media pipeline: the two parts of the payload that it loads into registers, and each thread's
    /// scratch space, whose start counts from the general state base.
    std::uint32_t crossThreadBytes = 0, perThreadBytes = 0, scratchBytes = 0;
    std::uint64_t scratchStart = 0;

private:
    [[noreturn]] void refuseRegisters(std::uint32_t end) const;
    void readComputeWalker(std::span<const std::uint32_t> command);
    void readMediaWalker(std::span<const std::uint32_t> command);
    void readLocalMemory(std::uint32_t code);
    void checkComputeWalker() const;
    void checkMediaWalker() const;
    void checkLocalIds() const;
};

} // namespace nadir::emulator::eu
