// Graphs, and their executable forms. As in CUDA, one thread at a time may use each.

#include "graph.h"

#include "contexts.h"
#include "launches.h"
#include "transfers.h"

#include <algorithm>
#include <span>

namespace stand_in {
namespace {

struct Node {
    Work work;
    bool isKernel;
    size_t dependencyCount;
    std::vector<CUgraphNode> dependents;
};
/// Destroying a graph removes its nodes, so a driver that updates an executable graph must keep the original.
using Nodes = Handles<CUgraphNode, Node>;

struct Graph {
    std::vector<CUgraphNode> nodes;
};
using Graphs = Handles<CUgraph, Graph>;

struct ExecutableGraph {
    /// In the order in which they run. A launch takes a copy, so an update affects only later launches.
    std::vector<std::shared_ptr<const Work>> steps;
    std::map<CUgraphNode, size_t> positions;
    /// Each launch waits for the one before it, on whichever stream that is.
    uint64_t launched = 0;
    std::atomic<uint64_t> finished{0};
};
using ExecutableGraphs = Handles<CUgraphExec, ExecutableGraph>;

CUgraphNode addNode(CUgraph handle, std::span<const CUgraphNode> dependencies, Work work,
                    bool isKernel = false) {
    const auto graph = Graphs::find(handle);
    // Handles only grow, so the nodes are sorted.
    for (CUgraphNode dependency : dependencies)
        require(std::ranges::binary_search(graph->nodes, dependency));
    CUgraphNode node =
        Nodes::add(std::make_shared<Node>(Node{std::move(work), isKernel, dependencies.size()}));
    for (CUgraphNode dependency : dependencies)
        Nodes::find(dependency)->dependents.push_back(node);
    return graph->nodes.emplace_back(node);
}

/// Of the nodes that are ready, the newest runs first, so that a missing edge shows.
std::shared_ptr<ExecutableGraph> instantiate(const Graph &graph) {
    auto executable = std::make_shared<ExecutableGraph>();
    std::map<CUgraphNode, size_t> metDependencies;
    std::vector<CUgraphNode> ready;
    std::ranges::copy_if(graph.nodes, std::back_inserter(ready),
                         [](CUgraphNode node) { return Nodes::find(node)->dependencyCount == 0; });
    while (!ready.empty()) {
        const auto node = Nodes::find(ready.back());
        executable->positions[ready.back()] = executable->steps.size();
        executable->steps.push_back(std::make_shared<Work>(node->work));
        ready.pop_back();
        for (CUgraphNode dependent : node->dependents)
            if (++metDependencies[dependent] == Nodes::find(dependent)->dependencyCount)
                ready.push_back(dependent);
    }
    return executable;
}

} // namespace

CUgraph makeChain(const std::vector<Work> &steps) {
    CUgraph graph = Graphs::add(std::make_shared<Graph>());
    std::vector<CUgraphNode> last;
    for (const Work &step : steps)
        last = {addNode(graph, last, step)};
    return graph;
}

} // namespace stand_in

using namespace stand_in;

CUresult cuGraphCreate(CUgraph *graph, unsigned /*flags*/) {
    return call([&] { *graph = makeChain({}); });
}

CUresult cuGraphDestroy(CUgraph handle) {
    return call([&] {
        const auto graph = Graphs::remove(handle);
        std::ranges::for_each(graph->nodes, Nodes::remove);
    });
}

// cuda.h gives these names to the second versions, which the driver does not ask for.
#undef cuGraphAddKernelNode
#undef cuGraphExecKernelNodeSetParams

extern "C" CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                         size_t count, const CUDA_KERNEL_NODE_PARAMS_v1 *launch) {
    return callInContext([&] { *node = addNode(graph, {dependencies, count}, makeLaunch(*launch), true); });
}

extern "C" CUresult cuGraphExecKernelNodeSetParams(CUgraphExec handle, CUgraphNode node,
                                                   const CUDA_KERNEL_NODE_PARAMS_v1 *launch) {
    return callInContext([&] {
        const auto executable = ExecutableGraphs::find(handle);
        require(Nodes::find(node)->isKernel && executable->positions.contains(node));
        executable->steps.at(executable->positions.at(node)) = std::make_shared<Work>(makeLaunch(*launch));
    });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                              const CUDA_MEMCPY3D *copy, CUcontext context) {
    return callInContext([&] {
        require(context == currentContext(), CUDA_ERROR_INVALID_CONTEXT);
        *node = addNode(graph, {dependencies, count}, makeCopy(*copy));
    });
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS *memset, CUcontext context) {
    return callInContext([&] {
        require(context == currentContext(), CUDA_ERROR_INVALID_CONTEXT);
        *node = addNode(graph, {dependencies, count}, makeMemset(*memset));
    });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long /*flags*/) {
    return callUnsafe([&] { *executable = ExecutableGraphs::add(instantiate(*Graphs::find(graph))); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    return callUnsafe([&] { ExecutableGraphs::remove(executable); });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
    return callInContext([&] {
        const auto executable = ExecutableGraphs::find(handle);
        const auto found = Stream::find(stream);
        found->enqueue([executable, steps = executable->steps, turn = executable->launched++] {
            spinUntil([&] { return executable->finished == turn; });
            for (const auto &step : steps) {
                requireNoFault();
                (*step)();
            }
            ++executable->finished;
        });
    });
}
