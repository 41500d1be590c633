// The MI commands, which every engine has.
#include "engines/commands.h"

#include <atomic>

namespace nadir::emulator {
namespace {

constexpr std::uint32_t mi(std::uint32_t opcode) {
    return opcode << 23;
}

void expectOwnAddressSpace(bool global) {
    expect(!global, "only the kernel's batches may use the global address space");
}

std::uint32_t registerIn(const EngineContext &context, Words words, size_t word, unsigned relativeBit = 19,
                         unsigned remapBit = 17) {
    return context.registers.locate(words.bits(word, 22, 2) << 2, words.bit(0, relativeBit),
                                    words.bit(0, remapBit));
}

bool compares(std::uint32_t operation, std::uint32_t found, std::uint32_t given) {
    const std::array outcomes{found > given,  found >= given, found < given,
                              found <= given, found == given, found != given};
    expect(operation < outcomes.size(), "there is no comparison {}", operation);
    return outcomes[operation];
}

Outcome doNothing(EngineContext &, Words) {
    return Outcome::done;
}

Outcome raiseInterrupt(EngineContext &context, Words) {
    context.interrupt();
    return Outcome::done;
}

Outcome fenceMemory(EngineContext &, Words words) {
    expect(words.bits(0, 22, 17) == 0, "sub-opcode {} is not emulated", words.bits(0, 22, 17));
    return Outcome::done;
}

Outcome setPredicate(EngineContext &context, Words words) {
    const Registers &registers = context.registers;
    const bool result = registers.read(Registers::predicateResult) & 1;
    const bool result2 = registers.read(Registers::predicateResult2) & 1;
    const bool partition =
        registers.read(Registers::partitionId) & registers.read(Registers::predicationMask);
    const std::array byResult{false, !result2, result2, !result, result};
    const std::array byPartition{false, !partition, partition};
    const std::uint32_t mode = words.bits(0, 3, 0);
    const std::uint32_t partitionMode = words.bits(0, 5, 4);
    constexpr std::uint32_t always = 15;
    expect((mode < byResult.size() || mode == always) && partitionMode < byPartition.size(),
           "there is no such mode");
    context.skipping = mode == always || byResult[mode] || byPartition[partitionMode];
    return Outcome::done;
}

Outcome computePredicate(EngineContext &context, Words words) {
    Registers &registers = context.registers;
    const std::array comparisons{true, false,
                                 registers.readWide(Registers::predicateSource0) ==
                                     registers.readWide(Registers::predicateSource1)};
    expect(words.bits(0, 1, 0) < comparisons.size(), "comparing differences is not emulated");
    constexpr std::uint32_t keeps = 0;
    constexpr std::uint32_t inverts = 3;
    const std::uint32_t load = words.bits(0, 7, 6);
    const bool old = registers.read(Registers::predicateResult) & 1;
    const bool fresh = load == keeps ? old : comparisons[words.bits(0, 1, 0)] != (load == inverts);
    const std::array combinations{fresh, old && fresh, old || fresh, old != fresh};
    registers.write(Registers::predicateResult, combinations[words.bits(0, 4, 3)]);
    return Outcome::done;
}

void leaveLevel(EngineContext &context) {
    context.next.reset();
    if (!context.returnAddresses.empty()) {
        context.next = context.returnAddresses.back();
        context.returnAddresses.pop_back();
    }
}

Outcome endBatch(EngineContext &context, Words words) {
    if (!context.skipping || !words.bit(0, 15))
        leaveLevel(context);
    return Outcome::done;
}

Outcome endBatchUnless(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bit(0, 22));
    expect(words.bit(0, 21), "it has nothing to compare");
    const std::uint64_t address = words.address(2);
    auto found = context.memory->load<std::uint32_t>(address);
    if (words.bit(0, 19))
        found &= context.memory->load<std::uint32_t>(address + 4);
    if (compares(words.bits(0, 14, 12), found, words[1]))
        return Outcome::done;
    if (!words.bit(0, 18))
        context.returnAddresses.clear();
    leaveLevel(context);
    return Outcome::done;
}

Outcome startBatch(EngineContext &context, Words words) {
    if (context.skipping && words.bit(0, 15))
        return Outcome::done;
    // Bit 8 does not count: a program's batch cannot leave its address space.
    const bool indirect = words.bit(0, 18);
    expect(!indirect || (generationOf(context.card.gpu()) & fromXeHpc), "this GPU has no indirect addresses");
    std::vector<std::uint64_t> &returns = context.returnAddresses;
    // From Xe-HPG on, bit 22 nests one level deeper and its absence stays at the level. i915 restores the
    // older meaning, in which the bit names the level: first or second.
    const bool nests = context.card.onXe() && context.card.gpu().version >= 1255;
    if (words.bit(0, 22) && (nests || returns.empty()))
        returns.push_back(context.next.value_or(0));
    else if (!words.bit(0, 22) && !nests)
        returns.clear();
    expect(returns.size() < 3, "batches nest only three deep");
    context.next = indirect ? context.registers.general(0) & ~std::uint64_t{3} : words.address(1);
    ++context.jumps;
    return Outcome::done;
}

Outcome storeData(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bit(0, 22));
    const std::uint64_t address = words.address(1) + context.partitionOffset(words.bit(0, 11));
    const bool wide = words.bit(0, 21);
    expect(!wide || words.size() % 2 == 1, "it stores 64 bits, but holds only 32");
    for (size_t word = 3; word < words.size(); word += wide ? 2 : 1)
        if (wide)
            context.store(address + 4 * (word - 3), words.quad(word));
        else
            context.store(address + 4 * (word - 3), words[word]);
    return Outcome::done;
}

