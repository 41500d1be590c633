// dpas and dpasw, as the vISA manual of Intel's compiler defines them: D = C + A x B.
// A, C and D lie in registers row after row. B has a column in each lane, packed into the lane's dword of
// successive registers.
#include "eu/code.h"
#include "eu/group.h"
#include "eu/operands.h"

#include <algorithm>
#include <type_traits>

namespace nadir::emulator::eu {
namespace {

constexpr std::size_t mostRows = 8, mostColumns = 16, mostDepth = 64;
using BytesOfA = std::array<std::byte, mostRows * 32>;

/// Integers wrap at 32 bits. Doubles hold each product of floats exactly.
template <typename T>
T element(const Operand &matrix, unsigned bits, const std::byte *packed, std::size_t index) {
    const std::uint32_t value =
        (peek<std::uint32_t>(packed + index * bits / 32 * 4) >> (index * bits % 32)) & lowBits(bits);
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(matrix.isSigned() ? signExtend(value, bits) : value);
    else if (matrix.type == iga::Type::HF)
        return std::bit_cast<_Float16>(static_cast<std::uint16_t>(value));
    else if (matrix.type == iga::Type::TF32)
        return std::bit_cast<float>(value & ~lowBits(13));
    else
        return std::bit_cast<float>(value << (32 - bits));
}

/// Each stage of the systolic array adds its products to the sum, and passes on 32 bits.
template <typename T>
void accumulateRow(const Instruction &instruction, const BytesOfA &a, unsigned row,
                   const std::array<std::array<T, mostColumns>, mostDepth> &b, Lanes<T> &sums) {
    const MatrixShape &shape = instruction.matrix;
    for (unsigned k = 0; k < shape.depth(); ++k) {
        const T factor = element<T>(instruction.sources[2], shape.bitsOfA, a.data(), row * shape.depth() + k);
        for (unsigned column = 0; column < instruction.lanes; ++column)
            sums[column] += factor * b[k][column];
        if constexpr (std::is_floating_point_v<T>)
            if ((k + 1) % shape.productsPerStage == 0)
                for (unsigned column = 0; column < instruction.lanes; ++column)
                    sums[column] = static_cast<float>(sums[column]);
    }
}

/// Reads all sources before it writes, as the destination may be one of them.
template <typename T>
void multiplyAs(Thread &thread, const Instruction &instruction, std::uint32_t mask, const BytesOfA &a) {
    const MatrixShape &shape = instruction.matrix;
    const Operand &c = instruction.sources[0], &packedB = instruction.sources[1];
    const unsigned columns = instruction.lanes, perDword = 32 / shape.bitsOfB;
    std::array<std::array<T, mostColumns>, mostDepth> b;
    for (unsigned k = 0; k < shape.depth(); ++k)
        for (unsigned column = 0; column < columns; ++column)
            b[k][column] = element<T>(packedB, shape.bitsOfB, thread.at(packedB.offset),
                                      (k / perDword * columns + column) * perDword + k % perDword);

    std::array<Lanes<T>, mostRows> sums{};
    for (unsigned row = 0; row < shape.rows; ++row) {
        if (c.kind != Operand::Kind::null)
            for (unsigned column = 0; column < columns; ++column)
                sums[row][column] = element<T>(c, 8 * c.size, thread.at(c.offset), row * columns + column);
        accumulateRow(instruction, a, row, b, sums[row]);
    }

    Operand target = instruction.destination;
    for (unsigned row = 0; row < shape.rows; ++row, target.offset += columns * target.size) {
        if constexpr (std::is_integral_v<T>)
            writeBits(thread, target, columns, mask, sums[row]);
        else
            writeFloats(thread, target, columns, mask, sums[row]);
    }
}

void multiply(Thread &thread, const Instruction &instruction, std::uint32_t mask, const BytesOfA &a) {
    if (instruction.sources[2].isFloat())
        multiplyAs<double>(thread, instruction, mask, a);
    else
        multiplyAs<std::int64_t>(thread, instruction, mask, a);
}

/// On Xe-HPG, a chained dpas reads its sources before the result of the one before it arrives. The compiler
/// relies on that: to empty a buffer of operands, it puts a dummy with the same destination in front.
bool isOverwrittenUnseen(const Thread &thread, const Instruction &instruction) {
    if (!instruction.matrix.isChained || thread.shared->launch.pipeline.generation != Generation::xeHpg)
        return false;
    const Instruction &next = thread.shared->code.at(thread.ip + instruction.bytes);
    return next.op == instruction.op && next.destination.offset == instruction.destination.offset &&
           next.matrix.rows == instruction.matrix.rows;
}

} // namespace

bool runMatrix(Thread &thread, const Instruction &instruction, std::uint32_t mask) {
    const Pipeline &pipeline = thread.shared->launch.pipeline;
    if (!pipeline.hasMatrixUnits)
        refuse("this GPU has no matrix units");
    if (pipeline.generation == Generation::xeHpg && !pipeline.systolicMode)
        refuse("PIPELINE_SELECT has not switched the matrix units on");
    if (isOverwrittenUnseen(thread, instruction))
        return true;
    const unsigned placeOfA = instruction.sources[2].offset, size = instruction.matrix.bytesOfA();
    BytesOfA a{};
    if (instruction.op == iga::Op::DPAS) {
        std::memcpy(a.data(), thread.at(placeOfA), size);
        multiply(thread, instruction, mask, a);
        return true;
    }

    Thread &partner = thread.group->partnerOf(thread);
    if (partner.status != Thread::Status::awaitingPartner || partner.ip != thread.ip)
        return false;
    const auto [first, second] = std::minmax({&thread, &partner});
    const unsigned split = std::min(size, instruction.matrix.bytesOfFirstThread());
    std::memcpy(a.data(), first->at(placeOfA), split);
    std::memcpy(a.data() + split, second->at(placeOfA), size - split);
    multiply(thread, instruction, mask, a);
    multiply(partner, instruction, partner.enabled(instruction), a);
    partner.ip += instruction.bytes;
    partner.status = Thread::Status::running;
    return true;
}

} // namespace nadir::emulator::eu
