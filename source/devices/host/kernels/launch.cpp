#include "devices/host/kernels/launch.h"

#include "base/numbers.h"
#include "devices/host/kernels/deferred_adds.h"
#include "devices/host/kernels/kernel_forms.h"
#include "devices/host/kernels/launch_services.h"

#include <cstdio>
#include <new>
#include <numeric>

namespace nadir::host {
namespace {

backend::Extent groupCountOf(const backend::Launch &launch) {
    const auto &[groups, launches, position] = launch.indirect;
    if (launches != nullptr && position >= *launches)
        return {};
    return groups != nullptr ? backend::Extent{groups->groupCountX, groups->groupCountY, groups->groupCountZ}
                             : launch.groupCount;
}

const KernelForm &formOf(const backend::Launch &launch) {
    return *static_cast<const KernelForm *>(launch.code);
}

/// Where the frames begin and end, from the start of local memory.
std::pair<size_t, size_t> framesOf(const backend::Launch &launch) {
    const compiler::HostCode &code = formOf(launch).code;
    const size_t offset =
        roundUp(launch.localBytes + compiler::hostLocalPaddingBytes, compiler::hostScratchAlignment);
    const size_t frames = code.framePerSubGroup ? code.layout.subGroupsIn(launch.groupSize) : 1;
    return {offset, offset + frames * code.frameBytes};
}

/// How many groups a thread takes at the least: enough to fill whole vectors.
uint64_t grainOf(const backend::Launch &launch) {
    const compiler::HostLayout &layout = formOf(launch).code.layout;
    return layout.kind == compiler::HostLayout::Kind::Merged
               ? layout.lanes / std::gcd(layout.lanes, launch.groupSize[0])
               : 1;
}

size_t scratchOfThread(const backend::Launch &launch) {
    return roundUp(compiler::hostScratchPrefixBytes + framesOf(launch).second,
                   compiler::hostScratchAlignment);
}

} // namespace

// A helper that finds no memory stays away, which groups that wait for each other cannot afford. So the queue
// has room for all of those.
size_t scratchBytes(const backend::Launch &launch) {
    return scratchOfThread(launch) * (launch.cooperative ? launch.groups() : 1);
}

backend::KernelFault runLaunch(const backend::Launch &launch, ThreadPool &pool, std::byte *scratch,
                               backend::Priority priority) noexcept {
    const KernelForm &form = formOf(launch);
    const auto [framesOffset, framesEnd] = framesOf(launch);
    RunningLaunch state{{launch.groupSize, groupCountOf(launch), launch.globalOffset, launch.arguments.data(),
                         framesOffset, framesEnd, pool.cacheBytes(),
                         compiler::hostStackBytes - form.code.spillBytes}};
    // The pool deals out pieces of rows.
    const uint64_t grain = grainOf(launch);
    const uint64_t width = (state.groupCount[0] + grain - 1) / grain;
    const uint64_t height = state.groupCount[1];
    const uint64_t pieces = width * height * state.groupCount[2];
    // They are no more than the pool's threads, each of which then takes one at a time.
    if (launch.cooperative)
        state.cooperatingGroups = static_cast<uint32_t>(pieces);

    const auto runPieces = [&](uint64_t begin, uint64_t end, std::byte *own) {
        if (launch.cooperative) {
            own = scratch + begin * scratchOfThread(launch);
            // Only the table at the start of a scratch is always empty. Here, earlier launches had their
            // frames.
            if (form.code.defersAdds)
                new (own) DeferredAdds();
        }
        std::byte *localMemory = own + compiler::hostScratchPrefixBytes;
        while (begin < end && state.fault.load(std::memory_order_relaxed) == backend::KernelFault::None) {
            const uint64_t row = begin / width;
            const uint64_t x = begin % width;
            const uint64_t length = std::min(width - x, end - begin);
            form.entry()(&state, static_cast<uint32_t>(x * grain),
                         static_cast<uint32_t>(std::min<uint64_t>((x + length) * grain, state.groupCount[0])),
                         static_cast<uint32_t>(row % height), static_cast<uint32_t>(row / height),
                         localMemory, localMemory + state.framesOffset);
            begin += length;
        }
        if (form.code.defersAdds)
            reinterpret_cast<DeferredAdds *>(own)->flush();
    };
    pool.inParallel(pieces, launch.cooperative ? 0 : scratchOfThread(launch), scratch, runPieces,
                    {priority, launch.cooperative});
    if (state.printed)
        (void)std::fflush(stdout);
    return state.fault;
}

} // namespace nadir::host
