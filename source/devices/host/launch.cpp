#include "devices/host/launch.h"

#include "devices/host/program.h"

namespace nadir::host {

size_t scratchBytes(const backend::Launch &launch) {
    return Program::plan(launch).scratchBytes;
}

void runLaunch(const backend::Launch &launch, ThreadPool &pool, std::byte *scratch) noexcept {
    const Program::Plan plan = Program::plan(launch);
    const compiler::HostLaunch state{launch.groupSize, launch.groupCount, launch.arguments.data()};
    const uint64_t width = launch.groupCount[0];
    const uint64_t height = launch.groupCount[1];
    const auto runGroups = [&](uint64_t begin, uint64_t end, std::byte *own) {
        while (begin < end) {
            const uint64_t row = begin / width;
            const uint64_t x = begin % width;
            const uint64_t length = std::min(width - x, end - begin);
            plan.entry(&state, static_cast<uint32_t>(x), static_cast<uint32_t>(x + length),
                       static_cast<uint32_t>(row % height), static_cast<uint32_t>(row / height), own,
                       own + plan.framesOffset);
            begin += length;
        }
    };
    pool.inParallel(width * height * launch.groupCount[2], plan.scratchBytes, scratch, runGroups);
}

} // namespace nadir::host
