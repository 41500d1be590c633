#include "devices/intel/kernels/walker.h"

#include "devices/intel/kernels/commands.h"

namespace nadir::intel::kernels {
namespace {

struct Choice {
    uint32_t upTo, code;
};

/// Xe-HPG has the powers of two only.
constexpr auto localKibChoices = std::to_array<Choice>({{0, 0},
                                                        {1, 1},
                                                        {2, 2},
                                                        {4, 3},
                                                        {8, 4},
                                                        {16, 5},
                                                        {24, 8},
                                                        {32, 6},
                                                        {48, 9},
                                                        {64, 7},
                                                        {96, 10},
                                                        {128, 11}});
/// Before Xe2 the codes start at 8.
constexpr auto subSliceKibChoices =
    std::to_array<Choice>({{0, 0}, {16, 1}, {32, 2}, {64, 3}, {96, 4}, {128, 5}, {160, 6}});
constexpr auto barrierChoices =
    std::to_array<Choice>({{0, 0}, {1, 1}, {2, 2}, {4, 3}, {8, 4}, {16, 5}, {24, 6}, {32, 7}});

Choice choose(std::span<const Choice> choices, uint32_t needed) {
    return *std::find_if(choices.begin(), choices.end() - 1,
                         [&](const Choice &choice) { return needed <= choice.upTo; });
}

uint64_t countGroups(const backend::Launch &launch) {
    return uint64_t{launch.groupCount[0]} * launch.groupCount[1] * launch.groupCount[2];
}

/// How many neighbouring groups go to one sub-slice together, and so share its cache.
uint32_t groupsTogether(const Capacity &capacity, const backend::Launch &launch, uint32_t groupThreads,
                        uint32_t subSliceThreads, uint32_t tiles) {
    if (capacity.facts.is(Architecture::XeHpg))
        return groupThreads == 1 ? 2 : 1;
    if (launch.cooperative)
        return 1;
    // They may not straddle the end of a row.
    const auto [x, y, z] = launch.groupCount;
    uint32_t row = 0;
    if (x > 1 && (y > 1 || z > 1))
        row = x;
    else if (y > 1 && z > 1)
        row = y;
    uint32_t together = 8;
    while (together > 1 && (row % together != 0 || together * groupThreads > subSliceThreads ||
                            countGroups(launch) / together < uint64_t{capacity.subSlices} * tiles))
        together /= 2;
    return together;
}

/// The rest of a sub-slice's L1 is cache, so it keeps only what the groups that fit there can use.
uint32_t subSliceLocalCode(const Capacity &capacity, const backend::Launch &launch, uint32_t groupKib,
                           uint32_t groupThreads) {
    const Facts &facts = capacity.facts;
    const bool isXe2 = facts.is(Architecture::Xe2);
    uint64_t groups = facts.core.threads / groupThreads;
    if (isXe2)
        groups = std::min(groups, divideUp(countGroups(launch), capacity.subSlices));
    const uint32_t kib = std::min(groupKib * low(groups), facts.localKibPerSubSlice);
    return choose(subSliceKibChoices, kib).code + (isXe2 ? 0 : 8);
}

/// The outermost that divides nearly evenly, so that each tile's groups are neighbours; else the longest.
uint32_t dimensionToShare(const backend::Extent &count, uint32_t parts) {
    for (const uint32_t d : {2, 1, 0})
        if (count[d] > 1 && uint64_t{count[d] % parts} * 20 <= count[d])
            return d;
    return static_cast<uint32_t>(std::ranges::max_element(count) - count.begin());
}

} // namespace

void emitWalker(Batch &batch, const Capacity &capacity, const backend::Launch &launch, const Payload &payload,
                Dispatcher::Share share) {
    const Facts &facts = capacity.facts;
    const LinkedProgram &program = LinkedProgram::of(launch);
    const Kernel &kernel = program.kernel(launch.kernel);
    const bool isXe2 = facts.is(Architecture::Xe2);
    const auto [x, y, z] = launch.groupSize;

    // Xe2 has one more word before the interface descriptor. Five words of post-sync, left empty, follow it.
    std::array<uint32_t, 40> words{};
    const size_t length = isXe2 ? 40 : 39;
    const std::span descriptor(&words[isXe2 ? 19 : 18], 8);
    std::ranges::copy(payload.inlined, &words[length - payload.inlined.size()]);

    const uint32_t lanes = kernel.lanes == 1 ? 32 : kernel.lanes;
    const uint32_t lastLanes = x * y * z % kernel.lanes;
    words[0] = 0x7208'0000 | low(length - 2);
    if (kernel.usesMatrixUnits && facts.is(Architecture::XeHpg))
        words[0] |= 1 << 14;
    words[2] = payload.bytes;
    words[3] = payload.offset;
    words[4] = lanes / 16 << 30 | lanes / 16 << 17 | (kernel.inlinedBytes != 0 ? 1 << 25 : 0);
    words[5] = UINT32_MAX >> (32 - (lastLanes != 0 ? lastLanes : lanes));
    std::ranges::copy(launch.groupCount, &words[7]);
    descriptor[0] = low(program.image().addressOf({true, kernel.start}));
    if (kernel.localIds != 0 && !payload.holdsLocalIds) {
        words[4] |= 1 << 29 | ((1 << kernel.localIds) - 1) << 26;
        words[6] = (x - 1) | (y - 1) << 10 | (z - 1) << 20;
        descriptor[0] += kernel.prologueBytes;
    }

    const uint32_t wantedKib = divideUp(launch.localBytes, 1024);
    const Choice local =
        choose(localKibChoices,
               facts.is(Architecture::XeHpg) && wantedKib != 0 ? std::bit_ceil(wantedKib) : wantedKib);
    const uint32_t together =
        groupsTogether(capacity, launch, payload.threads,
                       facts.core.threads / (kernel.hasManyRegisters ? 2 : 1), share.count);
    // On Xe2 the bit for preempting threads stays clear, so the context needs no system routine.
    descriptor[4] = payload.bindingTable;
    descriptor[5] = payload.threads | local.code << 16 | (3 - std::countr_zero(together)) << 26 |
                    choose(barrierChoices, program.needs(launch.kernel).barriers).code << 28;
    descriptor[isXe2 ? 7 : 6] = subSliceLocalCode(capacity, launch, local.upTo, payload.threads);

    const bool isSmall = together == 1 && countGroups(launch) < divideUp(capacity.threads, payload.threads);
    if (isXe2 &&
        (launch.cooperative || (facts.needs(SpreadSmallLaunches) && capacity.engines == 1 && isSmall)))
        words[4] |= 1; // Dispatch all groups at once.

    if (share.count > 1) {
        constexpr uint32_t partitionRegister = 0x221c;
        const uint32_t dimension = dimensionToShare(launch.groupCount, share.count);
        emitLoadRegister(batch, partitionRegister, share.index);
        words[0] |= 1 << 9;
        words[2] |= (dimension + 1) << 30;
        words[14] = divideUp(launch.groupCount[dimension], share.count);
    }
    batch.emit(std::span(words).first(length));
}

} // namespace nadir::intel::kernels
