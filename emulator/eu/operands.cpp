#include "eu/operands.h"

#include "eu/launch.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

namespace nadir::emulator::eu {
namespace {

std::uint32_t indirectOffset(const Thread &thread, const Operand &operand, unsigned lane) {
    const unsigned row = operand.kind == Operand::Kind::indirectRows ? lane / operand.width : 0;
    const auto address = peek<std::uint16_t>(thread.at(operand.offset + 2 * row));
    return (address + operand.displacement + operand.laneOffset(lane)) & 0xffff;
}

template <typename Element, typename Lane>
void gather(const Thread &thread, const Operand &source, unsigned lanes, Lane *__restrict values) {
    const auto element = [](const std::byte *at) { return static_cast<Lane>(peek<Element>(at)); };
    const std::byte *first = thread.at(source.offset);
    if (source.kind == Operand::Kind::direct) {
        if (source.stride == sizeof(Element))
            for (std::size_t lane = 0; lane < lanes; ++lane)
                values[lane] = element(first + lane * sizeof(Element));
        else if (source.stride == 0)
            std::fill_n(values, lanes, element(first));
        else if (source.stride != Operand::irregular)
            for (std::size_t lane = 0; lane < lanes; ++lane)
                values[lane] = element(first + lane * source.stride);
        else
            for (unsigned lane = 0; lane < lanes; ++lane)
                values[lane] = element(first + source.laneOffset(lane));
    } else if (source.kind == Operand::Kind::immediate || source.kind == Operand::Kind::null) {
        std::fill_n(values, lanes, element(reinterpret_cast<const std::byte *>(&source.immediate)));
    } else {
        // A shuffle may name any register for a lane whose result goes unused.
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = element(thread.at(indirectOffset(thread, source, lane) % place::accumulators));
    }
}

template <typename Element, typename Lane>
void scatter(Thread &thread, const Operand &target, unsigned lanes, std::uint32_t mask,
             const Lane *__restrict values) {
    std::byte *first = thread.at(target.offset);
    const std::size_t stride = target.stride;
    if (target.kind == Operand::Kind::indirect) {
        forEachBit(mask, [&](unsigned lane) {
            const std::uint32_t offset = indirectOffset(thread, target, lane);
            thread.shared->launch.checkRegisters(offset + sizeof(Element));
            poke(thread.at(offset), static_cast<Element>(values[lane]));
        });
    } else if (target.kind == Operand::Kind::null) {
        return;
    } else if (stride == sizeof(Element) && mask == lowBits(lanes)) {
        for (std::size_t lane = 0; lane < lanes; ++lane)
            poke(first + lane * sizeof(Element), static_cast<Element>(values[lane]));
    } else {
        forEachBit(mask,
                   [&](unsigned lane) { poke(first + lane * stride, static_cast<Element>(values[lane])); });
    }
}

/// A sign, 3 bits of exponent and 4 of fraction.
double restrictedFloat(std::uint32_t bits) {
    const int exponent = static_cast<int>(field(bits, 6, 4)) - 7;
    const double magnitude = field(bits, 6, 0) == 0 ? 0 : std::ldexp(16 + field(bits, 3, 0), exponent);
    return bit(bits, 7) ? -magnitude : magnitude;
}

/// Always to nearest.
std::uint16_t toBfloat(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isnan(value) ? (bits >> 16) | 0x40 : (bits + 0x7fff + field(bits, 16, 16)) >> 16;
}

/// To nearest, and without denormals.
std::uint32_t toTensorFloat(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    if (std::fpclassify(value) == FP_SUBNORMAL)
        return bits & ~lowBits(31);
    return (std::isnan(value) ? bits | 0x400000 : bits + 0xfff + field(bits, 13, 13)) & ~lowBits(13);
}

void flushDenormals(const Thread &thread, iga::Type type, unsigned lanes, Lanes<double> &values) {
    const bool isHalf = type == iga::Type::HF, isDouble = type == iga::Type::DF;
    if (bit(thread.word(place::control), isHalf ? 10 : isDouble ? 6 : 7))
        return;
    const double smallest = isHalf ? 0x1p-14 : isDouble ? 0x1p-1022 : 0x1p-126;
    for (unsigned lane = 0; lane < lanes; ++lane)
        if (std::abs(values[lane]) < smallest)
            values[lane] = std::copysign(0.0, values[lane]);
}

/// In sel and csel, the condition only chooses.
bool setsFlags(const Instruction &instruction) {
    return instruction.condition != iga::FlagModifier::NONE &&
           instruction.condition != iga::FlagModifier::OV && instruction.condition != iga::FlagModifier::EO &&
           instruction.op != iga::Op::SEL && instruction.op != iga::Op::CSEL;
}

} // namespace

void readBits(const Thread &thread, const Operand &source, unsigned lanes, Lanes<std::int64_t> &values) {
    switch (source.type) {
    case iga::Type::D:
        return gather<std::int32_t>(thread, source, lanes, values.data());
    case iga::Type::UD:
        return gather<std::uint32_t>(thread, source, lanes, values.data());
    case iga::Type::Q:
    case iga::Type::UQ:
        return gather<std::int64_t>(thread, source, lanes, values.data());
    case iga::Type::W:
        return gather<std::int16_t>(thread, source, lanes, values.data());
    case iga::Type::UW:
    case iga::Type::BF:
        return gather<std::uint16_t>(thread, source, lanes, values.data());
    case iga::Type::B:
        return gather<std::int8_t>(thread, source, lanes, values.data());
    case iga::Type::UB:
        return gather<std::uint8_t>(thread, source, lanes, values.data());
    default:
        for (unsigned lane = 0; lane < lanes; ++lane) {
            const std::uint32_t nibble = (source.immediate >> (lane % 8 * 4)) & 15;
            values[lane] = source.isSigned() ? signExtend(nibble, 4) : nibble;
        }
    }
}

void writeBits(Thread &thread, const Operand &target, unsigned lanes, std::uint32_t mask,
               const Lanes<std::int64_t> &values) {
    if (target.size == 4)
        scatter<std::uint32_t>(thread, target, lanes, mask, values.data());
    else if (target.size == 8)
        scatter<std::uint64_t>(thread, target, lanes, mask, values.data());
    else if (target.size == 2)
        scatter<std::uint16_t>(thread, target, lanes, mask, values.data());
    else
        scatter<std::uint8_t>(thread, target, lanes, mask, values.data());
}

void readFloats(const Thread &thread, const Operand &source, unsigned lanes, Lanes<double> &values) {
    if (source.type == iga::Type::F || source.type == iga::Type::TF32) {
        gather<float>(thread, source, lanes, values.data());
    } else if (source.type == iga::Type::DF) {
        gather<double>(thread, source, lanes, values.data());
    } else if (source.type == iga::Type::HF) {
        gather<_Float16>(thread, source, lanes, values.data());
    } else if (source.type == iga::Type::VF) {
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = restrictedFloat(source.immediate >> (lane % 4 * 8));
    } else if (source.type == iga::Type::BF) {
        Lanes<std::int64_t> bits;
        readBits(thread, source, lanes, bits);
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = std::bit_cast<float>(static_cast<std::uint32_t>(bits[lane]) << 16);
    } else {
        refuse("it mixes integers with floats");
    }
    flushDenormals(thread, source.type, lanes, values);
    if (source.absolute)
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = std::abs(values[lane]);
    if (source.negate)
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = -values[lane];
}

void writeFloats(Thread &thread, const Operand &target, unsigned lanes, std::uint32_t mask,
                 const Lanes<double> &values) {
    if (target.type == iga::Type::F)
        return scatter<float>(thread, target, lanes, mask, values.data());
    if (target.type == iga::Type::DF)
        return scatter<double>(thread, target, lanes, mask, values.data());
    if (target.type == iga::Type::HF)
        return scatter<_Float16>(thread, target, lanes, mask, values.data());
    Lanes<std::int64_t> bits{};
    forEachBit(mask, [&](unsigned lane) {
        const auto value = static_cast<float>(values[lane]);
        bits[lane] = target.type == iga::Type::TF32 ? toTensorFloat(value) : toBfloat(value);
    });
    writeBits(thread, target, lanes, mask, bits);
}

Wide lowestOf(const Operand &operand) {
    return operand.isSigned() ? -(Wide{1} << (8 * operand.size - 1)) : 0;
}

Wide highestOf(const Operand &operand) {
    return lowestOf(operand) + (Wide{1} << (8 * operand.size)) - 1;
}

Operand implicitAccumulator(const Thread &thread, const Instruction &instruction) {
    Operand accumulator = instruction.destination;
    const unsigned within = accumulator.kind == Operand::Kind::direct
                                ? accumulator.offset % thread.shared->launch.registerSize
                                : 0;
    accumulator.kind = Operand::Kind::direct;
    accumulator.offset = place::accumulators + within;
    if (accumulator.offset + accumulator.laneOffset(instruction.lanes - 1) >= place::address)
        refuse("it runs past the accumulators");
    return accumulator;
}

void finishFloats(Thread &thread, const Instruction &instruction, std::uint32_t mask, Lanes<double> &values) {
    const Operand &target = instruction.destination;
    const unsigned lanes = instruction.lanes;
    if (!target.isFloat()) {
        const Wide lowest = lowestOf(target), highest = highestOf(target);
        const auto below = static_cast<double>(lowest), above = static_cast<double>(highest + 1);
        Lanes<std::int64_t> integers{};
        forEachBit(mask, [&](unsigned lane) {
            const double value = std::isnan(values[lane]) ? 0 : values[lane];
            if (value <= below || value >= above)
                integers[lane] = static_cast<std::int64_t>(value <= below ? lowest : highest);
            else if (value < 0)
                integers[lane] = static_cast<std::int64_t>(value);
            else
                integers[lane] = static_cast<std::int64_t>(static_cast<std::uint64_t>(value));
        });
        return finishIntegers(thread, instruction, mask, integers);
    }
    if (instruction.saturate)
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = values[lane] > 0 ? std::min(values[lane], 1.0) : 0;
    flushDenormals(thread, target.type, lanes, values);
    writeFloats(thread, target, lanes, mask, values);
    if (instruction.writesAccumulator)
        writeFloats(thread, implicitAccumulator(thread, instruction), lanes, mask, values);
    if (setsFlags(instruction)) {
        if (target.type != iga::Type::DF)
            for (unsigned lane = 0; lane < lanes; ++lane)
                values[lane] = target.type == iga::Type::HF
                                   ? static_cast<float>(static_cast<_Float16>(values[lane]))
                                   : static_cast<float>(values[lane]);
        thread.setFlags(instruction, mask, compare(instruction.condition, lanes, values, {}));
    }
}

void finishIntegers(Thread &thread, const Instruction &instruction, std::uint32_t mask,
                    const Lanes<std::int64_t> &values) {
    const Operand &target = instruction.destination;
    writeBits(thread, target, instruction.lanes, mask, values);
    if (!setsFlags(instruction))
        return;
    Lanes<std::int64_t> signs{};
    for (unsigned lane = 0; lane < instruction.lanes; ++lane) {
        const std::int64_t written = signExtend(values[lane], 8 * target.size);
        signs[lane] = target.isSigned() ? written : static_cast<std::int64_t>(written != 0);
    }
    thread.setFlags(instruction, mask, compare(instruction.condition, instruction.lanes, signs, {}));
}

void finishComparison(Thread &thread, const Instruction &instruction, std::uint32_t mask,
                      std::uint32_t truths) {
    thread.setFlags(instruction, mask, truths);
    if (instruction.destination.kind == Operand::Kind::null)
        return;
    Lanes<std::int64_t> values{};
    forEachBit(truths, [&](unsigned lane) { values[lane] = -1; });
    writeBits(thread, instruction.destination, instruction.lanes, mask, values);
}

void Rounding::set(std::uint32_t mode) {
    constexpr std::array modes{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    std::fesetround(modes[mode]);
}

} // namespace nadir::emulator::eu
