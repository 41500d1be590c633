// Instructions whose sources are integers.
#include "eu/operands.h"

#include <algorithm>
#include <type_traits>

namespace nadir::emulator::eu {
namespace {

bool isLogic(iga::Op op) {
    using enum iga::Op;
    return op == AND || op == OR || op == XOR || op == NOT;
}

std::uint64_t unsignedBits(std::uint64_t value, unsigned size) {
    return value & (~0ULL >> (64 - 8 * size));
}

std::uint32_t reverseBits(std::uint32_t value) {
    std::uint32_t reversed = 0;
    forEachBit(value, [&](unsigned position) { reversed |= 0x80000000U >> position; });
    return reversed;
}

std::int64_t extractField(std::uint32_t width, std::uint32_t offset, std::uint32_t value, bool isSigned) {
    width = std::min(width & 31, 32 - (offset & 31));
    if (width == 0)
        return 0;
    const std::uint32_t bits = (value >> (offset & 31)) & lowBits(width);
    return isSigned ? signExtend(bits, width) : bits;
}

std::uint64_t rotateLeft(std::uint64_t value, std::uint64_t count, unsigned size) {
    const unsigned bits = 8 * size;
    value = unsignedBits(value, size);
    return (value << (count % bits)) | (value >> ((0 - count) % bits));
}

std::int64_t dotOfBytes(const Instruction &instruction, std::uint32_t left, std::uint32_t right) {
    std::int64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        const auto byte = [&](std::uint32_t word, const Operand &source) {
            return source.isSigned() ? signExtend(word >> shift, 8) : (word >> shift) & 0xff;
        };
        sum += byte(left, instruction.sources[1]) * byte(right, instruction.sources[2]);
    }
    return sum;
}

template <typename T>
void readIntegers(const Thread &thread, const Instruction &instruction, const Operand &source,
                  Lanes<T> &values) {
    const unsigned lanes = instruction.lanes;
    if constexpr (std::is_same_v<T, Wide>) {
        Lanes<std::int64_t> bits;
        readBits(thread, source, lanes, bits);
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] =
                source.isSigned() ? Wide{bits[lane]} : Wide{static_cast<std::uint64_t>(bits[lane])};
    } else {
        readBits(thread, source, lanes, values);
    }
    if (source.absolute && source.isSigned())
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = values[lane] < 0 ? -values[lane] : values[lane];
    if (source.negate) {
        const T complement = isLogic(instruction.op) ? -1 : 0;
        for (unsigned lane = 0; lane < lanes; ++lane)
            values[lane] = complement - values[lane];
    }
}

template <typename T>
void convertToFloats(Thread &thread, const Instruction &instruction, std::uint32_t mask,
                     const Lanes<T> &values) {
    const Rounding rounding(thread);
    Lanes<double> floats;
    // By way of a double, a long integer would be rounded twice.
    const bool isSingle = instruction.destination.type == iga::Type::F;
    for (unsigned lane = 0; lane < instruction.lanes; ++lane)
        floats[lane] = isSingle ? static_cast<float>(values[lane]) : static_cast<double>(values[lane]);
    finishFloats(thread, instruction, mask, floats);
}

template <typename T>
void finishExact(Thread &thread, const Instruction &instruction, std::uint32_t mask, const Lanes<T> &values) {
    const Operand &target = instruction.destination;
    if (target.isFloat())
        return convertToFloats(thread, instruction, mask, values);
    if (instruction.condition == iga::FlagModifier::OV) {
        std::uint32_t overflows = 0;
        forEachBit(mask, [&](unsigned lane) {
            if (values[lane] < lowestOf(target) || values[lane] > highestOf(target))
                overflows |= 1U << lane;
        });
        thread.setFlags(instruction, mask, overflows);
    }
    if constexpr (std::is_same_v<T, Wide>) {
        const Wide lowest = lowestOf(target), highest = highestOf(target);
        Lanes<std::int64_t> narrow;
        for (unsigned lane = 0; lane < instruction.lanes; ++lane)
            narrow[lane] = static_cast<std::int64_t>(
                instruction.saturate ? std::clamp(values[lane], lowest, highest) : values[lane]);
        finishIntegers(thread, instruction, mask, narrow);
    } else {
        finishIntegers(thread, instruction, mask, values);
    }
}

