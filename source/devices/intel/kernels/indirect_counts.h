// The commands before an indirect launch's walker. They read its group counts, work out what follows from
// them with the engine's arithmetic, and write that into the payload, the block of implicit arguments and the
// walker.
#pragma once

#include "devices/intel/kernels/payload.h"

namespace nadir::intel::kernels {

struct CountPlaces {
    /// Of the heap.
    uint64_t heap;
    const Payload &payload;
    /// 0 while it is not known, which changes nothing of the commands' length.
    uint64_t walker = 0;
    uint32_t tiles = 1;
};

/// Returns whether the commands write to memory. The engine must then drop what it has read ahead or cached.
bool emitIndirectCounts(Batch &batch, const CommandLayout &layout, const backend::Launch &launch,
                        const CountPlaces &places);

} // namespace nadir::intel::kernels
