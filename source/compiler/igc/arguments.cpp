#include "compiler/igc/mending.h"
#include "compiler/spirv_words.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace nadir::compiler {
namespace spirv {
namespace {

/// Each type that holds a vector of three gets a twin of the same layout, with a vector of four instead. A
/// kernel's parameter gets that type and a new id, and its old id goes to a cast of it.
class ArgumentWidener {
public:
    explicit ArgumentWidener(std::span<uint32_t> words)
        : result_(words.begin(), words.begin() + headerWords) {
        forEachInstruction(words, [&](const Instruction &instruction) { survey(instruction); });
        for (const auto &[kernel, type] : kernelTypes_)
            if (!called_.contains(kernel))
                widenKernel(kernel, type);
        forEachInstruction(words, [&](const Instruction &instruction) { copy(instruction); });
    }

    std::vector<uint32_t> result() && { return std::move(result_); }

private:
    using Words = std::span<const uint32_t>;

    void survey(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpEntryPoint:
            kernels_.insert(instruction.operand(2));
            break;
        case spv::OpTypeVector:
            if (instruction.operand(3) == 4)
                vectorsOfFour_[instruction.operand(2)] = instruction.operand(1);
            else if (instruction.operand(3) == 3)
                note(instruction, true);
            break;
        case spv::OpTypeArray:
            note(instruction, holdsThree(instruction.operand(2)));
            break;
        case spv::OpTypeStruct:
            note(instruction, instruction.length() > 2 && anyHoldsThree(instruction.words().subspan(2)));
            break;
        case spv::OpTypePointer:
            // That is how a structure is passed by value.
            if (instruction.operand(2) == spv::StorageClassFunction && holdsThree(instruction.operand(3)))
                byValue_.emplace(instruction.operand(1), instruction.operand(3));
            break;
        case spv::OpTypeFunction:
            signatures_[instruction.operand(1)] =
                instruction.words().last(std::max<size_t>(instruction.length(), 2) - 2);
            break;
        case spv::OpFunction:
            function_ = instruction.operand(2);
            if (kernels_.contains(function_))
                kernelTypes_[function_] = instruction.operand(4);
            break;
        case spv::OpFunctionParameter:
            if (byValue_.contains(instruction.operand(1)))
                parameters_[function_].push_back(instruction.operand(2));
            break;
        case spv::OpFunctionCall:
            called_.insert(instruction.operand(3));
            break;
        default:
            break;
        }
    }

    void note(const Instruction &type, bool hasThree) {
        if (hasThree && holders_.insert(type.operand(1)).second)
            holdersInOrder_.push_back(type);
    }

    bool holdsThree(uint32_t type) const { return holders_.contains(type); }
    bool anyHoldsThree(Words types) const {
        return std::ranges::any_of(types, [&](uint32_t type) { return holdsThree(type); });
    }
    uint32_t twinOf(uint32_t type) const { return twins_.contains(type) ? twins_.at(type) : type; }

    /// Members are declared before the types that hold them.
    void declareTwins() {
        for (const Instruction &type : holdersInOrder_) {
            const bool isVector = type.opcode() == spv::OpTypeVector;
            if (isVector && vectorsOfFour_.contains(type.operand(2))) {
                twins_[type.operand(1)] = vectorsOfFour_[type.operand(2)];
                continue;
            }
            std::vector<uint32_t> operands(type.words().begin() + 2, type.words().end());
            if (isVector)
                operands[1] = 4;
            else
                std::ranges::transform(operands, operands.begin(), [&](uint32_t id) { return twinOf(id); });
            declareTwin(type.operand(1), static_cast<spv::Op>(type.opcode()), operands);
        }
        for (const auto &[pointer, pointee] : byValue_)
            declareTwin(pointer, spv::OpTypePointer,
                        std::array<uint32_t, 2>{spv::StorageClassFunction, twinOf(pointee)});
    }

    void declareTwin(uint32_t type, spv::Op opcode, Words operands) {
        emit(declarations_, opcode, {twins_[type] = newId(result_)}, operands);
    }

    void widenKernel(uint32_t kernel, uint32_t type) {
        if (!parameters_.contains(kernel) || !signatures_.contains(type))
            return;
        if (twins_.empty())
            declareTwins();
        if (!twins_.contains(type)) {
            std::vector<uint32_t> operands;
            for (const uint32_t each : signatures_[type])
                operands.push_back(byValue_.contains(each) ? twinOf(each) : each);
            declareTwin(type, spv::OpTypeFunction, operands);
        }
        widened_.insert(kernel);
        for (const uint32_t parameter : parameters_[kernel])
            newIds_[parameter] = newId(result_);
    }

    void copy(const Instruction &instruction) {
        const uint32_t opcode = instruction.opcode();
        if (opcode == spv::OpFunction)
            append(std::exchange(declarations_, {}));
        // A block's variables come first.
        if (isInBlock_ && opcode != spv::OpVariable)
            append(std::exchange(casts_, {}));
        const size_t start = result_.size();
        append(instruction.words());
        if (opcode == spv::OpDecorate && newIds_.contains(instruction.operand(1))) {
            result_[start + 1] = newIds_[instruction.operand(1)];
        } else if (opcode == spv::OpDecorate && instruction.operand(2) == spv::DecorationCPacked &&
                   twins_.contains(instruction.operand(1))) {
            emit(result_, spv::OpDecorate, {twinOf(instruction.operand(1)), spv::DecorationCPacked});
        } else if (opcode == spv::OpFunction && widened_.contains(instruction.operand(2))) {
            result_[start + 4] = twinOf(instruction.operand(4));
        } else if (opcode == spv::OpFunctionParameter && newIds_.contains(instruction.operand(2))) {
            result_[start + 1] = twinOf(instruction.operand(1));
            result_[start + 2] = newIds_[instruction.operand(2)];
            emit(casts_, spv::OpBitcast,
                 {instruction.operand(1), instruction.operand(2), result_[start + 2]});
        }
        isInBlock_ = opcode == spv::OpLabel || (isInBlock_ && opcode != spv::OpFunctionEnd);
    }

    void append(Words words) { result_.insert(result_.end(), words.begin(), words.end()); }

    std::vector<uint32_t> result_, declarations_, casts_;
    uint32_t function_ = 0;
    bool isInBlock_ = false;
    std::unordered_set<uint32_t> kernels_, called_, widened_, holders_;
    std::vector<Instruction> holdersInOrder_;
    /// These two are in order, so that the result is always the same.
    std::map<uint32_t, uint32_t> kernelTypes_, byValue_;
    std::unordered_map<uint32_t, uint32_t> vectorsOfFour_, twins_, newIds_;
    std::unordered_map<uint32_t, Words> signatures_;
    /// Those of each function whose types hold a vector of three.
    std::unordered_map<uint32_t, std::vector<uint32_t>> parameters_;
};

} // namespace
} // namespace spirv

std::string withArgumentsWidened(std::string_view module) {
    std::vector<uint32_t> words = spirv::readWords(module);
    return spirv::bytesOf(spirv::ArgumentWidener(words).result());
}

} // namespace nadir::compiler
