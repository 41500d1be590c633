#pragma once

#include "backend/memory.h"
#include "devices/intel/kernels/dispatcher.h"

namespace nadir::intel {

class Gpu;

/// A GPU's system routine, with which a context gives up its engine in the middle of a group. Without one, a
/// group that outlasts the kernel driver's preemption time-out resets the engine as soon as a desktop draws.
class ThreadPreemption {
public:
    /// Loads the routine, if the generation takes one. If it cannot be had, this logs why.
    explicit ThreadPreemption(Gpu &gpu);

    /// For a new context on that tile. Empty without the routine, or without memory for the save area.
    std::optional<Dispatcher::Preemption> forContext(uint32_t tile) const;

private:
    Gpu &gpu_;
    std::shared_ptr<backend::Block> routine_;
    uint64_t saveAreaBytes_ = 0;
};

} // namespace nadir::intel
