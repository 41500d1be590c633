// Chooses the fields of a launch's COMPUTE_WALKER or GPGPU_WALKER.
#pragma once

#include "devices/intel/kernels/dispatcher.h"
#include "devices/intel/kernels/payload.h"

namespace nadir::intel::kernels {

/// What one context's walkers run on.
struct Capacity {
    const Facts &facts;
    /// Of the tile.
    uint32_t subSlices;
    uint32_t threads;
    uint32_t engines;
    /// The context has a system routine and a save area.
    bool preemptsThreads = false;
};

/// For the media pipeline it also takes the interface descriptor from the heap.
void emitWalker(Batch &batch, const Capacity &capacity, const backend::Launch &launch, const Payload &payload,
                Dispatcher::Share share);

} // namespace nadir::intel::kernels
