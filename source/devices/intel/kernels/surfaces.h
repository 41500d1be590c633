// The surfaces through which kernels reach buffers and scratch memory.
#pragma once

#include "devices/intel/commands/surface_state.h"
#include "devices/intel/kernels/facts.h"

namespace nadir::intel::kernels {

using SurfaceState = std::array<uint32_t, RenderSurfaceState::mostWords>;

/// A null surface where `address` is 0. Only the first 4 GiB can be reached.
inline SurfaceState bufferSurface(const Facts &facts, uint64_t address, uint64_t size) {
    using enum RenderSurfaceState::Type;
    return pack(facts.layout(),
                RenderSurfaceState{.surfaceType = address != 0 ? Buffer : Null,
                                   .surfaceBaseAddress = address,
                                   .entries = std::clamp<uint64_t>(roundUp(size, 4), 4, uint64_t{1} << 32),
                                   .mocsIndex = facts.core().cachedMocs,
                                   .l1CacheControl = facts.core().l1Policy});
}

inline SurfaceState scratchSurface(const Facts &facts, uint64_t address, uint32_t slots, uint32_t slotBytes) {
    constexpr uint32_t writeBack = 2;
    return pack(facts.layout(), RenderSurfaceState{.surfaceType = RenderSurfaceState::Type::Scratch,
                                                   .surfaceBaseAddress = address,
                                                   .entries = slots,
                                                   .entryBytes = slotBytes,
                                                   .mocsIndex = facts.core().cachedMocs,
                                                   .l1CacheControl = writeBack});
}

} // namespace nadir::intel::kernels
