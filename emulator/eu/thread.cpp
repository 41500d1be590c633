#include "eu/thread.h"

#include "eu/code.h"
#include "eu/launch.h"

#include <chrono>

namespace nadir::emulator::eu {
namespace {

/// Gives each group of `size` flags the value of any, or of all.
std::uint32_t spreadFlags(std::uint32_t flags, unsigned size, bool all) {
    std::uint32_t result = 0;
    for (unsigned first = 0; first < 32; first += size) {
        const std::uint32_t part = lowBits(size) << first;
        if (all ? (flags & part) == part : (flags & part) != 0)
            result |= part;
    }
    return result;
}

Activity::Kind kindOf(const Instruction &instruction) {
    if (instruction.unit == Instruction::Unit::matrix)
        return instruction.destination.isFloat() ? Activity::floating : Activity::integer;
    return static_cast<Activity::Kind>(instruction.unit);
}

void refreshLiveState(Thread &thread) {
    poke(thread.at(place::channelEnable), thread.active);
    poke(thread.at(place::instructionPointer), thread.ip);
    poke(thread.at(place::notifications), thread.notifications);
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    poke(thread.at(place::timestamp), now.count());
}

bool passesBarrier(Thread &thread, const Operand &source) {
    const std::uint64_t id =
        source.kind == Operand::Kind::direct ? thread.word(source.offset) : source.immediate;
    const std::uint32_t notification = 1U << (id & 31);
    if ((thread.notifications & notification) == 0)
        return false;
    thread.notifications &= ~notification;
    return true;
}

} // namespace

std::uint32_t Thread::predicated(const Instruction &instruction) const {
    using enum iga::PredCtrl;
    const std::uint32_t lanes = lowBits(instruction.lanes);
    const iga::PredCtrl control = instruction.predicate;
    if (control == NONE)
        return lanes;
    std::uint32_t flags = word(place::flags + 4 * instruction.flagRegister);
    if (control == SEQ) {
        flags >>= instruction.firstFlag;
    } else if (control == ANY || control == ALL) {
        flags = spreadFlags(flags >> instruction.firstFlag, instruction.lanes, control == ALL);
    } else if (control == ANYV || control == ALLV) {
        const std::uint32_t first = word(place::flags), second = word(place::flags + 4);
        flags = (control == ALLV ? first & second : first | second) >> instruction.firstFlag;
    } else {
        const unsigned rank = static_cast<unsigned>(control) - static_cast<unsigned>(ANY2H);
        flags = spreadFlags(flags, 2U << (rank / 2), rank % 2 != 0) >> instruction.firstFlag;
    }
    return (instruction.invertPredicate ? ~flags : flags) & lanes;
}

std::uint32_t Thread::enabled(const Instruction &instruction) const {
    const std::uint32_t mask =
        (instruction.noMask ? ~0U : active >> instruction.firstChannel) & lowBits(instruction.lanes);
    // The predicate of sel chooses between its sources.
    if (instruction.predicate == iga::PredCtrl::NONE || instruction.op == iga::Op::SEL)
        return mask;
    return mask & predicated(instruction);
}

void Thread::setFlags(const Instruction &instruction, std::uint32_t mask, std::uint32_t values) {
    const unsigned offset = place::flags + 4 * instruction.flagRegister;
    poke(at(offset),
         (word(offset) & ~(mask << instruction.firstFlag)) | ((values & mask) << instruction.firstFlag));
}

int Thread::run(int steps) {
    // A thread that polls gives way sooner.
    constexpr int stepsOfPoll = 40;
    Code &code = shared->code;
    Activity *const activity = shared->launch.pipeline.activity;
    for (; steps > 0; --steps) {
        const Instruction &instruction = code.at(ip);
        if (activity != nullptr)
            activity->count(ip, kindOf(instruction));
        const std::uint32_t mask = enabled(instruction);
        if (instruction.readsLiveState) {
            refreshLiveState(*this);
            steps -= stepsOfPoll;
        }

        switch (instruction.unit) {
        case Instruction::Unit::none:
            break;
        case Instruction::Unit::copy:
            if (mask == lowBits(instruction.lanes)) {
                std::memmove(at(instruction.destination.offset), at(instruction.sources[0].offset),
                             std::size_t{instruction.lanes} * instruction.destination.size);
                break;
            }
            [[fallthrough]];
        case Instruction::Unit::integer:
            if (mask != 0)
                runInteger(*this, instruction, mask);
            break;
        case Instruction::Unit::floating:
            if (mask != 0)
                runFloating(*this, instruction, mask);
            break;
        case Instruction::Unit::matrix:
            if (!runMatrix(*this, instruction, mask)) {
                status = Status::awaitingPartner;
                return steps;
            }
            break;
        case Instruction::Unit::flow:
            runFlow(*this, instruction);
            continue;
        case Instruction::Unit::message:
            if (runMessage(*this, instruction, mask))
                steps -= stepsOfPoll;
            if (status == Status::ended)
                return steps;
            break;
        case Instruction::Unit::barrier:
            if (predicated(instruction) != 0 && !passesBarrier(*this, instruction.sources[0])) {
                status = Status::atBarrier;
                return steps;
            }
            break;
        }
        ip += instruction.bytes;
    }
    return steps;
}

} // namespace nadir::emulator::eu
