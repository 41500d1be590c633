#include "compiler/igc/mending.h"
#include "compiler/spirv_words.h"

#include <unordered_map>
#include <unordered_set>

namespace nadir::compiler {
namespace spirv {
namespace {

/// A parameter gets a new id, and its old one goes to a variable that starts as a copy.
class ParameterCopier {
public:
    explicit ParameterCopier(std::span<uint32_t> words)
        : result_(words.begin(), words.begin() + headerWords) {
        forEachInstruction(words, [&](const Instruction &instruction) { survey(instruction); });
        forEachInstruction(words, [&](const Instruction &instruction) { copy(instruction); });
    }

    std::vector<uint32_t> result() && { return std::move(result_); }

private:
    void survey(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpEntryPoint:
            kernels_.insert(instruction.operand(2));
            break;
        case spv::OpDecorate:
            if (instruction.operand(2) == spv::DecorationFuncParamAttr &&
                instruction.operand(3) == spv::FunctionParameterAttributeByVal)
                byValue_.insert(instruction.operand(1));
            break;
        case spv::OpTypePointer:
            if (instruction.operand(2) == spv::StorageClassFunction)
                privatePointers_.insert(instruction.operand(1));
            break;
        case spv::OpFunction:
            isKernel_ = kernels_.contains(instruction.operand(2));
            break;
        case spv::OpFunctionParameter:
            if (!isKernel_ && byValue_.contains(instruction.operand(2)) &&
                privatePointers_.contains(instruction.operand(1)))
                newIds_[instruction.operand(2)] = newId(result_);
            break;
        default:
            break;
        }
    }

    void copy(const Instruction &instruction) {
        const uint32_t opcode = instruction.opcode();
        const size_t start = result_.size();
        result_.insert(result_.end(), instruction.words().begin(), instruction.words().end());
        if (opcode == spv::OpDecorate && newIds_.contains(instruction.operand(1))) {
            result_[start + 1] = newIds_[instruction.operand(1)];
        } else if (opcode == spv::OpFunctionParameter && newIds_.contains(instruction.operand(2))) {
            const uint32_t type = instruction.operand(1), variable = instruction.operand(2);
            result_[start + 2] = newIds_[variable];
            emit(prologue_, spv::OpVariable, {type, variable, spv::StorageClassFunction});
            // A load and a store would leave out the padding, where a union may have other members.
            emit(prologue_, spv::OpCopyMemory, {variable, newIds_[variable]});
        } else if (opcode == spv::OpLabel || opcode == spv::OpFunctionEnd) {
            // An import has no block.
            if (opcode == spv::OpLabel)
                result_.insert(result_.end(), prologue_.begin(), prologue_.end());
            prologue_.clear();
        }
    }

    std::vector<uint32_t> result_, prologue_;
    bool isKernel_ = false;
    std::unordered_set<uint32_t> kernels_, byValue_, privatePointers_;
    std::unordered_map<uint32_t, uint32_t> newIds_;
};

} // namespace
} // namespace spirv

std::string withParametersCopied(std::string_view module) {
    std::vector<uint32_t> words = spirv::readWords(module);
    return spirv::bytesOf(spirv::ParameterCopier(words).result());
}

} // namespace nadir::compiler
