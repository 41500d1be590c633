// An instruction in the form in which it is run.
#pragma once

#include "eu/walker.h"

#include <iga/iga_types_ext.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace nadir::emulator::eu {

constexpr unsigned registerBytes(Generation generation) {
    return generation <= Generation::xeHpg ? 32 : 64;
}

/// A thread keeps all its registers in one array of bytes. The general ones come first; here are the others.
namespace place {
constexpr unsigned accumulators = 256 * 64;
constexpr unsigned address = accumulators + 8 * 64;
constexpr unsigned flags = address + 64;
constexpr unsigned state = flags + 16;
constexpr unsigned control = state + 32;
constexpr unsigned channelEnable = control + 16;
constexpr unsigned timestamp = channelEnable + 16;
constexpr unsigned message = timestamp + 32;
constexpr unsigned instructionPointer = message + 32;
constexpr unsigned notifications = instructionPointer + 16;
/// Xe3's s0.
constexpr unsigned scalar = notifications + 16;
constexpr unsigned end = scalar + 32;
} // namespace place

struct Operand {
    enum class Kind : std::uint8_t {
        null,
        immediate,
        direct,
        /// One address register locates the region.
        indirect,
        /// Each row has an address register.
        indirectRows,
    };
    static constexpr std::int16_t irregular = -1;

    Kind kind = Kind::null;
    std::uint8_t size = 4;
    bool negate = false, absolute = false;
    iga::Type type = iga::Type::UD;
    /// The region, in elements.
    std::uint8_t vertical = 0, width = 1, horizontal = 0;
    /// Bytes from one lane to the next.
    std::int16_t stride = 0;
    /// Of the first element, or of the address register.
    std::uint16_t offset = 0;
    /// Added to the address register.
    std::int16_t displacement = 0;
    std::uint64_t immediate = 0;

    bool isFloat() const {
        using enum iga::Type;
        return type == F || type == DF || type == HF || type == BF || type == TF32 || type == VF;
    }
    bool isSigned() const {
        using enum iga::Type;
        return type == D || type == W || type == Q || type == B || type == V || type == S4 || type == S2;
    }
    unsigned laneOffset(unsigned lane) const {
        return (lane / width * vertical + lane % width * horizontal) * size;
    }
};

/// What a send has besides its operands. A descriptor is in the instruction, or at a place in the registers.
struct Send {
    std::uint32_t descriptor = 0, extended = 0;
    std::uint16_t descriptorPlace = 0, extendedPlace = 0;
    /// Xe2's offset for a surface that a register names, packed as in an extended descriptor.
    std::uint32_t surfaceOffset = 0;
    /// Registers of the second source, or -1 if the extended descriptor's register says.
    std::int8_t dataLength = 0;
    bool wideSurfaceOffset = false, endsThread = false;
    /// The first source is in s0, and has a byte for each register of the payload: its number.
    bool gathers = false;
};

/// The sizes of a dpas. It adds A (src2, `rows` by `depth()`) times B (src1, `depth()` by the lanes) to src0.
struct MatrixShape {
    static constexpr unsigned stages = 8;

    unsigned depth() const { return stages * productsPerStage; }
    unsigned bytesOfA() const { return rows * depth() * bitsOfA / 8; }
    /// In a dpasw, the first thread of a pair has the first half of A's registers, and the second the rest.
    unsigned bytesOfFirstThread() const { return ((bytesOfA() + 31) / 32 + 1) / 2 * 32; }

    std::uint8_t rows = 0, productsPerStage = 0;
    /// Of an element.
    std::uint8_t bitsOfA = 0, bitsOfB = 0;
    /// `{Atomic}`: the next dpas follows without a gap.
    bool isChained = false;
};

struct Instruction {
    /// Up to `barrier`, in the order of Activity::Kind.
    enum class Unit : std::uint8_t { none, copy, integer, floating, flow, message, barrier, matrix };

    iga::Op op{};
    Unit unit{};
    std::uint8_t bytes = 0, lanes = 1, firstChannel = 0, sourceCount = 0;
    bool noMask = false, invertPredicate = false, saturate = false, writesAccumulator = false;
    /// Whether it reads ce0, tm0, n0 or ip, which are brought up to date only then.
    bool readsLiveState = false;
    /// Whether 64 bits may be too few for its exact result.
    bool wide = false;
    bool readsDoubles = false;
    std::uint8_t flagRegister = 0, firstFlag = 0;
    iga::PredCtrl predicate{};
    iga::FlagModifier condition{};
    /// Of math, bfn, sync and send.
    std::uint32_t function = 0;
    /// The end of the general registers that it names.
    std::uint32_t registerEnd = 0;
    /// A branch's targets, relative to it.
    std::int32_t jip = 0, uip = 0;
    Operand destination;
    std::array<Operand, 3> sources;
    Send send;
    MatrixShape matrix;
};

/// The upper half of a compacted instruction is 0.
using Encoding = std::array<std::uint64_t, 2>;

constexpr bool isCompacted(std::uint64_t firstHalf) {
    return ((firstHalf >> 29) & 1) != 0;
}

Instruction decode(Generation generation, const Encoding &encoding);
std::string disassemble(Generation generation, const Encoding &encoding);

} // namespace nadir::emulator::eu
