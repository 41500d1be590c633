#pragma once

#include "backend/command.h"
#include "devices/nvidia/gpu.h"

#include <unordered_map>

namespace nadir::nvidia {

/// The CUDA graphs of one queue. Making a graph costs more than launching its commands does, so a stretch of
/// a recorded list becomes one when it comes for the second time. Its users have a Gpu::Use, and take turns.
class Graphs {
public:
    explicit Graphs(Gpu &gpu) : gpu_(gpu) {}

    /// The first commands of a run. Only the last may have a signal.
    struct Stretch {
        size_t count = 1;
        /// Null if they are to be given to the stream one by one.
        Cuda::Executable graph = nullptr;
    };
    Stretch find(const backend::CommandRun &run);

private:
    struct Seen {
        std::weak_ptr<const backend::Command> owner;
        size_t count = 0;
        bool wasTried = false;
        std::shared_ptr<std::remove_pointer_t<Cuda::Executable>> graph;
    };

    void build(Seen &seen, std::span<const backend::Command> commands);

    Gpu &gpu_;
    std::unordered_map<const backend::Command *, Seen> seen_;
    size_t sweepAt_ = 0;
};

} // namespace nadir::nvidia
