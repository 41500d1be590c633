// Fetches the commands of a batch and carries them out, for one hardware context.
#pragma once

#include "engines/commands.h"
#include "machine/machine.h"

namespace nadir::emulator {

class CommandStreamer {
public:
    CommandStreamer(Machine &machine, Card &card, const Engine &engine)
        : machine_(machine), context_(card, engine) {}

    void start(std::shared_ptr<const AddressSpace> memory, std::uint64_t address);
    /// Works for about a millisecond. Idle once the batch and its walkers have ended. Whatever the hardware
    /// would not accept, or the emulator does not know, throws std::runtime_error.
    Progress advance();
    const EngineContext &context() const { return context_; }

private:
    const CommandKind &identify(std::uint32_t header) const;
    Outcome runCommand(std::uint64_t address);
    void advanceWalkers();

    Machine &machine_;
    EngineContext context_;
    std::vector<std::uint32_t> words_;
};

} // namespace nadir::emulator