template <typename T>
void computeIntegers(Thread &thread, const Instruction &instruction, std::uint32_t mask) {
    using enum iga::Op;
    using U32 = std::uint32_t;
    const unsigned lanes = instruction.lanes;
    const Operand &first = instruction.sources[0];
    std::array<Lanes<T>, 3> sources;
    for (unsigned index = 0; index < instruction.sourceCount; ++index)
        readIntegers(thread, instruction, instruction.sources[index], sources[index]);
    // The result takes the place of the first source.
    Lanes<T> &a = sources[0], &b = sources[1], &c = sources[2];
    const auto each = [&](auto result) {
        for (std::size_t i = 0; i < lanes; ++i)
            a[i] = static_cast<T>(result(i));
    };
    const auto choose = [&](U32 firsts) { each([&](auto i) { return bit(firsts, i) ? a[i] : b[i]; }); };
    const auto accumulate = [&](auto result) {
        Lanes<std::int64_t> values{};
        for (std::size_t i = 0; i < lanes; ++i)
            values[i] = static_cast<std::int64_t>(result(i));
        writeBits(thread, implicitAccumulator(thread, instruction), lanes, mask, values);
    };
    const unsigned shiftMask = first.size == 8 || instruction.destination.size == 8 ? 63 : 31;

    switch (instruction.op) {
    case MOV:
        break;
    case SEL:
        choose(instruction.condition == iga::FlagModifier::NONE
                   ? thread.predicated(instruction)
                   : compare(instruction.condition, lanes, a, b));
        break;
    case CSEL:
        choose(compare(instruction.condition, lanes, c, {}));
        break;
    case CMP:
        return finishComparison(thread, instruction, mask, compare(instruction.condition, lanes, a, b));
    case ADD:
        each([&](auto i) { return a[i] + b[i]; });
        break;
    case ADD3:
        each([&](auto i) { return a[i] + b[i] + c[i]; });
        break;
    case AVG:
        each([&](auto i) { return (a[i] + b[i] + 1) >> 1; });
        break;
    case MUL:
    case MACL:
        each([&](auto i) { return a[i] * b[i]; });
        break;
    case MAD:
        each([&](auto i) { return a[i] + b[i] * c[i]; });
        break;
    case MATH: {
        // Only Xe-LP divides integers. A division by zero gives all ones here.
        const auto function = static_cast<iga::MathFC>(instruction.function);
        if (function != iga::MathFC::IQOT && function != iga::MathFC::IREM)
            refuse("this function is not emulated for integers");
        each([&](auto i) {
            return b[i] == 0 ? -1 : function == iga::MathFC::IQOT ? a[i] / b[i] : a[i] % b[i];
        });
        break;
    }
    case MAC:
        readIntegers(thread, instruction, implicitAccumulator(thread, instruction), c);
        each([&](auto i) { return c[i] + a[i] * b[i]; });
        break;
    case MACH:
        // The hardware completes a product that a mul of the same sources began in the accumulator.
        accumulate([&](auto i) { return a[i] * b[i]; });
        each([&](auto i) { return (a[i] * b[i]) >> 32; });
        return finishExact(thread, instruction, mask, a);
    case ADDC:
        each([&](auto i) { return T{static_cast<U32>(a[i])} + static_cast<U32>(b[i]); });
        accumulate([&](auto i) { return a[i] >> 32; });
        return finishExact(thread, instruction, mask, a);
    case SUBB:
        each([&](auto i) { return T{static_cast<U32>(a[i])} - static_cast<U32>(b[i]); });
        accumulate([&](auto i) { return a[i] < 0; });
        return finishExact(thread, instruction, mask, a);
    case DP4A:
        each([&](auto i) { return a[i] + dotOfBytes(instruction, b[i], c[i]); });
        break;
    case AND:
        each([&](auto i) { return a[i] & b[i]; });
        break;
    case OR:
        each([&](auto i) { return a[i] | b[i]; });
        break;
    case XOR:
        each([&](auto i) { return a[i] ^ b[i]; });
        break;
    case NOT:
        each([&](auto i) { return ~a[i]; });
        break;
    case BFN:
        each([&](auto i) {
            T result = 0;
            for (unsigned row = 0; row < 8; ++row)
                result |= -T{bit(instruction.function, row)} & (bit(row, 0) ? a[i] : ~a[i]) &
                          (bit(row, 1) ? b[i] : ~b[i]) & (bit(row, 2) ? c[i] : ~c[i]);
            return result;
        });
        break;
    case SHL:
        each([&](auto i) { return a[i] << (b[i] & shiftMask); });
        break;
    case SHR:
        each([&](auto i) { return unsignedBits(a[i], first.size) >> (b[i] & shiftMask); });
        break;
    case ASR:
        each([&](auto i) { return a[i] >> (b[i] & shiftMask); });
        break;
    case ROL:
        each([&](auto i) { return rotateLeft(a[i], b[i], first.size); });
        break;
    case ROR:
        each([&](auto i) { return rotateLeft(a[i], -b[i], first.size); });
        break;
    case LZD:
        each([&](auto i) { return std::countl_zero(static_cast<U32>(a[i])); });
        break;
    case CBIT:
        each([&](auto i) { return std::popcount(unsignedBits(a[i], first.size)); });
        break;
    case FBL:
        each([&](auto i) { return a[i] == 0 ? -1 : std::countr_zero(static_cast<U32>(a[i])); });
        break;
    case FBH:
        each([&](auto i) {
            const auto bits = static_cast<U32>(a[i] < 0 ? ~a[i] : a[i]);
            return bits == 0 ? -1 : std::countl_zero(bits);
        });
        break;
    case BFREV:
        each([&](auto i) { return reverseBits(a[i]); });
        break;
    case BFE:
        each([&](auto i) { return extractField(a[i], b[i], c[i], instruction.destination.isSigned()); });
        break;
    case BFI1:
        each([&](auto i) { return lowBits(a[i] & 31) << (b[i] & 31); });
        break;
    case BFI2:
        each([&](auto i) {
            return ((b[i] << std::countr_zero(static_cast<U32>(a[i]))) & a[i]) | (c[i] & ~a[i]);
        });
        break;
    default:
        refuse("this instruction is not emulated for integers");
    }
    if (instruction.writesAccumulator)
        accumulate([&](auto i) { return a[i]; });
    finishExact(thread, instruction, mask, a);
}

} // namespace

void runInteger(Thread &thread, const Instruction &instruction, std::uint32_t mask) {
    if (instruction.wide)
        computeIntegers<Wide>(thread, instruction, mask);
    else
        computeIntegers<std::int64_t>(thread, instruction, mask);
}

} // namespace nadir::emulator::eu
