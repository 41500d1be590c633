// A hardware thread.
#pragma once

#include "eu/bits.h"
#include "eu/instruction.h"

namespace nadir::emulator::eu {

class Code;
class DataPort;
class Group;
struct Launch;

/// What all threads of a walker use.
struct Shared {
    const Launch &launch;
    Code &code;
    DataPort &port;
};

struct Thread {
    enum class Status : std::uint8_t { running, atBarrier, awaitingPartner, ended };

    /// Runs until it has spent `steps`, waits or ends. Returns what is left of them.
    int run(int steps);

    std::byte *at(unsigned offset) { return registers.data() + offset; }
    const std::byte *at(unsigned offset) const { return registers.data() + offset; }
    std::uint32_t word(unsigned offset) const { return peek<std::uint32_t>(at(offset)); }

    /// The lanes of the instruction that execute.
    std::uint32_t enabled(const Instruction &instruction) const;
    /// The lanes of the instruction that its predicate passes.
    std::uint32_t predicated(const Instruction &instruction) const;
    /// Sets the flags of the lanes in `mask`.
    void setFlags(const Instruction &instruction, std::uint32_t mask, std::uint32_t values);

    const Shared *shared = nullptr;
    Group *group = nullptr;
    std::uint32_t ip = 0;
    Status status = Status::running;
    /// The channels that execute, and those that have not returned from the present function.
    std::uint32_t active = 0, called = 0;
    /// The channels that a branch has sent ahead, and where each will join in again.
    std::uint32_t parked = 0;
    std::array<std::uint32_t, 32> resumeAt{};
    /// The barriers that have opened since it signalled them.
    std::uint32_t notifications = 0;
    /// Its share of a scratch surface.
    std::uint32_t scratchSlot = 0;
    alignas(64) std::array<std::byte, place::end> registers;
};

// `mask` has the lanes of the instruction that are enabled.
void runInteger(Thread &thread, const Instruction &instruction, std::uint32_t mask);
void runFloating(Thread &thread, const Instruction &instruction, std::uint32_t mask);
/// Returns false if a dpasw must wait for the other thread of its pair, which will then run it for both.
bool runMatrix(Thread &thread, const Instruction &instruction, std::uint32_t mask);
/// Returns whether it looks like part of a wait for another thread.
bool runMessage(Thread &thread, const Instruction &instruction, std::uint32_t mask);
/// Sets the thread's `ip`.
void runFlow(Thread &thread, const Instruction &instruction);

} // namespace nadir::emulator::eu
