#include "devices/host/launch.h"

#include "devices/host/launch_services.h"
#include "devices/host/program.h"

#include <cstdio>

namespace nadir::host {
namespace {

backend::Extent groupCountOf(const backend::Launch &launch) {
    const auto &[groups, launches, position] = launch.indirect;
    if (launches != nullptr && position >= *launches)
        return {};
    return groups != nullptr ? backend::Extent{groups->groupCountX, groups->groupCountY, groups->groupCountZ}
                             : launch.groupCount;
}

} // namespace

size_t scratchBytes(const backend::Launch &launch) {
    return compiler::hostGroupSlotBytes + planLaunch(launch).framesEnd;
}

void runLaunch(const backend::Launch &launch, ThreadPool &pool, std::byte *scratch) noexcept {
    const LaunchPlan plan = planLaunch(launch);
    RunningLaunch state{{launch.groupSize, groupCountOf(launch), launch.globalOffset, launch.arguments.data(),
                         plan.framesOffset, plan.framesEnd}};
    const uint64_t width = state.groupCount[0];
    const uint64_t height = state.groupCount[1];
    const uint64_t groups = width * height * state.groupCount[2];
    // They are no more than the pool's threads, each of which then takes one at a time.
    if (launch.cooperative)
        state.cooperatingGroups = static_cast<uint32_t>(groups);

    const auto runGroups = [&](uint64_t begin, uint64_t end, std::byte *own) {
        std::byte *localMemory = own + compiler::hostGroupSlotBytes;
        while (begin < end) {
            const uint64_t row = begin / width;
            const uint64_t x = begin % width;
            const uint64_t length = std::min(width - x, end - begin);
            plan.entry(&state, static_cast<uint32_t>(x), static_cast<uint32_t>(x + length),
                       static_cast<uint32_t>(row % height), static_cast<uint32_t>(row / height), localMemory,
                       localMemory + plan.framesOffset);
            begin += length;
        }
    };
    pool.inParallel(groups, compiler::hostGroupSlotBytes + plan.framesEnd, scratch, runGroups);
    if (state.printed)
        (void)std::fflush(stdout);
}

} // namespace nadir::host
