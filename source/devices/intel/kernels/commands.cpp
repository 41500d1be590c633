#include "devices/intel/kernels/commands.h"

namespace nadir::intel::kernels {
namespace {

constexpr uint32_t flag(bool isSet, int bit) {
    return (isSet ? 1U : 0U) << bit;
}

enum class SurfaceType : uint8_t { Buffer = 4, Scratch = 6, Null = 7 };

SurfaceState surface(const Facts &facts, SurfaceType type, uint64_t address, uint64_t entries,
                     uint32_t entryBytes, uint32_t l1Policy) {
    constexpr uint32_t rawFormat = 0x1ff << 18;
    constexpr uint32_t alignments = 1 << 16 | 3 << 14;
    // The count is spread over an image's width, height and depth.
    const uint32_t last = low(entries - 1);
    return {static_cast<uint32_t>(type) << 29 | rawFormat | alignments,
            facts.core.cachedMocs << 25,
            (last & 0x7f) | (last >> 7 & 0x3fff) << 16,
            (entryBytes - 1) | last >> 21 << 21,
            0,
            l1Policy << 16,
            0,
            0,
            low(address),
            high(address)};
}

} // namespace

void emitPipelineSelect(Batch &batch, const Facts &facts, bool matrixUnits) {
    constexpr uint32_t compute = 3 << 8 | 2;
    // Later GPUs power their matrix units by themselves.
    const uint32_t systolic = facts.is(Architecture::XeHpg) ? 1 << 15 | flag(matrixUnits, 7) : 0;
    batch.emit({0x6904'0000 | compute | systolic});
}

void emitBaseAddresses(Batch &batch, const Facts &facts, uint64_t heap, uint64_t instructions) {
    constexpr uint32_t modify = 1;
    constexpr uint32_t fourGibibytes = 0xffff'f000 | modify;
    constexpr auto heapBytes = static_cast<uint32_t>(Batch::heapBytes);
    const uint32_t mocs = facts.core.cachedMocs;
    const auto base = [&](uint64_t address) { return low(address) | mocs << 5 | modify; };
    // clang-format off
    const std::array<uint32_t, 22> command{
        0x6101'0014,
        base(heap), high(heap),                  // General state, which payloads are
        mocs << 17 | facts.core.l1Policy << 23,  // Access by address
        base(heap), high(heap),                  // Surface states
        base(heap), high(heap),                  // Dynamic state
        0, 0,                                    // Indirect objects
        base(instructions), high(instructions),
        fourGibibytes, heapBytes | modify, 0, fourGibibytes,
        base(heap), high(heap), heapBytes / sizeof(SurfaceState) - 1,  // Bindless surface states
        base(heap), high(heap), heapBytes};                            // Bindless samplers
    // clang-format on
    batch.emit(command);
    if (facts.needs(BaseAddressTwice))
        batch.emit(command);
    // 3DSTATE_BINDING_TABLE_POOL_ALLOC
    batch.emit({0x7919'0002, low(heap) | mocs << 1, high(heap), heapBytes});
}

void emitComputeMode(Batch &batch, const Facts &facts, bool manyRegisters) {
    // The high half of a word says which bits of the low half count.
    constexpr auto field = [](uint32_t mask, uint32_t value, int bit) { return (mask << 16 | value) << bit; };
    constexpr uint32_t noCoherenceWithinGpu = field(3, 2, 3);
    constexpr uint32_t switchThreadsOnStalls = field(3, 3, 13);
    constexpr uint32_t barriersFlushL1 = field(1, 1, 6);
    const uint32_t registers = field(1, manyRegisters ? 1 : 0, 15);
    switch (facts.core.architecture) {
    case Architecture::XeHpg:
        return batch.emit({0x6105'0000, registers | noCoherenceWithinGpu});
    case Architecture::XeHpc:
        return batch.emit({0x6105'0000, registers | noCoherenceWithinGpu | switchThreadsOnStalls});
    case Architecture::Xe2:
        return batch.emit({0x6105'0001, registers | switchThreadsOnStalls, barriersFlushL1});
    }
}

void emitFrontEnd(Batch &batch, const FrontEnd &state) {
    // Groups that were dispatched beyond what can run would delay preemption, and cooperating groups.
    constexpr uint32_t noOverdispatch = 1 << 11 | 2 << 14;
    batch.emit({0x7200'0004, state.scratch >> 6 << 10, 0,
                state.threads << 16 | noOverdispatch | flag(state.unfused, 6) | flag(state.allAtOnce, 12) |
                    flag(state.singleSlice, 13),
                0, 0});
}

SurfaceState bufferSurface(const Facts &facts, uint64_t address, uint64_t size) {
    const uint64_t bytes = std::clamp<uint64_t>(roundUp(size, 4), 4, uint64_t{1} << 32);
    return surface(facts, address != 0 ? SurfaceType::Buffer : SurfaceType::Null, address, bytes, 1,
                   facts.core.l1Policy);
}

SurfaceState scratchSurface(const Facts &facts, uint64_t address, uint32_t slots, uint32_t slotBytes) {
    constexpr uint32_t writeBack = 2;
    return surface(facts, SurfaceType::Scratch, address, slots, slotBytes, writeBack);
}

} // namespace nadir::intel::kernels
