// Reads sources into lanes and writes results, with all that an instruction says about regions, types and
// flags.
#pragma once

#include "eu/thread.h"

namespace nadir::emulator::eu {

template <typename T>
using Lanes = std::array<T, 32>;
/// Holds the exact result of any integer instruction.
__extension__ using Wide = __int128;

/// The elements, extended as their type says, without modifiers. Floats give their bits.
void readBits(const Thread &thread, const Operand &source, unsigned lanes, Lanes<std::int64_t> &values);
void writeBits(Thread &thread, const Operand &target, unsigned lanes, std::uint32_t mask,
               const Lanes<std::int64_t> &values);

/// With modifiers. Doubles hold every other format exactly.
void readFloats(const Thread &thread, const Operand &source, unsigned lanes, Lanes<double> &values);
/// Only rounds to the target's type.
void writeFloats(Thread &thread, const Operand &target, unsigned lanes, std::uint32_t mask,
                 const Lanes<double> &values);

/// Rounds to the destination's type, saturates, sets flags and writes.
void finishFloats(Thread &thread, const Instruction &instruction, std::uint32_t mask, Lanes<double> &values);
/// For values that have been saturated.
void finishIntegers(Thread &thread, const Instruction &instruction, std::uint32_t mask,
                    const Lanes<std::int64_t> &values);
/// Of cmp.
void finishComparison(Thread &thread, const Instruction &instruction, std::uint32_t mask,
                      std::uint32_t truths);

/// The accumulator that an instruction uses without naming it lines up with the destination.
Operand implicitAccumulator(const Thread &thread, const Instruction &instruction);

Wide lowestOf(const Operand &operand);
Wide highestOf(const Operand &operand);

/// The lanes in which the condition holds.
template <typename T>
std::uint32_t compare(iga::FlagModifier condition, unsigned lanes, const Lanes<T> &left,
                      const Lanes<T> &right) {
    const auto where = [&](auto holds) {
        std::uint32_t truths = 0;
        for (unsigned lane = 0; lane < lanes; ++lane)
            truths |= static_cast<std::uint32_t>(holds(left[lane], right[lane])) << lane;
        return truths;
    };
    switch (condition) {
    case iga::FlagModifier::NONE:
        // The compiler has a csel without a condition, only to keep a pipe busy.
        return 0;
    case iga::FlagModifier::EQ:
        return where([](T a, T b) { return a == b; });
    case iga::FlagModifier::NE:
        return where([](T a, T b) { return a != b; });
    case iga::FlagModifier::GT:
        return where([](T a, T b) { return a > b; });
    case iga::FlagModifier::GE:
        return where([](T a, T b) { return a >= b; });
    case iga::FlagModifier::LT:
        return where([](T a, T b) { return a < b; });
    case iga::FlagModifier::LE:
        return where([](T a, T b) { return a <= b; });
    case iga::FlagModifier::UN:
        return where([](T a, T b) { return !(a < b) && !(a >= b); });
    default:
        refuse("this condition is not emulated");
    }
}

/// While it lives, the CPU rounds as the thread's cr0 says.
class Rounding {
public:
    explicit Rounding(const Thread &thread) : mode_(field(thread.word(place::control), 5, 4)) {
        if (mode_ != 0)
            set(mode_);
    }
    Rounding(const Rounding &) = delete;
    Rounding &operator=(const Rounding &) = delete;
    ~Rounding() {
        if (mode_ != 0)
            set(0);
    }

private:
    static void set(std::uint32_t mode);

    std::uint32_t mode_;
};

} // namespace nadir::emulator::eu
