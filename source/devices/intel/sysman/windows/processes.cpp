#include "devices/intel/sysman/windows/domains.h"

namespace nadir::intel {
namespace {

zes_engine_type_flags_t engineTypeOf(os::DisplayAdapter &adapter, uint32_t node) {
    using Node = os::d3dkmt::NodeMetadata;
    const Node facts = adapter.probe(Node{.node = node}).value_or(Node{});
    switch (facts.engine) {
    case Node::Engine::ThreeD:
        return ZES_ENGINE_TYPE_FLAG_RENDER;
    case Node::Engine::Decode:
    case Node::Engine::Encode:
    case Node::Engine::Processing:
        return ZES_ENGINE_TYPE_FLAG_MEDIA;
    case Node::Engine::Copy:
        return ZES_ENGINE_TYPE_FLAG_DMA;
    default:
        // Windows has no type for compute engines. Task Manager, too, goes by the name.
        const auto name = std::bit_cast<std::array<wchar_t, std::size(Node{}.name)>>(facts.name);
        return std::wstring_view(name.data(), name.size()).starts_with(L"Compute")
                   ? ZES_ENGINE_TYPE_FLAG_COMPUTE
                   : ZES_ENGINE_TYPE_FLAG_OTHER;
    }
}

} // namespace

std::vector<zes_process_state_t> listProcesses(Card &card) {
    const os::GpuStatistics &statistics = card.statistics();
    std::vector<zes_engine_type_flags_t> types;
    while (types.size() < statistics.nodeCount())
        types.push_back(engineTypeOf(card.adapter(), static_cast<uint32_t>(types.size())));
    const bool isDiscrete = card.hardware().isDiscrete();
    std::vector<zes_process_state_t> processes;
    for (const os::GpuProcess &user : statistics.readProcesses()) {
        zes_process_state_t &process = processes.emplace_back(zes_process_state_t{
            .processId = user.id,
            .memSize = user.committed.onGpu + (isDiscrete ? 0 : user.committed.inSystem)});
        for (const uint32_t node : user.nodes)
            process.engines |= types[node];
    }
    return processes;
}

} // namespace nadir::intel
