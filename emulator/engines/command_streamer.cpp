#include "engines/command_streamer.h"

#include <ranges>

namespace nadir::emulator {

GenerationSet generationOf(const Gpu &gpu) {
    if (gpu.version < 1255)
        return inXeLp;
    if (gpu.version > 3003)
        return inOthers;
    if (gpu.version >= 3000)
        return inXe3;
    return gpu.version >= 2000 ? inXe2 : gpu.isPonteVecchio() ? inXeHpc : inXeHpg;
}

EngineContext::EngineContext(Card &on, const Engine &which)
    : card(on), engine(which), executed(on.executed[which]), registers(on, which) {
    const GenerationSet generation = generationOf(card.gpu());
    pipeline.generation = generation == inXe3     ? eu::Generation::xe3
                          : generation == inXe2   ? eu::Generation::xe2
                          : generation == inXeHpc ? eu::Generation::xeHpc
                          : generation == inXeLp  ? eu::Generation::xeLp
                                                  : eu::Generation::xeHpg;
    const unsigned version = card.gpu().version;
    pipeline.hasDoubles = version >= 1260;
    pipeline.hasMatrixUnits = version >= 1255 && version != 1270 && version != 1271;
    pipeline.tile = card.gts()[engine.gt].tile;
    pipeline.activity = &card.activity.at(pipeline.tile);
    pipeline.subSlices = card.gpu().subslices;
    pipeline.eusPerSubSlice = card.gpu().eusPerSubslice;
}

std::uint64_t EngineContext::partitionOffset(bool enabled) const {
    return enabled ? std::uint64_t{registers.read(Registers::partitionId)} *
                         registers.read(Registers::partitionStride)
                   : 0;
}

void CommandStreamer::start(std::shared_ptr<const AddressSpace> memory, std::uint64_t address) {
    context_.memory = std::move(memory);
    context_.next = address & ~std::uint64_t{3};
    context_.skipping = false;
    context_.registers.setRunning(true);
    ++context_.executed.batches;
}

const CommandKind &CommandStreamer::identify(std::uint32_t header) const {
    const std::uint32_t client = header >> 29;
    const auto [kinds, opcodeMask] = client == 0   ? std::pair(memoryInterfaceCommands(), 0xff800000)
                                     : client == 2 ? std::pair(blitterCommands(), 0xffc00000)
                                     : client == 5 ? std::pair(computeCommands(), 0xfc000000)
                                                   : std::pair(computeCommands(), 0xffff0000);
    const char *ofOthers = nullptr;
    for (const CommandKind &kind : kinds) {
        if (kind.opcode != (header & opcodeMask))
            continue;
        if (kind.generations & generationOf(context_.card.gpu()))
            return kind;
        ofOthers = kind.name;
    }
    throw std::runtime_error(ofOthers ? fmt::format("{} is not a command of this GPU", ofOthers)
                                      : fmt::format("{:#010x} is no command that is emulated", header));
}

Outcome CommandStreamer::runCommand(std::uint64_t address) {
    const char *name = "the command";
    try {
        const auto header = context_.memory->load<std::uint32_t>(address);
        // A scratch page would give an endless run of MI_NOOP.
        expect(context_.memory->backed(address), "no memory lies behind its address");
        const CommandKind &kind = identify(header);
        name = kind.name;
        expect(kind.engines & 1 << context_.engine.type, "this engine does not have it");
        const std::uint32_t length = kind.longest == 1 ? 1 : (header & kind.lengthMask) + 2;
        expect(length >= kind.shortest && length <= kind.longest, "it cannot be {} words long", length);
        words_.assign(length, header);
        context_.memory->read(address + 4, std::as_writable_bytes(std::span(words_).subspan(1)));

        context_.next = address + 4 * words_.size();
        if (context_.skipping && !steersBatch(kind))
            return Outcome::done;
        if (kind.run(context_, {words_}) == Outcome::stalls) {
            context_.next = address;
            return Outcome::stalls;
        }
    } catch (const OwnerEnded &) {
        throw;
    } catch (const std::runtime_error &error) {
        throw std::runtime_error(fmt::format("{} at {:#x}: {}", name, address, error.what()));
    }
    ++context_.executed.commands;
    if (machine_.trace)
        dprintf(machine_.trace.get(), "%s\n",
                fmt::format("{} tile{} {} {:#x} {} {:08x}", context_.card.primaryName(),
                            context_.card.gts()[context_.engine.gt].tile, Card::engineName(context_.engine),
                            address, name, fmt::join(words_, " "))
                    .c_str());
    return Outcome::done;
}

void CommandStreamer::advanceWalkers() {
    // Walkers with no barrier between them overlap on the hardware. The latest goes first here, so that a
    // missing barrier shows.
    for (RunningWalker &walker : std::views::reverse(context_.walkers))
        if (walker.threads && walker.threads->advance())
            walker.threads.reset();
    for (; !context_.walkers.empty() && !context_.walkers.front().threads; context_.walkers.pop_front())
        context_.walkers.front().retire();
    machine_.interpretedNs = machine_.clock.now();
}

Progress CommandStreamer::advance() {
    constexpr std::int64_t sliceNs = 1'000'000;
    // A batch that jumps this often to no effect is polling in a loop.
    constexpr std::uint64_t idleJumps = 32;
    const std::int64_t deadline = nowNs() + sliceNs;
    const std::uint64_t effectsBefore = context_.effects;
    bool moved = false;
    context_.jumps = 0;
    for (std::uint64_t effects = effectsBefore; context_.next && context_.jumps < idleJumps;) {
        if (runCommand(*context_.next) == Outcome::stalls)
            break;
        moved = true;
        if (std::exchange(effects, context_.effects) != context_.effects)
            context_.jumps = 0;
        if (nowNs() > deadline)
            break;
    }
    if (!context_.walkers.empty()) {
        advanceWalkers();
        return Progress::advanced;
    }
    if (!context_.next) {
        context_.registers.setRunning(false);
        context_.memory.reset();
        return Progress::idle;
    }
    const bool polls = !moved || (context_.jumps >= idleJumps && context_.effects == effectsBefore);
    return polls ? Progress::waiting : Progress::advanced;
}

} // namespace nadir::emulator
