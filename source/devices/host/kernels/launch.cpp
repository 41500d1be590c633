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
    const size_t offset =
        roundUp(launch.localBytes + compiler::hostLocalPaddingBytes, compiler::hostScratchAlignment);
    return {offset, offset + formOf(launch).roomForFrames(launch.groupSize)};
}

/// How many groups a call of the form takes at the least: enough to fill whole vectors. It is a power of two.
uint32_t grainOf(const KernelForm *form, const backend::Launch &launch) {
    if (form == nullptr || form->code.layout.kind != compiler::HostLayout::Kind::Merged)
        return 1;
    return form->code.layout.lanes / std::gcd(form->code.layout.lanes, launch.groupSize[0]);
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

/// Runs the groups from `first` up to `end` of one row.
void runRow(const Choice &choice, RunningLaunch &state, uint32_t grain, uint32_t first, uint32_t end,
            uint32_t y, uint32_t z, std::byte *localMemory) {
    const auto runUpTo = [&](const KernelForm &form, uint32_t stop) {
        stop = std::min(stop, end);
        if (first < stop)
            form.entry()(&state, std::exchange(first, stop), stop, y, z, localMemory,
                         localMemory + state.framesOffset);
    };
    if (choice.interior != nullptr) {
        const compiler::HostBox &box = choice.interior->code.interior;
        if (y >= box.first[1] && y < box.end[1] && z >= box.first[2] && z < box.end[2]) {
            runUpTo(*choice.form, static_cast<uint32_t>(roundUp(box.first[0], grain)));
            runUpTo(*choice.interior, box.end[0] / grain * grain);
        }
    }
    runUpTo(*choice.form, end);
}

void runGroups(const backend::Launch &launch, const Choice &choice, RunningLaunch &state, ThreadPool &pool,
               std::byte *scratch, const ThreadPool::Rank &rank) noexcept {
    const compiler::HostCode &code = choice.form->code;
    const bool defersAdds =
        code.defersAdds || (choice.interior != nullptr && choice.interior->code.defersAdds);
    state.stackBytes =
        compiler::hostStackBytes -
        std::max(code.spillBytes, choice.interior != nullptr ? choice.interior->code.spillBytes : 0);
    // The pool deals out pieces of rows.
    const uint32_t grain = std::max(grainOf(choice.form, launch), grainOf(choice.interior, launch));
    const uint64_t width = (uint64_t{state.groupCount[0]} + grain - 1) / grain;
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
        if (code.isSanitized)
            own = alignForSanitizer(own);
        // Only the table at the start of a scratch is always empty. Here, earlier launches had their frames.
        if (defersAdds && (launch.cooperative || code.isSanitized))
            new (own) DeferredAdds();
        std::byte *localMemory = own + compiler::hostScratchPrefixBytes;
        while (begin < end && state.fault.load(std::memory_order_relaxed) == backend::KernelFault::None) {
            const uint64_t row = begin / width;
            const uint64_t x = begin % width;
            // No group starts after a sanitizer's report.
            const uint64_t length = code.isSanitized ? 1 : std::min(width - x, end - begin);
            runRow(choice, state, grain, static_cast<uint32_t>(x * grain),
                   static_cast<uint32_t>(std::min<uint64_t>((x + length) * grain, state.groupCount[0])),
                   static_cast<uint32_t>(row % height), static_cast<uint32_t>(row / height), localMemory);
            begin += length;
        }
        if (defersAdds)
            reinterpret_cast<DeferredAdds *>(own)->flush();
    };
    std::unique_lock<std::mutex> turn;
    if (code.isSanitized)
        turn = std::unique_lock(perProcess<SanitizerTurns>().mutex);
    // In order, a kernel that runs off the end of an array comes to the red zone first. A second thread would
    // start far beyond it, where nothing is marked, and damage the process.
    if (code.isSanitized && !launch.cooperative)
        runPieces(0, pieces, scratch);
    else
        pool.inParallel(
            pieces, launch.cooperative ? 0 : scratchOfThread(launch), scratch, runPieces,
            {rank.priority, launch.cooperative, code.mayWait, rank.queue,
             code.suitsAnyThread && (choice.interior == nullptr || choice.interior->code.suitsAnyThread)});
}

} // namespace

// A helper that finds no memory stays away, which groups that wait for each other cannot afford. So the queue
// has room for all of those.
size_t scratchBytes(const backend::Launch &launch) {
    return scratchOfThread(launch) * (launch.cooperative ? launch.groups() : 1);
}

backend::KernelFault runLaunch(const backend::Launch &launch, ThreadPool &pool, std::byte *scratch,
                               const ThreadPool::Rank &rank) noexcept {
    const KernelForm &form = formOf(launch);
    const auto [framesOffset, framesEnd] = framesOf(launch);
    RunningLaunch state{{launch.groupSize, groupCountOf(launch), launch.globalOffset, launch.arguments.data(),
                         framesOffset, framesEnd, pool.cacheBytes(), 0, launch.leastDimensions}};
    const auto run = [&](const Choice &choice) { runGroups(launch, choice, state, pool, scratch, rank); };
    // A smaller launch takes little more time than the tuner's lock and clock would.
    constexpr uint64_t leastTunedItems = 16;
    if (form.tuner && !launch.cooperative && !launch.isIndirect() &&
        launch.groups() * backend::countGroups(launch.groupSize) >= leastTunedItems)
        form.tuner->run(launch, run);
    else
        run({&form});
    if (state.printed)
        (void)std::fflush(stdout);
    const backend::KernelFault fault = state.fault;
    return fault == backend::KernelFault::SanitizerReport ? backend::KernelFault::None : fault;
}

} // namespace nadir::host
