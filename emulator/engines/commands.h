// What the command streamer and the commands that it knows have in common.
#pragma once

#include "engines/address_space.h"
#include "engines/registers.h"

#include <fmt/format.h>

#include <deque>

namespace nadir::emulator {

/// Faults the batch unless the rule holds.
template <class... Arguments>
void expect(bool rule, fmt::format_string<Arguments...> message, Arguments &&...arguments) {
    if (!rule)
        throw std::runtime_error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// One command, with its header as word 0.
struct Words : std::span<const std::uint32_t> {
    /// From bit `high` down to bit `low`, as Intel's manuals count.
    std::uint32_t bits(size_t word, unsigned high, unsigned low) const {
        return (*this)[word] >> low & ~0U >> (31 - high + low);
    }
    bool bit(size_t word, unsigned which) const { return bits(word, which, which); }
    std::uint64_t quad(size_t word) const { return (*this)[word] | std::uint64_t{(*this)[word + 1]} << 32; }
    /// Without the flags in its low bits.
    std::uint64_t address(size_t word, std::uint64_t alignment = 4) const {
        return quad(word) & ~(alignment - 1);
    }
};

struct RunningWalker {
    /// Null once its threads have ended.
    std::unique_ptr<eu::Walker> threads;
    /// Carries out the post-sync operation.
    std::function<void()> retire;
    /// Otherwise the engine is given up only between groups.
    bool preemptsThreads = false;
};

/// What a hardware context keeps from one batch to the next, and the batch that it is in.
struct EngineContext {
    EngineContext(Card &on, const Engine &which);

    /// How far the commands that ask for it move their address, so that each tile writes its own.
    std::uint64_t partitionOffset(bool enabled) const;
    /// These note that the batch has had an effect.
    template <class T>
    void store(std::uint64_t address, const T &value) {
        expect(address % std::min<size_t>(sizeof value, 8) == 0, "{:#x} is not aligned for {} bytes", address,
               sizeof value);
        memory->store(address, value);
        ++effects;
    }
    void interrupt() {
        ++card.binding()->interrupts;
        ++effects;
    }

    Card &card;
    const Engine engine;
    Executed &executed;
    Registers registers;
    eu::Pipeline pipeline;
    std::optional<std::uint64_t> bindingTablePool;
    /// Of STATE_SIP, from the instruction base, and of STATE_CONTEXT_DATA_BASE_ADDRESS.
    std::optional<std::uint64_t> systemRoutine, saveArea;
    /// What MEDIA_INTERFACE_DESCRIPTOR_LOAD has read.
    std::vector<std::array<std::uint32_t, 8>> mediaDescriptors;
    bool hasBaseAddresses = false;
    bool computeSelected = false;

    std::shared_ptr<const AddressSpace> memory;
    /// The next command; nothing once the batch has ended.
    std::optional<std::uint64_t> next;
    std::vector<std::uint64_t> returnAddresses;
    /// MI_SET_PREDICATE has turned commands off.
    bool skipping = false;
    /// The streamer runs ahead of these, as the hardware's does.
    std::deque<RunningWalker> walkers;
    std::uint64_t effects = 0;
    std::uint64_t jumps = 0;
};

/// A command that stalls is tried again, and must have changed nothing.
enum class Outcome : std::uint8_t { done, stalls };

/// Sets of engine classes, and of generations.
enum EngineSet : std::uint8_t {
    onCopy = 1 << copy,
    onCompute = 1 << render | 1 << compute,
    onAnyEngine = 0xff,
    notOnRender = onAnyEngine & ~(1 << render),
};
enum GenerationSet : std::uint8_t {
    inXeHpg = 1,
    inXeHpc = 2,
    inXe2 = 4,
    inXe3 = 8,
    inXeLp = 16,
    /// What is newer than the emulator. Only the commands that all have in common run there.
    inOthers = 32,
    fromXe2 = inXe2 | inXe3,
    fromXeHpc = inXeHpc | fromXe2,
    fromXeHpg = inXeHpg | fromXeHpc,
    fromXeLp = inXeLp | fromXeHpg,
    inAll = fromXeLp | inOthers,
};
GenerationSet generationOf(const Gpu &gpu);

struct CommandKind {
    const char *name;
    /// The header, less its length and options.
    std::uint32_t opcode;
    /// In words. A command that is one word long has no field for its length.
    std::uint32_t shortest, longest;
    EngineSet engines;
    GenerationSet generations;
    Outcome (*run)(EngineContext &, Words);
    std::uint32_t lengthMask = 0xff;
};

std::span<const CommandKind> memoryInterfaceCommands();
std::span<const CommandKind> computeCommands();
std::span<const CommandKind> blitterCommands();

/// Of the commands that MI_SET_PREDICATE does not turn off, unless they ask for it.
bool steersBatch(const CommandKind &kind);

} // namespace nadir::emulator
