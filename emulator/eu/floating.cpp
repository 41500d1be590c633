// Instructions whose sources are floats. They work in doubles: but for a fused sum, rounding those again
// changes nothing.
#include "eu/operands.h"

#include <cmath>

namespace nadir::emulator::eu {
namespace {

template <typename Precision>
[[gnu::always_inline]] inline void fuseLanes(unsigned lanes, Lanes<double> &sum, const Lanes<double> &left,
                                             const Lanes<double> &right) {
    for (std::size_t i = 0; i < lanes; ++i)
        sum[i] = std::fma(static_cast<Precision>(left[i]), static_cast<Precision>(right[i]),
                          static_cast<Precision>(sum[i]));
}

[[gnu::target("fma")]] void fuseSinglesQuickly(unsigned lanes, Lanes<double> &sum, const Lanes<double> &left,
                                               const Lanes<double> &right) {
    fuseLanes<float>(lanes, sum, left, right);
}

void addProduct(const Instruction &instruction, Lanes<double> &sum, const Lanes<double> &left,
                const Lanes<double> &right) {
    if (instruction.destination.type != iga::Type::F)
        fuseLanes<double>(instruction.lanes, sum, left, right);
    else if (__builtin_cpu_supports("fma"))
        fuseSinglesQuickly(instruction.lanes, sum, left, right);
    else
        fuseLanes<float>(instruction.lanes, sum, left, right);
}

/// A number beats a NaN, and -0 is less than 0.
double extreme(double a, double b, bool least) {
    if (std::isnan(a) || std::isnan(b))
        return std::isnan(a) ? b : a;
    return (a == b ? std::signbit(a) : a < b) == least ? a : b;
}

double roundToEven(double value) {
    return std::isfinite(value) ? std::copysign(value - std::remainder(value, 1.0), value) : value;
}

double mathFunction(iga::MathFC function, double a, const double &b) {
    switch (function) {
    case iga::MathFC::INV:
        return 1 / a;
    case iga::MathFC::LOG:
        return std::log2(a);
    case iga::MathFC::EXP:
        return std::exp2(a);
    case iga::MathFC::SQT:
    case iga::MathFC::RSQTM:
        return std::sqrt(a);
    case iga::MathFC::RSQT:
        return 1 / std::sqrt(a);
    case iga::MathFC::SIN:
        return std::sin(a);
    case iga::MathFC::COS:
        return std::cos(a);
    case iga::MathFC::FDIV:
    case iga::MathFC::INVM:
        return a / b;
    default:
        refuse("this math function is not emulated");
    }
}

} // namespace

void runFloating(Thread &thread, const Instruction &instruction, std::uint32_t mask) {
    using enum iga::Op;
    const Rounding rounding(thread);
    const unsigned lanes = instruction.lanes;
    const iga::FlagModifier condition = instruction.condition;
    std::array<Lanes<double>, 3> sources;
    for (unsigned index = 0; index < instruction.sourceCount; ++index)
        readFloats(thread, instruction.sources[index], lanes, sources[index]);
    // The result takes the place of the first source.
    Lanes<double> &a = sources[0], &b = sources[1], &c = sources[2];
    const auto each = [&](auto result) {
        for (std::size_t i = 0; i < lanes; ++i)
            a[i] = result(i);
    };
    const auto choose = [&](std::uint32_t firsts) {
        each([&](auto i) { return bit(firsts, i) ? a[i] : b[i]; });
    };

    switch (instruction.op) {
    case MOV:
        break;
    case SEL:
        if (condition == iga::FlagModifier::NONE)
            choose(thread.predicated(instruction));
        else if (condition == iga::FlagModifier::LT || condition == iga::FlagModifier::GE)
            each([&](auto i) { return extreme(a[i], b[i], condition == iga::FlagModifier::LT); });
        else
            choose(compare(condition, lanes, a, b));
        break;
    case CSEL:
        choose(compare(condition, lanes, c, {}));
        break;
    case CMP:
        return finishComparison(thread, instruction, mask, compare(condition, lanes, a, b));
    case ADD:
        each([&](auto i) { return a[i] + b[i]; });
        break;
    case MUL:
        each([&](auto i) { return a[i] * b[i]; });
        break;
    case MAD:
        addProduct(instruction, a, b, c);
        break;
    case MAC:
        readFloats(thread, implicitAccumulator(thread, instruction), lanes, c);
        addProduct(instruction, c, a, b);
        return finishFloats(thread, instruction, mask, c);
    case FRC:
        each([&](auto i) { return a[i] - std::floor(a[i]); });
        break;
    case RNDD:
        each([&](auto i) { return std::floor(a[i]); });
        break;
    case RNDU:
        each([&](auto i) { return std::ceil(a[i]); });
        break;
    case RNDZ:
        each([&](auto i) { return std::trunc(a[i]); });
        break;
    case RNDE:
        each([&](auto i) { return roundToEven(a[i]); });
        break;
    case MATH:
        each(
            [&](auto i) { return mathFunction(static_cast<iga::MathFC>(instruction.function), a[i], b[i]); });
        // invm and rsqtm begin a division or a square root. Where they flag an early out, their result is
        // final and the madm that would refine it are skipped. Here that is every lane.
        if (condition == iga::FlagModifier::EO)
            thread.setFlags(instruction, mask, mask);
        break;
    default:
        refuse("this instruction is not emulated for floats");
    }
    finishFloats(thread, instruction, mask, a);
}

} // namespace nadir::emulator::eu