Outcome loadRegisters(EngineContext &context, Words words) {
    expect(words.size() % 2 == 1, "its last register has no value");
    expect(words.bits(0, 11, 8) == 0, "writing part of a register is not emulated");
    constexpr std::uint32_t oaTrigger = 0xdb1c;
    for (size_t word = 1; word < words.size(); word += 2) {
        // i915 opens it to no batch, and xe only while a stream samples.
        if (words[word] != oaTrigger || !context.card.onXe() || !(onCompute >> context.engine.type & 1))
            context.registers.write(registerIn(context, words, word), words[word + 1]);
        else if (const auto unit = context.card.binding()->oaTaps.at(context.pipeline.tile).lock())
            unit->trigger(words[word + 1]);
    }
    return Outcome::done;
}

Outcome reportCounters(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bit(1, 0));
    const auto unit = context.card.binding()->oaTaps.at(context.pipeline.tile).lock();
    expect(unit != nullptr, "no OA stream is open");
    const std::string report = unit->reportNow(words[3]);
    context.memory->write(words.address(1, 64), std::as_bytes(std::span(report)));
    return Outcome::done;
}

Outcome loadRegisterFromMemory(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bit(0, 22));
    const std::uint64_t address = words.address(2) + context.partitionOffset(words.bit(0, 16));
    context.registers.write(registerIn(context, words, 1), context.memory->load<std::uint32_t>(address));
    return Outcome::done;
}

Outcome copyRegister(EngineContext &context, Words words) {
    context.registers.write(registerIn(context, words, 2),
                            context.registers.read(registerIn(context, words, 1, 18, 16)));
    return Outcome::done;
}

Outcome storeRegister(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bit(0, 22));
    if (!words.bit(0, 21) || (context.registers.read(Registers::predicateResult) & 1))
        context.store(words.address(2) + context.partitionOffset(words.bit(0, 16)),
                      context.registers.read(registerIn(context, words, 1)));
    return Outcome::done;
}

Outcome copyWord(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bits(0, 22, 21));
    context.store(words.address(1), context.memory->load<std::uint32_t>(words.address(3)));
    return Outcome::done;
}

Outcome calculate(EngineContext &context, Words words) {
    for (const std::uint32_t instruction : words.subspan(1))
        context.registers.calculate(instruction, *context.memory);
    return Outcome::done;
}

/// Returns what was there before.
template <class Word>
Word updateAtomically(EngineContext &context, std::uint64_t address, std::uint32_t operation, Word a,
                      Word b) {
    using Signed = std::make_signed_t<Word>;
    const auto updated = [&](Word old) {
        const bool less = static_cast<Signed>(old) < static_cast<Signed>(a);
        // By operation, from 1: AND, OR, XOR, MOVE, INC, DEC, ADD, SUB, RSUB, IMAX, IMIN, UMAX, UMIN, CMP_WR.
        const auto results = std::to_array<Word>({old & a, old | a, old ^ a, a, old + 1, old - 1, old + a,
                                                  old - a, a - old, less ? a : old, less ? old : a,
                                                  std::max(old, a), std::min(old, a), old == a ? b : old});
        expect(operation - 1 < results.size(), "operation {:#x} is not emulated", operation);
        return results[operation - 1];
    };
    expect(address % sizeof(Word) == 0, "{:#x} is not aligned for {} bytes", address, sizeof(Word));
    Word old = context.memory->load<Word>(address);
    if (std::byte *shared = context.memory->find(address, sizeof(Word))) {
        const std::atomic_ref word(*reinterpret_cast<Word *>(shared));
        while (!word.compare_exchange_weak(old, updated(old))) {
        }
        ++context.effects;
    } else {
        context.store(address, updated(old));
    }
    return old;
}

Outcome runAtomic(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bit(0, 22));
    const bool inlined = words.bit(0, 18);
    const std::uint32_t size = words.bits(0, 20, 19);
    expect(size < 2, "128 bits are not emulated");
    expect(words.bits(0, 15, 12) == 2 * size, "its operation and its size disagree");
    expect(words.size() == (inlined ? 11 : 3), "its length does not fit its operands");
    // As a post-sync operation, or with a stall, it comes after the walkers.
    if ((words.bit(0, 21) || words.bit(0, 17)) && !context.walkers.empty())
        return Outcome::stalls;
    // The words of the two operands alternate.
    const std::uint64_t a = inlined ? words[3] | std::uint64_t{words[5]} << 32 : context.registers.general(0);
    const std::uint64_t b = inlined ? words[4] | std::uint64_t{words[6]} << 32 : context.registers.general(2);
    const std::uint64_t address = words.address(1) + context.partitionOffset(words.bit(1, 0));
    const std::uint32_t operation = words.bits(0, 11, 8);
    const std::uint64_t old = size ? updateAtomically<std::uint64_t>(context, address, operation, a, b)
                                   : updateAtomically<std::uint32_t>(context, address, operation, a, b);
    if (words.bit(0, 16))
        context.registers.setGeneral(4, old);
    return Outcome::done;
}

