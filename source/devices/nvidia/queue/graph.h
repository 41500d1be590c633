#pragma once

#include "backend/queue.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// Commands as a CUDA graph whose nodes run one after another. Callers have a Gpu::Use; the destructor needs
/// none.
class GraphBundle final : public backend::Bundle {
public:
    static bool canHold(const backend::Operation &operation);

    GraphBundle(Gpu &gpu, std::span<const backend::Command> commands);

    size_t size() const override { return nodes_.size(); }
    Cuda::GraphExec executable() const { return handles_->executable; }

    /// Returns false unless CUDA can make the change in place.
    bool update(size_t index, const backend::Operation &operation);

private:
    /// An update names its node, so the graph stays beside the executable one.
    struct Handles {
        Cuda::Graph graph = nullptr;
        Cuda::GraphExec executable = nullptr;
    };

    /// Returns the node, or null if the operation does nothing.
    Cuda::GraphNode addNode(const backend::Operation &operation, Cuda::GraphNode before,
                            Cuda::Context context) const;

    std::shared_ptr<Handles> handles_;
    /// Of each command; null where it has none.
    std::vector<Cuda::GraphNode> nodes_;
};

} // namespace nadir::nvidia
