// The commands of the compute pipeline: its state, its barriers and its walkers.
#include "engines/commands.h"

#include <algorithm>

namespace nadir::emulator {
namespace {

constexpr std::uint64_t stateAlignment = 4096;

bool predicatedOff(const EngineContext &context, bool asks) {
    return asks && !(context.registers.read(Registers::predicateResult) & 1);
}

/// State that is not pipelined changes only once the walkers before it have ended.
template <void (*set)(EngineContext &, Words)>
Outcome whenDrained(EngineContext &context, Words words) {
    if (!context.walkers.empty())
        return Outcome::stalls;
    set(context, words);
    return Outcome::done;
}

/// For ray tracing and fences, neither of which the emulator needs.
void setUnusedState(EngineContext &, Words) {}

void setSystemRoutine(EngineContext &context, Words words) {
    context.systemRoutine = words.address(1, 16);
}

void setSaveArea(EngineContext &context, Words words) {
    context.saveArea = words.address(1, stateAlignment);
}

/// Whether a walker's threads may be stopped where they are. The routine that saves them is never run here,
/// so this checks what it would need. The sizes are those of Intel's compiler, for 128 KiB of local memory.
bool checkThreadPreemption(const EngineContext &context, Words walker) {
    constexpr size_t descriptorFlags = 21;
    const unsigned version = context.card.gpu().version;
    if (version < 2000 || !walker.bit(descriptorFlags, 20))
        return false;
    expect(context.systemRoutine.has_value(),
           "its threads may be preempted, and no STATE_SIP came before it");
    expect(context.saveArea.has_value(),
           "its threads may be preempted, and no STATE_CONTEXT_DATA_BASE_ADDRESS came before it");
    const std::uint64_t saveArea = context.saveArea.value_or(0);
    const std::uint64_t saveBytes = version < 3000 ? 63'087'744 : 15'631'488;
    expect(context.memory->writableBytes(saveArea) >= saveBytes,
           "the save area at {:#x} has less than {} writable bytes", saveArea, saveBytes);
    // Each of that compiler's routines starts with a `sync` that ignores the execution mask.
    constexpr std::uint32_t firstWord = 0x80000001;
    constexpr std::uint64_t leastRoutineBytes = 27'776;
    const std::uint64_t routine = context.pipeline.instructionBase + context.systemRoutine.value_or(0);
    expect(context.memory->backed(routine + leastRoutineBytes - 1) &&
               context.memory->load<std::uint32_t>(routine) == firstWord,
           "STATE_SIP leads to {:#x}, where no system routine lies", routine);
    return true;
}

void selectPipeline(EngineContext &context, Words words) {
    constexpr std::uint32_t gpgpu = 2;
    if (words.bit(0, 15))
        context.pipeline.systolicMode = words.bit(0, 7);
    if (words.bits(0, 9, 8) == 0)
        return;
    context.computeSelected = words.bits(0, 1, 0) == gpgpu;
    expect(context.computeSelected || context.engine.type == render, "this engine has no other pipeline");
}

void setBaseAddresses(EngineContext &context, Words words) {
    eu::Pipeline &pipeline = context.pipeline;
    const std::pair<size_t, std::uint64_t *> bases[] = {
        {1, &pipeline.generalStateBase},    {4, &pipeline.surfaceStateBase},
        {6, &pipeline.dynamicStateBase},    {8, &pipeline.indirectObjectBase},
        {10, &pipeline.instructionBase},    {16, &pipeline.bindlessSurfaceBase},
        {19, &pipeline.bindlessSamplerBase}};
    for (const auto &[word, base] : bases)
        if (words.bit(word, 0))
            *base = words.address(word, stateAlignment);
    context.hasBaseAddresses = true;
}

void setBindingTablePool(EngineContext &context, Words words) {
    context.bindingTablePool =
        words.bits(3, 31, 12) ? std::optional(words.address(1, stateAlignment)) : std::nullopt;
}

void setComputeMode(EngineContext &context, Words words) {
    const std::uint32_t mask = words.bits(1, 31, 16);
    context.pipeline.computeMode = (context.pipeline.computeMode & ~mask) | (words[1] & mask);
}

void setFrontEnd(EngineContext &context, Words words) {
    std::ranges::copy(words, context.pipeline.frontEnd.begin());
}

void expectCompute(const EngineContext &context) {
    expect(context.computeSelected || context.engine.type == compute, "no PIPELINE_SELECT has chosen GPGPU");
}

void setMediaFrontEnd(EngineContext &context, Words words) {
    expectCompute(context);
    setFrontEnd(context, words);
    // It divides the URB anew, where the descriptors are kept.
    context.mediaDescriptors.clear();
}

Outcome loadMediaDescriptors(EngineContext &context, Words words) {
    constexpr size_t descriptorBytes = 32, mostDescriptors = 64;
    expectCompute(context);
    const size_t bytes = words.bits(2, 16, 0);
    expect(bytes != 0 && bytes % descriptorBytes == 0 && bytes <= mostDescriptors * descriptorBytes,
           "{} bytes are not 1 to {} interface descriptors", bytes, mostDescriptors);
    expect(words[3] % 64 == 0, "the descriptors at {:#x} are not aligned to 64 bytes", words[3]);
    context.mediaDescriptors.resize(bytes / descriptorBytes);
    context.memory->read(context.pipeline.dynamicStateBase + words[3],
                         std::as_writable_bytes(std::span(context.mediaDescriptors)));
    return Outcome::done;
}

/// Each walker has its own copy of the state here, so there is nothing to wait for.
Outcome flushMediaState(EngineContext &context, Words) {
    expectCompute(context);
    return Outcome::done;
}

Outcome prefetchState(EngineContext &, Words) {
    return Outcome::done;
}

Outcome controlPipe(EngineContext &context, Words words) {
    enum PostSync : std::uint8_t { nothing, immediate, depthCount, timestamp };
    if (predicatedOff(context, words.bit(0, 8)))
        return Outcome::done;
    const std::uint32_t operation = words.bits(1, 15, 14);
    const bool notifies = words.bit(1, 8);
    if ((words.bit(1, 20) || operation != nothing || notifies) && !context.walkers.empty())
        return Outcome::stalls;
    expect(!words.bit(1, 23), "a post-sync write to a register is not emulated");
    if (operation != nothing) {
        expect(operation != depthCount, "there is no depth count to write");
        expect(!words.bit(1, 24) && !words.bit(1, 21),
               "only the kernel's batches may use the global address space");
        context.store(words.address(2) + context.partitionOffset(words.bit(0, 14)),
                      operation == immediate ? words.quad(4) : context.card.timestamp());
    }
    if (notifies)
        context.interrupt();
    return Outcome::done;
}

Outcome waitAtBarrier(EngineContext &context, Words words) {
    constexpr std::uint32_t onlySignals = 1;
    const bool waits = words.bits(1, 31, 30) != onlySignals && words.bits(1, 11, 0) != 0;
    return waits && !predicatedOff(context, words.bit(0, 24)) && !context.walkers.empty() ? Outcome::stalls
                                                                                          : Outcome::done;
}

template <class Stamp>
void writeStamps(EngineContext &context, std::uint64_t address, const std::array<std::uint64_t, 4> &stamps) {
    // Programs poll the context's end, so it comes last.
    for (const size_t index : {0, 1, 3, 2})
        context.store(address + index * sizeof(Stamp), static_cast<Stamp>(stamps[index]));
}

std::function<void()> postSyncOf(EngineContext &context, Words walker) {
    enum PostSync : std::uint8_t { nothing, immediate, reserved, timestamps };
    // It lies before the 8 words of inline data.
    const Words words{walker.last(13).first(5)};
    const std::uint32_t operation = words.bits(0, 1, 0);
    // Partitions write side by side, whatever stride the register gives other commands.
    const bool wide = context.pipeline.generation >= eu::Generation::xe2;
    const std::uint64_t size = operation == immediate ? 8 : wide ? 32 : 16;
    const std::uint64_t address = words.quad(1) + (walker.bit(0, 9) ? size * context.pipeline.partition : 0);
    expect(operation != reserved, "there is no post-sync operation 2");
    if (operation == nothing)
        return [] {};
    if (operation == immediate)
        return [&context, address, value = words.quad(3)] { context.store(address, value); };
    expect(address % 16 == 0, "its timestamps at {:#x} are not aligned to 16 bytes", address);
    return [&context, address, wide, contextStart = context.registers.contextTicks(),
            start = context.card.timestamp()] {
        const std::array stamps{contextStart, start, context.registers.contextTicks(),
                                context.card.timestamp()};
        if (wide)
            writeStamps<std::uint64_t>(context, address, stamps);
        else
            writeStamps<std::uint32_t>(context, address, stamps);
    };
}

Outcome startWalker(EngineContext &context, Words words) {
    constexpr size_t mostInFlight = 4;
    if (predicatedOff(context, words.bit(0, 8)))
        return Outcome::done;
    if (context.walkers.size() == mostInFlight)
        return Outcome::stalls;
    eu::Pipeline &pipeline = context.pipeline;
    const bool isMedia = pipeline.generation == eu::Generation::xeLp;
    expectCompute(context);
    expect(context.hasBaseAddresses, "no STATE_BASE_ADDRESS came before it");
    expect(pipeline.frontEnd[0] != 0, "no {} came before it", isMedia ? "MEDIA_VFE_STATE" : "CFE_STATE");
    if (isMedia) {
        const size_t index = words.bits(1, 5, 0);
        expect(index < context.mediaDescriptors.size(), "interface descriptor {} has not been loaded", index);
        pipeline.mediaDescriptor = context.mediaDescriptors[index];
    }
    pipeline.bindingTableBase = context.bindingTablePool.value_or(pipeline.surfaceStateBase);
    pipeline.partition = context.registers.read(Registers::partitionId);
    for (std::uint32_t axis = 0; axis < 3; ++axis)
        pipeline.indirectGroups[axis] = context.registers.read(Registers::dispatchDimensions + 4 * axis);
    const bool preemptsThreads = checkThreadPreemption(context, words);
    std::function<void()> retire = isMedia ? [] {} : postSyncOf(context, words);
    context.walkers.push_back(
        {eu::Walker::start(words, pipeline, *context.memory), std::move(retire), preemptsThreads});
    ++context.executed.walkers;
    ++pipeline.activity->walkers;
    ++context.effects;
    return Outcome::done;
}

constexpr auto beforeXe2 = static_cast<GenerationSet>(inXeHpg | inXeHpc);

constexpr CommandKind computeKinds[] = {
    {"STATE_PREFETCH", 0x60030000, 4, 4, onCompute, fromXeHpc, prefetchState},
    {"STATE_BASE_ADDRESS", 0x61010000, 22, 22, onCompute, fromXeLp, whenDrained<setBaseAddresses>},
    {"STATE_SIP", 0x61020000, 3, 3, onCompute, fromXeLp, whenDrained<setSystemRoutine>},
    {"STATE_COMPUTE_MODE", 0x61050000, 2, 2, onCompute, inXeLp, whenDrained<setComputeMode>},
    {"STATE_COMPUTE_MODE", 0x61050000, 2, 2, onCompute, beforeXe2, whenDrained<setComputeMode>},
    {"STATE_COMPUTE_MODE", 0x61050000, 3, 3, onCompute, fromXe2, whenDrained<setComputeMode>},
    {"3DSTATE_BTD", 0x61060000, 6, 6, onCompute, fromXeHpg, whenDrained<setUnusedState>},
    {"STATE_SYSTEM_MEM_FENCE_ADDRESS", 0x61090000, 3, 3, onAnyEngine, fromXeHpc, whenDrained<setUnusedState>},
    {"STATE_CONTEXT_DATA_BASE_ADDRESS", 0x610b0000, 3, 3, onCompute, fromXe2, whenDrained<setSaveArea>},
    {"PIPELINE_SELECT", 0x69040000, 1, 1, onCompute, inAll, whenDrained<selectPipeline>},
    {"MEDIA_VFE_STATE", 0x70000000, 9, 9, onCompute, inXeLp, whenDrained<setMediaFrontEnd>},
    {"MEDIA_INTERFACE_DESCRIPTOR_LOAD", 0x70020000, 4, 4, onCompute, inXeLp, loadMediaDescriptors},
    {"MEDIA_STATE_FLUSH", 0x70040000, 2, 2, onCompute, inXeLp, flushMediaState},
    {"GPGPU_WALKER", 0x71050000, 15, 15, onCompute, inXeLp, startWalker},
    {"CFE_STATE", 0x72000000, 6, 6, onCompute, fromXeHpg, whenDrained<setFrontEnd>},
    {"COMPUTE_WALKER", 0x72080000, 39, 39, onCompute, beforeXe2, startWalker},
    {"COMPUTE_WALKER", 0x72080000, 40, 40, onCompute, fromXe2, startWalker},
    {"3DSTATE_BINDING_TABLE_POOL_ALLOC", 0x79190000, 4, 4, onCompute, fromXeHpg,
     whenDrained<setBindingTablePool>},
    {"PIPE_CONTROL", 0x7a000000, 6, 6, onCompute, inAll, controlPipe},
    {"RESOURCE_BARRIER", 0xac000000, 5, 5, onCompute, fromXe2, waitAtBarrier},
};

} // namespace

std::span<const CommandKind> computeCommands() {
    return computeKinds;
}

} // namespace nadir::emulator
