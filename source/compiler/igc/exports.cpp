#include "compiler/igc/mending.h"
#include "compiler/spirv_words.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

namespace nadir::compiler {
namespace spirv {
namespace {

class ExportWrapper {
public:
    explicit ExportWrapper(std::span<uint32_t> words) : result_(words.begin(), words.begin() + headerWords) {
        forEachInstruction(words, [&](const Instruction &instruction) { survey(instruction); });
        for (const uint32_t function : exported_)
            if (called_.contains(function) && !keepsName_.contains(function))
                wrap(signatures_[function]);
        forEachInstruction(words, [&](const Instruction &instruction) { copy(instruction); });
        result_.insert(result_.end(), wrappers_.begin(), wrappers_.end());
    }

    std::vector<uint32_t> result() && { return std::move(result_); }

private:
    void survey(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpDecorate:
            if (instruction.operand(2) == spv::DecorationLinkageAttributes &&
                instruction.words().back() == spv::LinkageTypeExport)
                exported_.insert(instruction.operand(1));
            else if (instruction.operand(2) == spv::DecorationReferencedIndirectlyINTEL)
                keepsName_.insert(instruction.operand(1));
            break;
        case spv::OpEntryPoint:
            keepsName_.insert(instruction.operand(2));
            kernelNames_.insert(instruction.literal(3));
            break;
        case spv::OpConstantFunctionPointerINTEL:
            keepsName_.insert(instruction.operand(3));
            break;
        case spv::OpTypeVoid:
            void_ = instruction.operand(1);
            break;
        case spv::OpFunction:
            current_ = instruction.operand(2);
            [[fallthrough]];
        case spv::OpFunctionParameter:
            signatures_[current_].push_back(instruction);
            break;
        case spv::OpFunctionCall:
            called_.insert(instruction.operand(3));
            break;
        default:
            break;
        }
        // The translator gives a kernel's body a function of its own, exported under the kernel's name.
        if (instruction.opcode() == spv::OpDecorate &&
            instruction.operand(2) == spv::DecorationLinkageAttributes &&
            kernelNames_.contains(instruction.literal(3)))
            keepsName_.insert(instruction.operand(1));
    }

    /// `signature` is an OpFunction and its parameters.
    void wrap(std::span<const Instruction> signature) {
        if (signature.empty())
            return;
        std::vector<uint32_t> arguments;
        for (const Instruction &instruction : signature) {
            const uint32_t id = copies_[instruction.operand(2)] = newId(result_);
            emit(wrappers_, static_cast<spv::Op>(instruction.opcode()), {instruction.operand(1), id},
                 instruction.words().subspan(3));
            arguments.push_back(id);
        }
        const uint32_t type = signature[0].operand(1), value = newId(result_);
        emit(wrappers_, spv::OpLabel, {newId(result_)});
        emit(wrappers_, spv::OpFunctionCall, {type, value, signature[0].operand(2)},
             std::span(arguments).subspan(1));
        if (type == void_)
            emit(wrappers_, spv::OpReturn, {});
        else
            emit(wrappers_, spv::OpReturnValue, {value});
        emit(wrappers_, spv::OpFunctionEnd, {});
    }

    /// A wrapper takes over the name and the linkage, and has the same other decorations.
    void copy(const Instruction &instruction) {
        const auto opcode = static_cast<spv::Op>(instruction.opcode());
        if ((opcode == spv::OpName || opcode == spv::OpDecorate) &&
            copies_.contains(instruction.operand(1))) {
            emit(result_, opcode, {copies_[instruction.operand(1)]}, instruction.words().subspan(2));
            if (opcode == spv::OpName || instruction.operand(2) == spv::DecorationLinkageAttributes)
                return;
        }
        result_.insert(result_.end(), instruction.words().begin(), instruction.words().end());
    }

    std::vector<uint32_t> result_, wrappers_;
    uint32_t void_ = 0, current_ = 0;
    std::set<uint32_t> exported_;
    /// Kernels keep their names, and so do functions whose address is taken.
    std::unordered_set<uint32_t> called_, keepsName_;
    std::unordered_set<std::string_view> kernelNames_;
    std::unordered_map<uint32_t, std::vector<Instruction>> signatures_;
    /// The wrappers' ids for the functions and their parameters.
    std::unordered_map<uint32_t, uint32_t> copies_;
};

} // namespace
} // namespace spirv

std::string withExportsWrapped(std::string_view module) {
    std::vector<uint32_t> words = spirv::readWords(module);
    return spirv::bytesOf(spirv::ExportWrapper(words).result());
}

} // namespace nadir::compiler
