#include "devices/intel/kernels/walker.h"

#include "devices/intel/commands/compute_walker.h"
#include "devices/intel/commands/media.h"
#include "devices/intel/commands/streamer.h"

#include <cstring>

namespace nadir::intel::kernels {
namespace {

struct Choice {
    uint32_t upTo, code;
};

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
constexpr auto subSliceKibChoices =
    std::to_array<Choice>({{0, 0}, {16, 1}, {32, 2}, {64, 3}, {96, 4}, {128, 5}, {160, 6}, {192, 7}});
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
    if (!capacity.facts.core().takesGroupsInBatches)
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
    constexpr uint32_t fewestRegisters = 32;
    uint64_t groups = facts.generation.threadsPerSubSlice(fewestRegisters) / groupThreads;
    if (facts.core().fitsLocalMemoryToLaunch)
        groups = std::min(groups, divideUp(countGroups(launch), capacity.subSlices));
    const uint32_t kib = std::min(groupKib * low(groups), facts.localKibPerSubSlice);
    return choose(subSliceKibChoices, kib).code + facts.layout().firstPreferredSlmCode;
}

/// The outermost that divides nearly evenly, so that each tile's groups are neighbours; else the longest.
uint32_t dimensionToShare(const backend::Extent &count, uint32_t parts) {
    for (const uint32_t d : {2, 1, 0})
        if (count[d] > 1 && uint64_t{count[d] % parts} * 20 <= count[d])
            return d;
    return static_cast<uint32_t>(std::ranges::max_element(count) - count.begin());
}

Choice chooseLocalMemory(const Facts &facts, const backend::Launch &launch) {
    const uint32_t kib = divideUp(launch.localBytes, 1024);
    return choose(localKibChoices, facts.core().hasFinerLocalSizes || kib == 0 ? kib : std::bit_ceil(kib));
}

/// Code that is written for a whole thread runs with all lanes.
uint32_t dispatchedLanes(const Kernel &kernel) {
    return kernel.lanes == 1 ? 32 : kernel.lanes;
}

ComputeWalker::Simd simdOf(const Kernel &kernel) {
    return static_cast<ComputeWalker::Simd>(dispatchedLanes(kernel) / 16);
}

uint32_t maskOfLastThread(const Kernel &kernel, const backend::Extent &size) {
    const uint32_t rest = size[0] * size[1] * size[2] % kernel.lanes;
    return UINT32_MAX >> (32 - (rest != 0 ? rest : dispatchedLanes(kernel)));
}

void emitMediaWalker(Batch &batch, const Facts &facts, const backend::Launch &launch,
                     const Payload &payload) {
    const LinkedProgram &program = LinkedProgram::of(launch);
    const Kernel &kernel = program.kernel(launch.kernel);
    const CommandLayout &layout = facts.layout();
    const auto descriptor =
        pack(layout,
             MediaInterfaceDescriptor{
                 .kernelStartPointer = low(program.image().addressOf({true, kernel.start})),
                 .samplerStatePointer = payload.samplers,
                 .bindingTablePointer = payload.bindingTable,
                 // The hardware needs one, and the compiler leaves room for it in a kernel without local ids.
                 .constantUrbEntryReadLength = std::max(payload.threadBytes / mediaRegisterBytes, 1U),
                 .crossThreadConstantDataReadLength = kernel.payloadBytes / mediaRegisterBytes,
                 .numberOfThreadsInGpgpuThreadGroup = payload.threads,
                 .sharedLocalMemorySize = chooseLocalMemory(facts, launch).code,
                 .barrierEnable = program.needs(launch.kernel).barriers != 0});
    const Batch::State room = batch.takeState(sizeof descriptor);
    std::memcpy(room.bytes.data(), descriptor.data(), sizeof descriptor);

    emit(batch, layout, MediaStateFlush{});
    emit(batch, layout, MediaInterfaceDescriptorLoad{room.offset});
    // No prologue would step over the block of implicit arguments. The payload has a pointer to that.
    emit(batch, layout,
         GpgpuWalker{.indirectParameterEnable = launch.isIndirect(),
                     .indirectDataLength = payload.bytes,
                     .indirectDataStartAddress = payload.offset + kernel.blockBytes(),
                     .threadWidthCounterMaximum = payload.threads - 1,
                     .simdSize = simdOf(kernel),
                     .threadGroupIdDimension = launch.groupCount,
                     .rightExecutionMask = maskOfLastThread(kernel, launch.groupSize)});
    emit(batch, layout, MediaStateFlush{});
}

void emitComputeWalker(Batch &batch, const Capacity &capacity, const backend::Launch &launch,
                       const Payload &payload, Dispatcher::Share share) {
    const Facts &facts = capacity.facts;
    const LinkedProgram &program = LinkedProgram::of(launch);
    const Kernel &kernel = program.kernel(launch.kernel);
    const CommandLayout &layout = facts.layout();
    const auto [x, y, z] = launch.groupSize;

    const Choice local = chooseLocalMemory(facts, launch);
    const uint32_t together =
        groupsTogether(capacity, launch, payload.threads,
                       facts.generation.threadsPerSubSlice(kernel.registers), share.count);
    const bool isSmall = together == 1 && countGroups(launch) < divideUp(capacity.threads, payload.threads);
    const bool allAtOnce =
        launch.cooperative || (facts.needs(SpreadSmallLaunches) && capacity.engines == 1 && isSmall);

    ComputeWalker walker{
        .indirectParameterEnable = launch.isIndirect(),
        .systolicModeEnable = kernel.usesMatrixUnits && layout.hasSystolicMode,
        .indirectDataLength = payload.bytes,
        .indirectDataStartAddress = payload.offset,
        .simdSize = simdOf(kernel),
        .emitInlineParameter = kernel.inlinedBytes != 0,
        .executionMask = maskOfLastThread(kernel, launch.groupSize),
        .threadGroupIdDimension = launch.groupCount,
        .computeDispatchAllWalkerEnable =
            allAtOnce && layout.dispatchAll == CommandLayout::DispatchAll::InWalker,
        .interfaceDescriptor =
            {.kernelStartPointer = low(program.image().addressOf({true, kernel.start})),
             .threadPreemption = capacity.preemptsThreads && !kernel.forbidsThreadPreemption,
             .registersPerThread = kernel.registers,
             .samplerStatePointer = payload.samplers,
             .bindingTablePointer = payload.bindingTable,
             .numberOfThreadsInGpgpuThreadGroup = payload.threads,
             .sharedLocalMemorySize = local.code,
             .threadGroupDispatchSize = static_cast<uint32_t>(3 - std::countr_zero(together)),
             .numberOfBarriers = choose(barrierChoices, program.needs(launch.kernel).barriers).code,
             .preferredSlmAllocationSize = subSliceLocalCode(capacity, launch, local.upTo, payload.threads)},
        .inlineData = payload.inlined};
    if (kernel.localIds != 0 && !payload.holdsLocalIds) {
        walker.emitLocal = (1 << kernel.localIds) - 1;
        walker.localMaximum = {x - 1, y - 1, z - 1};
        // The prologue would load the ids from the payload.
        walker.interfaceDescriptor.kernelStartPointer += kernel.prologueBytes;
    }
    if (share.count > 1) {
        constexpr uint32_t partitionRegister = 0x221c;
        const uint32_t dimension = launch.isIndirect() ? 0 : dimensionToShare(launch.groupCount, share.count);
        emit(batch, layout,
             MiLoadRegisterImm{
                 .registerOffset = partitionRegister, .dataDword = share.index, .mmioRemapEnable = true});
        walker.partitionType = static_cast<ComputeWalker::PartitionType>(dimension + 1);
        walker.partitionSize = divideUp(launch.groupCount[dimension], share.count);
    }
    emit(batch, layout, walker);
}

} // namespace

void emitWalker(Batch &batch, const Capacity &capacity, const backend::Launch &launch, const Payload &payload,
                Dispatcher::Share share) {
    if (capacity.facts.layout().hasMediaPipeline)
        emitMediaWalker(batch, capacity.facts, launch, payload);
    else
        emitComputeWalker(batch, capacity, launch, payload, share);
}

} // namespace nadir::intel::kernels
