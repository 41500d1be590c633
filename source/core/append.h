// What an append hands to its list beside the operation.
#pragma once

#include "core/event.h"
#include "core/kernel.h"

namespace nadir::core {

class Context;

/// An append's events, as the application gave them.
struct Synchronization {
    Event *signal = nullptr;
    uint32_t waitCount = 0;
    const ze_event_handle_t *waits = nullptr;

    /// Throws if the handle is not an event's.
    Event &wait(uint32_t index) const {
        return fromHandle<Event>(waits[index], "one of the events to wait on");
    }
};

/// The objects that an operation was made from. Back ends have no use for them, but mutable commands and
/// graphs have.
struct Origin {
    /// Of a launch, or of each of several.
    std::span<const Kernel *const> kernels;
    /// Of a single launch.
    const KernelState *kernelState = nullptr;
    /// The event of a ResetEvent, or that of each entry of a CopyEventTimes. The list fills in the entries.
    std::span<const Event *const> events;
    /// The context whose memory a copy reads.
    Context *source = nullptr;
};

} // namespace nadir::core
