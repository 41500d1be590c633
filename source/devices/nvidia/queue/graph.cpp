#include "devices/nvidia/queue/graph.h"

#include "devices/nvidia/memory/residence.h"
#include "devices/nvidia/queue/operations.h"

namespace nadir::nvidia {

// Host memory is left out: a node remembers how it was pinned, and sharing it changes that.
bool GraphBundle::canHold(const backend::Operation &operation) {
    const auto isOnDevice = [](const void *address) { return residenceOf(address) == Residence::Device; };
    if (const auto *launch = std::get_if<backend::Launch>(&operation))
        return !launch->isIndirect() && !launch->cooperative && !kernelOf(*launch).hasOutput;
    if (const auto *copy = std::get_if<backend::Copy>(&operation))
        return copy->size != 0 && copy->size <= INT32_MAX && isOnDevice(copy->to) && isOnDevice(copy->from);
    if (const auto *fill = std::get_if<backend::Fill>(&operation))
        return fill->size != 0 && isOnDevice(fill->to) && memsetParamsFor(*fill);
    return std::holds_alternative<backend::Marker>(operation);
}

GraphBundle::GraphBundle(Gpu &gpu, std::span<const backend::Command> commands)
    : handles_(new Handles, [&gpu](const Handles *handles) {
          gpu.dispose([owned = *handles] {
              if (owned.executable != nullptr)
                  cuda().graphExecDestroy.attempt(owned.executable);
              if (owned.graph != nullptr)
                  cuda().graphDestroy.attempt(owned.graph);
          });
          delete handles;
      }) {
    cuda().graphCreate(&handles_->graph, 0);
    nodes_.reserve(commands.size());
    Cuda::GraphNode last = nullptr;
    for (const backend::Command &command : commands)
        if (Cuda::GraphNode node = nodes_.emplace_back(addNode(command.operation, last, gpu.context())))
            last = node;
    cuda().graphInstantiateWithFlags(&handles_->executable, handles_->graph, 0);
}

Cuda::GraphNode GraphBundle::addNode(const backend::Operation &operation, Cuda::GraphNode before,
                                     Cuda::Context context) const {
    Cuda::GraphNode node = nullptr;
    const auto add = [&](const auto &function, auto... details) {
        function(&node, handles_->graph, before != nullptr ? &before : nullptr, before != nullptr ? 1 : 0,
                 details...);
    };
    if (const auto *launch = std::get_if<backend::Launch>(&operation)) {
        if (const KernelCall kernel(*launch); !kernel.isEmpty())
            add(cuda().graphAddKernelNode, &kernel.call);
    } else if (const auto *copy = std::get_if<backend::Copy>(&operation)) {
        const Cuda::Memcpy3D box{{.address = copy->from, .pitch = copy->size, .rows = 1},
                                 {.address = copy->to, .pitch = copy->size, .rows = 1},
                                 copy->size};
        add(cuda().graphAddMemcpyNode, &box, context);
    } else if (const auto *fill = std::get_if<backend::Fill>(&operation)) {
        if (const auto filling = memsetParamsFor(*fill))
            add(cuda().graphAddMemsetNode, &*filling, context);
    }
    return node;
}

bool GraphBundle::update(size_t index, const backend::Operation &operation) {
    const auto *launch = std::get_if<backend::Launch>(&operation);
    if (launch == nullptr || nodes_[index] == nullptr)
        return false;
    const KernelCall kernel(*launch);
    return !kernel.isEmpty() && cuda().graphExecKernelNodeSetParams.attempt(handles_->executable,
                                                                            nodes_[index], &kernel.call) == 0;
}

} // namespace nadir::nvidia
