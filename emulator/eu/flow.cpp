// Branches. A thread has one instruction pointer; a channel that goes elsewhere is parked until the thread
// gets there.
#include "eu/code.h"
#include "eu/thread.h"

namespace nadir::emulator::eu {
namespace {

void park(Thread &thread, std::uint32_t channels, std::uint32_t ip) {
    forEachBit(channels, [&](unsigned channel) { thread.resumeAt[channel] = ip; });
    thread.active &= ~channels;
    thread.parked |= channels;
}

void arrive(Thread &thread, std::uint32_t ip) {
    if (ip % 8 != 0)
        refuse("it branches to {:#x}, which is not aligned", ip);
    thread.ip = ip;
    // A recursive function passes the places at which its callers' channels wait.
    forEachBit(thread.parked & thread.called, [&](unsigned channel) {
        if (thread.resumeAt[channel] == ip) {
            thread.parked &= ~(1U << channel);
            thread.active |= 1U << channel;
        }
    });
}

} // namespace

void runFlow(Thread &thread, const Instruction &instruction) {
    using enum iga::Op;
    const std::uint32_t here = thread.ip, next = here + instruction.bytes;
    const Operand &source = instruction.sources[0];
    const std::uint32_t distance =
        source.kind == Operand::Kind::direct ? thread.word(source.offset) : instruction.jip;
    const std::uint32_t jip = here + distance, uip = here + instruction.uip;
    arrive(thread, here);

    // A branch of one lane takes the whole thread along.
    const bool uniform = instruction.lanes == 1;
    const std::uint32_t passed = thread.predicated(instruction);
    const std::uint32_t taken = thread.active & (uniform ? 0 - passed : passed << instruction.firstChannel);
    const bool forced = (uniform || instruction.noMask) && passed != 0;
    const auto goOn = [&] { arrive(thread, thread.active != 0 ? next : jip); };
    const auto repeat = [&](std::uint32_t start) {
        if (taken != 0)
            park(thread, thread.active & ~taken, next);
        arrive(thread, taken != 0 || (uniform && instruction.noMask && passed != 0) ? start : next);
    };

    switch (instruction.op) {
    case JMPI:
        return arrive(thread, bit(passed, 0) ? jip : next);
    case GOTO:
        if (instruction.uip <= 0)
            return repeat(uip);
        [[fallthrough]];
    case CONT:
    case HALT:
        park(thread, taken, uip);
        return goOn();
    case BREAK:
        park(thread, taken, uip + thread.shared->code.at(uip).bytes);
        return goOn();
    case WHILE:
        return repeat(jip);
    case IF:
        park(thread, thread.active & ~taken, jip);
        return goOn();
    case ELSE:
        park(thread, thread.active, jip);
        arrive(thread, next);
        return goOn();
    case CALL:
    case CALLA:
        if (taken == 0 && !forced)
            return arrive(thread, next);
        poke(thread.at(instruction.destination.offset), std::array{next, thread.called});
        park(thread, thread.active & ~taken, next);
        thread.called = taken;
        return arrive(thread, instruction.op == CALLA ? distance : jip);
    case RET:
        park(thread, taken, distance);
        thread.called &= ~taken;
        if (thread.called != 0)
            return arrive(thread, next);
        thread.called = thread.word(source.offset + 4);
        return arrive(thread, distance);
    default:
        // join and endif.
        return goOn();
    }
}

} // namespace nadir::emulator::eu