Outcome waitForSemaphore(EngineContext &context, Words words) {
    expectOwnAddressSpace(words.bit(0, 22));
    expect(words.bit(0, 15), "it waits for a signal, which no program can send");
    const Registers &registers = context.registers;
    const std::uint32_t found = words.bit(0, 16)
                                    ? registers.read(registers.locate(words.bits(2, 22, 2) << 2, false, true))
                                    : context.memory->load<std::uint32_t>(
                                          words.address(2) + context.partitionOffset(words.bit(0, 18)));
    const std::uint32_t given = words.bit(0, 17) ? registers.read(Registers::generalPurpose) : words[1];
    return compares(words.bits(0, 14, 12), found, given) ? Outcome::done : Outcome::stalls;
}

Outcome flushAndWrite(EngineContext &context, Words words) {
    enum PostSync : std::uint8_t { nothing, immediate, reserved, timestamp };
    if (!context.walkers.empty())
        return Outcome::stalls;
    if (const std::uint32_t operation = words.bits(0, 15, 14); operation != nothing) {
        expect(operation != reserved, "there is no post-sync operation 2");
        // Bit 2 of an address that is not aligned lands here too.
        expectOwnAddressSpace(words.bit(1, 2) || words.bit(0, 21));
        if (operation == timestamp)
            context.store(words.address(1, 8), context.card.timestamp());
        else if (words.size() == 5)
            context.store(words.address(1, 8), words.quad(3));
        else
            context.store(words.address(1, 8), words[3]);
    }
    if (words.bit(0, 8))
        context.interrupt();
    return Outcome::done;
}

constexpr CommandKind memoryInterfaceKinds[] = {
    {"MI_NOOP", mi(0x00), 1, 1, onAnyEngine, inAll, doNothing},
    {"MI_SET_PREDICATE", mi(0x01), 1, 1, onAnyEngine, inAll, setPredicate},
    {"MI_USER_INTERRUPT", mi(0x02), 1, 1, onAnyEngine, inAll, raiseInterrupt},
    {"MI_ARB_CHECK", mi(0x05), 1, 1, onAnyEngine, inAll, doNothing},
    {"MI_ARB_ON_OFF", mi(0x08), 1, 1, onAnyEngine, inAll, doNothing},
    {"MI_MEM_FENCE", mi(0x09), 1, 1, onAnyEngine, fromXeHpc, fenceMemory},
    {"MI_BATCH_BUFFER_END", mi(0x0a), 1, 1, onAnyEngine, inAll, endBatch},
    {"MI_PREDICATE", mi(0x0c), 1, 1, onCompute, inAll, computePredicate},
    {"MI_MATH", mi(0x1a), 2, 257, onAnyEngine, inAll, calculate},
    {"MI_SEMAPHORE_WAIT", mi(0x1c), 4, 5, onAnyEngine, inAll, waitForSemaphore},
    {"MI_STORE_DATA_IMM", mi(0x20), 4, 1025, onAnyEngine, inAll, storeData, 0x3ff},
    {"MI_LOAD_REGISTER_IMM", mi(0x22), 3, 257, onAnyEngine, inAll, loadRegisters},
    {"MI_STORE_REGISTER_MEM", mi(0x24), 4, 4, onAnyEngine, inAll, storeRegister},
    {"MI_FLUSH_DW", mi(0x26), 4, 5, notOnRender, inAll, flushAndWrite, 0x3f},
    {"MI_REPORT_PERF_COUNT", mi(0x28), 4, 4, onCompute, inAll, reportCounters, 0x3f},
    {"MI_LOAD_REGISTER_MEM", mi(0x29), 4, 4, onAnyEngine, inAll, loadRegisterFromMemory},
    {"MI_LOAD_REGISTER_REG", mi(0x2a), 3, 3, onAnyEngine, inAll, copyRegister},
    {"MI_COPY_MEM_MEM", mi(0x2e), 5, 5, onAnyEngine, inAll, copyWord},
    {"MI_ATOMIC", mi(0x2f), 3, 11, onAnyEngine, inAll, runAtomic},
    {"MI_BATCH_BUFFER_START", mi(0x31), 3, 3, onAnyEngine, inAll, startBatch},
    {"MI_CONDITIONAL_BATCH_BUFFER_END", mi(0x36), 4, 4, onAnyEngine, inAll, endBatchUnless},
};

} // namespace

std::span<const CommandKind> memoryInterfaceCommands() {
    return memoryInterfaceKinds;
}

bool steersBatch(const CommandKind &kind) {
    return kind.run == setPredicate || kind.run == startBatch || kind.run == endBatch;
}

} // namespace nadir::emulator
