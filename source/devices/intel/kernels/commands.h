// The compute engine's commands and states, but for the walker.
#pragma once

#include "devices/intel/kernels/facts.h"
#include "devices/intel/queue/batch.h"

namespace nadir::intel::kernels {

/// A PIPE_CONTROL's flags: its first word is the low half, and its second the high one.
namespace pipe {
inline constexpr uint64_t flushDataPort = 1 << 9 | 1 << 11;
inline constexpr uint64_t invalidateState = uint64_t{1} << (32 + 2);
inline constexpr uint64_t invalidateConstants = uint64_t{1} << (32 + 3);
inline constexpr uint64_t flushL3 = uint64_t{1} << (32 + 5);
inline constexpr uint64_t invalidateTextures = uint64_t{1} << (32 + 10);
inline constexpr uint64_t invalidateInstructions = uint64_t{1} << (32 + 11);
inline constexpr uint64_t storeValue = uint64_t{1} << (32 + 14);
inline constexpr uint64_t storeTimestamp = uint64_t{3} << (32 + 14);
} // namespace pipe

/// It always waits for the launches before it, as a compute engine requires.
inline void emitPipeControl(Batch &batch, uint64_t flags, uint64_t address = 0, uint64_t value = 0) {
    constexpr uint32_t stall = 1 << 20;
    batch.emit({0x7a00'0004 | low(flags), stall | high(flags), low(address), high(address) & 0xffff,
                low(value), high(value)});
}

/// `offset` is the render engine's, which the hardware turns into this engine's.
inline void emitLoadRegister(Batch &batch, uint32_t offset, uint32_t value) {
    constexpr uint32_t remap = 1 << 17;
    batch.emit({0x1100'0001 | remap, offset, value});
}

void emitPipelineSelect(Batch &batch, const Facts &facts, bool matrixUnits);
void emitBaseAddresses(Batch &batch, const Facts &facts, uint64_t heap, uint64_t instructions);
void emitComputeMode(Batch &batch, const Facts &facts, bool manyRegisters);

/// CFE_STATE.
struct FrontEnd {
    uint32_t threads = 0;
    /// Of the scratch surfaces, in the heap.
    uint32_t scratch = 0;
    bool unfused = false;
    bool allAtOnce = false;
    bool singleSlice = false;

    bool operator==(const FrontEnd &) const = default;
};
void emitFrontEnd(Batch &batch, const FrontEnd &state);

using SurfaceState = std::array<uint32_t, 16>;
/// A null surface where `address` is 0. Only the first 4 GiB can be reached.
SurfaceState bufferSurface(const Facts &facts, uint64_t address, uint64_t size);
SurfaceState scratchSurface(const Facts &facts, uint64_t address, uint32_t slots, uint32_t slotBytes);

} // namespace nadir::intel::kernels
