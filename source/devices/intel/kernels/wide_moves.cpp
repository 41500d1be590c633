#include "devices/intel/kernels/wide_moves.h"

#include "devices/intel/commands/packer.h"

#include <cstring>
#include <utility>

namespace nadir::intel::kernels {
namespace {

/// The four words of an instruction of Xe-LP that is not compacted.
class Instruction {
public:
    static constexpr size_t bytes = 16, compactedBytes = 8;
    static constexpr Bits opcode{0, 6, 0}, lanesLog2{0, 18, 16}, predicate{0, 27, 24}, compacted{0, 29, 29},
        noMask{0, 31, 31}, targetType{1, 7, 4}, sourceType{1, 11, 8}, sourceModifier{1, 13, 12},
        sourceIsImmediate{1, 14, 14}, targetStride{1, 17, 16}, sourceHorizontalStride{2, 1, 0},
        sourceIsIndirect{2, 16, 16}, sourceWidth{2, 19, 17}, sourceVerticalStride{2, 23, 20},
        condition{2, 31, 28};

    explicit Instruction(std::string_view code) { std::memcpy(words_.data(), code.data(), bytes); }

    uint32_t operator[](Bits bits) const { return (words_[bits.word] & maskOf(bits)) >> bits.low; }
    void set(Bits bits, uint32_t value) {
        words_[bits.word] = (words_[bits.word] & ~maskOf(bits)) | value << bits.low;
    }
    const std::array<uint32_t, 4> &words() const { return words_; }

private:
    static uint32_t maskOf(Bits bits) { return UINT32_MAX >> (31 - bits.high) & UINT32_MAX << bits.low; }

    std::array<uint32_t, 4> words_{};
};

constexpr uint32_t movOpcode = 0x61, unsigned32 = 2, unsigned64 = 3;

bool isWideMove(const Instruction &move) {
    return move[Instruction::compacted] == 0 && move[Instruction::opcode] == movOpcode &&
           move[Instruction::targetType] == unsigned64 && move[Instruction::sourceType] == unsigned64;
}

/// A second lane would have its own bit of the execution mask and of a flag.
bool copiesOneValueAlways(const Instruction &move) {
    using I = Instruction;
    return move[I::noMask] != 0 &&
           std::ranges::all_of(std::array{I::lanesLog2, I::predicate, I::sourceModifier, I::sourceIsImmediate,
                                          I::sourceIsIndirect, I::condition},
                               [&](Bits bits) { return move[bits] == 0; });
}

void copyTwoWords(Instruction &move) {
    move.set(Instruction::lanesLog2, 1);
    move.set(Instruction::targetType, unsigned32);
    move.set(Instruction::sourceType, unsigned32);
    move.set(Instruction::targetStride, 1);
    // The region <1;1,0>.
    move.set(Instruction::sourceVerticalStride, 1);
    move.set(Instruction::sourceWidth, 0);
    move.set(Instruction::sourceHorizontalStride, 0);
}

} // namespace

void splitWideMoves(const Zebin::Section &code, std::vector<Zebin::Patch> &patches) {
    for (size_t at = 0; at + Instruction::bytes <= code.bytes.size();) {
        Instruction instruction(code.bytes.substr(at));
        if (isWideMove(instruction)) {
            if (!copiesOneValueAlways(instruction))
                fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
                     "the code moves 64-bit values at offset {}, and this GPU has no instruction for that",
                     at);
            copyTwoWords(instruction);
            uint64_t offset = code.place.offset + at;
            for (const uint32_t word : instruction.words())
                patches.push_back({.at = {true, std::exchange(offset, offset + sizeof word)},
                                   .part = Zebin::Patch::Part::Low,
                                   .addend = word});
        }
        at += instruction[Instruction::compacted] != 0 ? Instruction::compactedBytes : Instruction::bytes;
    }
}

} // namespace nadir::intel::kernels
