#include "os_interface/windows/gpu_statistics.h"

#include <psapi.h>

#include <algorithm>
#include <optional>

namespace nadir::os {
namespace {

std::vector<DWORD> listProcessIds() {
    for (std::vector<DWORD> ids(1024);; ids.resize(2 * ids.size())) {
        DWORD bytes = 0;
        if (EnumProcesses(ids.data(), static_cast<DWORD>(std::span(ids).size_bytes()), &bytes) == 0)
            failSystem("list", "the processes");
        if (bytes < std::span(ids).size_bytes()) {
            ids.resize(bytes / sizeof(DWORD));
            std::ranges::sort(ids);
            return ids;
        }
    }
}

} // namespace

GpuStatistics::GpuStatistics(LUID luid) : luid_(luid) {
    // Windows has masks of 32 bits for segments, and of 64 for nodes.
    const auto [segments, nodes] = read(Query::Type::Adapter, 0).adapter;
    if (segments > 32 || nodes > 64)
        fail(ZE_RESULT_ERROR_UNKNOWN, "Windows gives the GPU {} segments and {} nodes", segments, nodes);
    nodeCount_ = nodes;
    for (uint32_t segment = 0; segment < segments; ++segment)
        places_.push_back(read(Query::Type::Segment, segment).segment.isAperture != 0
                              ? &SegmentBytes::inSystem
                              : &SegmentBytes::onGpu);
}

GpuStatistics::Query::Result GpuStatistics::read(Query::Type type, uint32_t number) const {
    Query query{.type = type, .luid = luid_, .number = number};
    const d3dkmt::Status status = d3dkmt::call("D3DKMTQueryStatistics", &query);
    // The only parameter that can become invalid is the LUID.
    d3dkmt::check(status == d3dkmt::invalidParameter ? d3dkmt::deviceRemoved : status,
                  "read the GPU's statistics");
    return query.result;
}

SegmentBytes GpuStatistics::readResidentBytes() const {
    SegmentBytes bytes;
    for (uint32_t segment = 0; segment < places_.size(); ++segment)
        bytes.*places_[segment] += read(Query::Type::Segment, segment).segment.residentBytes;
    return bytes;
}

std::vector<GpuProcess> GpuStatistics::readProcesses() const {
    read(Query::Type::Adapter, 0); // So that a GPU that is gone does not look unused.
    std::vector<GpuProcess> users;
    for (const DWORD id : listProcessIds()) {
        const Handle process(OpenProcess(PROCESS_QUERY_INFORMATION, FALSE, id));
        // This fails for a process that has never opened the GPU, or has just ended.
        const auto ask = [&](Query::Type type, uint32_t number) -> std::optional<Query::Result> {
            Query query{.type = type, .luid = luid_, .process = process.get(), .number = number};
            return d3dkmt::call("D3DKMTQueryStatistics", &query) >= 0 ? std::optional(query.result)
                                                                      : std::nullopt;
        };
        if (!process || !ask(Query::Type::ProcessAdapter, 0))
            continue;
        GpuProcess user{.id = id};
        for (uint32_t segment = 0; segment < places_.size(); ++segment)
            if (const auto result = ask(Query::Type::ProcessSegment, segment))
                user.committed.*places_[segment] += result->processCommittedBytes;
        for (uint32_t node = 0; node < nodeCount_; ++node)
            if (const auto result = ask(Query::Type::ProcessNode, node);
                result && result->processRunningTime != 0)
                user.nodes.push_back(node);
        // A monitor has the GPU open too.
        if (user.committed.onGpu != 0 || user.committed.inSystem != 0 || !user.nodes.empty())
            users.push_back(std::move(user));
    }
    return users;
}

} // namespace nadir::os
