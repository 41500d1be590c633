#include "devices/host/kernels/launch.h"

#include "base/lazy.h"
#include "base/numbers.h"
#include "devices/host/kernels/deferred_adds.h"
#include "devices/host/kernels/kernel_forms.h"
#include "devices/host/kernels/launch_services.h"

#include <cstdio>
#include <new>
#include <numeric>

namespace nadir::host {
namespace {

/// The sanitizer gives all launches the same shadows of local and private memory, so they take turns.
struct SanitizerTurns {
    std::mutex mutex;
};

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
    const size_t slack = formOf(launch).code.isSanitized
                             ? compiler::hostScratchPrefixBytes + compiler::hostShadowedLocalBytes
                             : 0;
    return roundUp(slack + compiler::hostScratchPrefixBytes + framesOf(launch).second,
                   compiler::hostScratchAlignment);
}

/// Moves a scratch into its slack, clear of the table at its start, so that local memory suits its shadow.
std::byte *alignForSanitizer(std::byte *scratch) {
    const auto start = reinterpret_cast<uintptr_t>(scratch);
    constexpr size_t prefix = compiler::hostScratchPrefixBytes;
    return scratch + (roundUp(start + 2 * prefix, compiler::hostShadowedLocalBytes) - prefix - start);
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
                         compiler::hostStackBytes - form.code.spillBytes, launch.leastDimensions}};
    // The pool deals out pieces of rows.
    const uint64_t grain = grainOf(launch);
    const uint64_t width = (state.groupCount[0] + grain - 1) / grain;
    const uint64_t height = state.groupCount[1];
    const uint64_t pieces = width * height * state.groupCount[2];
    // They are no more than the pool's threads, each of which then takes one at a time.
    if (launch.cooperative)
        state.cooperatingGroups = static_cast<uint32_t>(pieces);
    state.groupsOwnShadows = launch.cooperative ? 1 : 0;
    state.outgrowsLocalShadow = launch.localBytes >= compiler::hostShadowedLocalBytes ? 1 : 0;

    const auto runPieces = [&](uint64_t begin, uint64_t end, std::byte *own) {
        if (launch.cooperative)
            own = scratch + begin * scratchOfThread(launch);
        if (form.code.isSanitized)
            own = alignForSanitizer(own);
        // Only the table at the start of a scratch is always empty. Here, earlier launches had their frames.
        if (form.code.defersAdds && (launch.cooperative || form.code.isSanitized))
            new (own) DeferredAdds();
        std::byte *localMemory = own + compiler::hostScratchPrefixBytes;
        while (begin < end && state.fault.load(std::memory_order_relaxed) == backend::KernelFault::None) {
            const uint64_t row = begin / width;
            const uint64_t x = begin % width;
            // No group starts after a sanitizer's report.
            const uint64_t length = form.code.isSanitized ? 1 : std::min(width - x, end - begin);
            form.entry()(&state, static_cast<uint32_t>(x * grain),
                         static_cast<uint32_t>(std::min<uint64_t>((x + length) * grain, state.groupCount[0])),
                         static_cast<uint32_t>(row % height), static_cast<uint32_t>(row / height),
                         localMemory, localMemory + state.framesOffset);
            begin += length;
        }
        if (form.code.defersAdds)
            reinterpret_cast<DeferredAdds *>(own)->flush();
    };
    std::unique_lock<std::mutex> turn;
    if (form.code.isSanitized)
        turn = std::unique_lock(perProcess<SanitizerTurns>().mutex);
    // In order, a kernel that runs off the end of an array comes to the red zone first. A second thread would
    // start far beyond it, where nothing is marked, and damage the process.
    if (form.code.isSanitized && !launch.cooperative)
        runPieces(0, pieces, scratch);
    else
        pool.inParallel(pieces, launch.cooperative ? 0 : scratchOfThread(launch), scratch, runPieces,
                        {priority, launch.cooperative});
    if (state.printed)
        (void)std::fflush(stdout);
    const backend::KernelFault fault = state.fault;
    return fault == backend::KernelFault::SanitizerReport ? backend::KernelFault::None : fault;
}

} // namespace nadir::host
