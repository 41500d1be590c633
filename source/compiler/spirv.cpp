#include "compiler/spirv.h"

#include "compiler/spirv_words.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace nadir::compiler {
namespace spirv {
namespace {

/// Well above what compilers emit. LLVM takes minutes over a type that one flipped bit has made huge.
constexpr uint32_t maxIntegerBits = 256;
constexpr uint32_t maxVectorElements = 64;
/// A vector of explicit SIMD can fill all of a thread's registers with bytes.
constexpr uint32_t maxExplicitSimdElements = 16384;

/// Sees that nothing is missing, wherever the module may have been cut, and that types are within the limits.
class StructureCheck {
public:
    void visit(const Instruction &instruction) {
        ++instructions_;
        bool hasResult = false;
        bool hasType = false;
        spv::HasResultAndType(static_cast<spv::Op>(instruction.opcode()), &hasResult, &hasType);
        // Older versions of the grammar give it a type, which no producer writes.
        hasType &= instruction.opcode() != spv::OpAsmTargetINTEL;
        if (hasResult)
            highestId_ = std::max(highestId_, instruction.operand(hasType ? 2 : 1));
        switch (instruction.opcode()) {
        case spv::OpMemoryModel:
            if (instruction.operand(1) != spv::AddressingModelPhysical64 ||
                instruction.operand(2) != spv::MemoryModelOpenCL)
                reject(
                    "Level Zero needs Physical64 addressing and the OpenCL memory model (the spir64 target)");
            hasMemoryModel_ = true;
            break;
        case spv::OpEntryPoint:
            needed_.push_back(instruction.operand(2));
            break;
        case spv::OpFunctionCall:
            needed_.push_back(instruction.operand(3));
            break;
        case spv::OpFunction:
            if (std::exchange(inFunction_, true))
                reject("a function starts at word {}, inside another", instruction.position());
            functions_.insert(instruction.operand(2));
            break;
        case spv::OpFunctionEnd:
            if (!std::exchange(inFunction_, false))
                reject("a function ends at word {}, where none has started", instruction.position());
            break;
        case spv::OpTypeInt:
            if (instruction.operand(2) > maxIntegerBits)
                reject("an integer type has {} bits; the limit is {}", instruction.operand(2),
                       maxIntegerBits);
            break;
        case spv::OpTypeVector:
            if (instruction.operand(3) > maxElements_)
                reject("a vector type has {} elements; the limit is {}", instruction.operand(3),
                       maxElements_);
            break;
        case spv::OpCapability:
            if (instruction.operand(1) == spv::CapabilityVectorComputeINTEL)
                maxElements_ = maxExplicitSimdElements;
            break;
        case spv::OpVariable:
            hasVariable_ = true;
            break;
        default:
            break;
        }
    }

    void finish(uint32_t idBound) const {
        if (highestId_ != 0 && highestId_ >= idBound)
            reject("it defines %{}, but its id bound is {}", highestId_, idBound);
        if (inFunction_)
            reject("it ends inside a function: it may be cut short");
        if (!hasMemoryModel_)
            reject("it has no OpMemoryModel: it may be cut short");
        for (const uint32_t id : needed_)
            if (!functions_.contains(id))
                reject("function %{} is used but not defined: it may be cut short", id);
        // A module may be empty, but then it has no use for more ids than it has instructions.
        if (functions_.empty() && !hasVariable_ && idBound > instructions_ + 1)
            reject("it defines nothing: it may be cut short");
    }

private:
    std::unordered_set<uint32_t> functions_;
    std::vector<uint32_t> needed_;
    size_t instructions_ = 0;
    uint32_t highestId_ = 0;
    uint32_t maxElements_ = maxVectorElements;
    bool hasMemoryModel_ = false;
    bool hasVariable_ = false;
    bool inFunction_ = false;
};

/// Decorations come before types, and types before constants, so one pass is enough.
class Specializer {
public:
    explicit Specializer(std::span<const backend::SpecializationConstant> constants) {
        for (const auto &constant : constants)
            valueBySpecId_[constant.id] = constant.value;
    }

    void visit(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpDecorate:
            if (instruction.operand(2) == spv::DecorationSpecId)
                valueByResult_[instruction.operand(1)] = valueBySpecId_[instruction.operand(3)];
            break;
        case spv::OpTypeInt:
        case spv::OpTypeFloat:
            bitsByType_[instruction.operand(1)] = instruction.operand(2);
            break;
        case spv::OpSpecConstantTrue:
        case spv::OpSpecConstantFalse:
            if (const void *value = valueByResult_[instruction.operand(2)])
                instruction.setOpcode(*static_cast<const uint8_t *>(value) != 0 ? spv::OpSpecConstantTrue
                                                                                : spv::OpSpecConstantFalse);
            break;
        case spv::OpSpecConstant:
            if (const void *value = valueByResult_[instruction.operand(2)]) {
                const uint32_t bits = bitsByType_[instruction.operand(1)];
                if (bits == 0 || bits > 64)
                    reject("the constant at word {} is not a number of up to 64 bits",
                           instruction.position());
                instruction.operand(bits > 32 ? 4 : 3) = 0;
                std::memcpy(&instruction.operand(3), value, (bits + 7) / 8);
            }
            break;
        default:
            break;
        }
    }

private:
    std::unordered_map<uint32_t, const void *> valueBySpecId_;
    std::unordered_map<uint32_t, const void *> valueByResult_;
    std::unordered_map<uint32_t, uint32_t> bitsByType_;
};

/// Copies a module, and makes two kinds of invalid instruction say what their producers meant.
class Mender {
public:
    explicit Mender(std::span<uint32_t> words) : result_(words.begin(), words.begin() + headerWords) {
        result_.reserve(words.size());
        forEachInstruction(words, [&](const Instruction &instruction) { survey(instruction); });
        forEachInstruction(words, [&](const Instruction &instruction) { copy(instruction); });
    }

    std::vector<uint32_t> result() && { return std::move(result_); }

private:
    static bool isPrintf(std::string_view name) {
        return name == "printf" || name == "__spirv_ocl_printf" || name.starts_with("_Z6printfPU3AS") ||
               name.starts_with("_Z18__spirv_ocl_printf");
    }

    void survey(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpExtInstImport:
            if (instruction.literal(2) == libraryName)
                library_ = instruction.operand(1);
            break;
        case spv::OpDecorate:
            if (instruction.operand(2) == spv::DecorationLinkageAttributes &&
                instruction.words().back() == spv::LinkageTypeImport && isPrintf(instruction.literal(3)))
                printfs_.insert(instruction.operand(1));
            break;
        case spv::OpTypePointer:
            pointees_[instruction.operand(1)] = instruction.operand(3);
            break;
        case spv::OpVariable:
        case spv::OpSpecConstantOp:
            types_[instruction.operand(2)] = instruction.operand(1);
            break;
        default:
            break;
        }
    }

    void copy(const Instruction &instruction) {
        if (instruction.opcode() == spv::OpMemoryModel && library_ == 0 && !printfs_.empty()) {
            std::array<uint32_t, 3> name{};
            std::memcpy(name.data(), libraryName.data(), libraryName.size());
            library_ = newId(result_);
            emit(result_, spv::OpExtInstImport, {library_}, name);
        }
        if (instruction.opcode() == spv::OpFunctionCall && printfs_.contains(instruction.operand(3)) &&
            instruction.length() < spv::OpCodeMask) {
            // SPIR-V has no variadic functions, so such a call has more arguments than the import declares.
            emit(result_, spv::OpExtInst,
                 {instruction.operand(1), instruction.operand(2), library_, OpenCLLIB::Printf},
                 instruction.words().subspan(4));
        } else if (stepsByAnotherType(instruction)) {
            const uint32_t cast = newId(result_);
            emit(result_, spv::OpSpecConstantOp,
                 {instruction.operand(1), cast, spv::OpBitcast, instruction.operand(4)});
            emit(result_, spv::OpSpecConstantOp,
                 {instruction.operand(1), instruction.operand(2), instruction.operand(3), cast,
                  instruction.operand(5)});
        } else {
            result_.insert(result_.end(), instruction.words().begin(), instruction.words().end());
        }
    }

    /// In an initializer, the Khronos translator writes `(char *)array + 12` without the cast. Only the type
    /// of the result still says that the step is a byte, and not the whole array.
    bool stepsByAnotherType(const Instruction &instruction) const {
        if (instruction.opcode() != spv::OpSpecConstantOp || instruction.length() != 6 ||
            (instruction.operand(3) != spv::OpPtrAccessChain &&
             instruction.operand(3) != spv::OpInBoundsPtrAccessChain))
            return false;
        const auto base = types_.find(instruction.operand(4));
        const auto from = base != types_.end() ? pointees_.find(base->second) : pointees_.end();
        const auto to = pointees_.find(instruction.operand(1));
        return from != pointees_.end() && to != pointees_.end() && from->second != to->second;
    }

    std::vector<uint32_t> result_;
    uint32_t library_ = 0;
    std::unordered_set<uint32_t> printfs_;
    /// Of pointer types.
    std::unordered_map<uint32_t, uint32_t> pointees_;
    /// Of variables and constant expressions.
    std::unordered_map<uint32_t, uint32_t> types_;
};

/// Copies a module, and gives a selector of 32 or 64 bits to each switch on an unusual type. The Khronos
/// translator, which Intel's compiler also contains, miscounts the words of such a switch's cases.
class SwitchMender {
public:
    explicit SwitchMender(std::span<uint32_t> words) : result_(words.begin(), words.begin() + headerWords) {
        result_.reserve(words.size());
        forEachInstruction(words, [&](const Instruction &instruction) { survey(instruction); });
        forEachInstruction(words, [&](const Instruction &instruction) { copy(instruction); });
        result_.insert(at(firstFunction_.value_or(result_.size())), declarations_.begin(),
                       declarations_.end());
        result_.insert(at(headerWords), capabilities_.begin(), capabilities_.end());
    }

    std::vector<uint32_t> result() && { return std::move(result_); }

private:
    struct Scalar {
        uint32_t id;
        uint32_t bits;
        bool isBoolean;

        size_t literalWords() const { return (bits + 31) / 32; }
    };

    std::vector<uint32_t>::iterator at(size_t position) {
        return result_.begin() + static_cast<ptrdiff_t>(position);
    }

    void survey(const Instruction &instruction) {
        bool hasResult = false;
        bool hasType = false;
        spv::HasResultAndType(static_cast<spv::Op>(instruction.opcode()), &hasResult, &hasType);
        if (instruction.opcode() == spv::OpTypeBool) {
            booleanType_ = instruction.operand(1);
            scalars_.emplace(booleanType_, Scalar{booleanType_, 1, true});
        } else if (instruction.opcode() == spv::OpTypeInt) {
            const Scalar type{instruction.operand(1), instruction.operand(2), false};
            if (scalars_.emplace(type.id, type).second)
                integerTypes_.emplace(type.bits, type.id);
        } else if (instruction.opcode() == spv::OpLabel) {
            labels_.insert(instruction.operand(1));
        } else if (hasResult && hasType) {
            const auto type = scalars_.find(instruction.operand(1));
            if (type != scalars_.end() && isUnusual(type->second.bits))
                unusualValues_.emplace(instruction.operand(2), type->second);
        }
    }

    static bool isUnusual(uint32_t bits) {
        return bits != 0 && bits != 8 && bits != 16 && bits != 32 && bits != 64;
    }

    void copy(const Instruction &instruction) {
        const uint32_t opcode = instruction.opcode();
        if (opcode == spv::OpFunction && !firstFunction_)
            firstFunction_ = result_.size();
        if (opcode == spv::OpSwitch && unusualValues_.contains(instruction.operand(1)))
            mend(instruction, unusualValues_.at(instruction.operand(1)));
        else
            result_.insert(result_.end(), instruction.words().begin(), instruction.words().end());
        if (opcode != spv::OpSelectionMerge && opcode != spv::OpLoopMerge)
            beforeMerge_ = result_.size();
    }

    bool hasCasesOf(std::span<const uint32_t> cases, size_t literalWords) const {
        for (size_t i = literalWords; i < cases.size(); i += literalWords + 1)
            if (!labels_.contains(cases[i]))
                return false;
        return cases.size() % (literalWords + 1) == 0;
    }

    /// A case that has lost its upper bits could have been any of many, so a guess could take a wrong branch.
    void checkCases(size_t position, std::span<const uint32_t> cases, const Scalar &type) const {
        constexpr uint32_t khronosTranslator = 6;
        const bool areWhole = hasCasesOf(cases, type.literalWords());
        // Short cases can look like fewer whole ones. Then the producer decides.
        if (type.bits > 32 && !cases.empty() && hasCasesOf(cases, 1) &&
            (!areWhole || result_[2] >> 16 == khronosTranslator))
            reject(
                "the OpSwitch at word {} has a selector of {} bits, but only 32 bits of each case. The "
                "Khronos translator drops the rest unless a selector has 64 bits: give it code that is not "
                "optimized, or use `nadir compile`",
                position, type.bits);
        if (!areWhole)
            reject("the cases of the OpSwitch at word {} are not pairs of a {}-bit number and a label",
                   position, type.bits);
    }

    void mend(const Instruction &instruction, const Scalar &type) {
        const uint32_t otherwise = instruction.operand(2);
        std::vector<uint32_t> cases(instruction.words().begin() + 3, instruction.words().end());
        checkCases(instruction.position(), cases, type);
        // The cases of a signed type are sign-extended.
        if (type.bits % 32 != 0)
            for (size_t i = type.literalWords() - 1; i < cases.size(); i += type.literalWords() + 1)
                cases[i] &= (1U << type.bits % 32) - 1;
        std::vector<uint32_t> code;
        const uint32_t selector = type.bits > 64 ? numberCases(code, instruction.operand(1), type, cases)
                                                 : widen(code, instruction.operand(1), type);
        // Nothing may come between a merge instruction and its branch.
        result_.insert(at(beforeMerge_), code.begin(), code.end());
        emit(result_, spv::OpSwitch, {selector, otherwise}, cases);
    }

    uint32_t widen(std::vector<uint32_t> &code, uint32_t selector, const Scalar &type) {
        const uint32_t wideType = integerType(type.bits > 32 ? 64 : 32);
        const uint32_t wide = newId(result_);
        if (type.isBoolean)
            emit(code, spv::OpSelect, {wideType, wide, selector, constant(1), constant(0)});
        else
            emit(code, spv::OpUConvert, {wideType, wide, selector});
        return wide;
    }

    /// Replaces the cases by their numbers, from 1. The new selector is the number of the one that matches.
    uint32_t numberCases(std::vector<uint32_t> &code, uint32_t selector, const Scalar &type,
                         std::vector<uint32_t> &cases) {
        if (booleanType_ == 0) {
            booleanType_ = newId(result_);
            emit(declarations_, spv::OpTypeBool, {booleanType_});
        }
        std::vector<uint32_t> numbered;
        uint32_t chosen = constant(0);
        for (size_t i = 0; i < cases.size(); i += type.literalWords() + 1) {
            const auto number = static_cast<uint32_t>(numbered.size() / 2 + 1);
            const uint32_t value = constant(type.id, std::span(cases).subspan(i, type.literalWords()));
            const uint32_t matches = newId(result_);
            const uint32_t earlier = std::exchange(chosen, newId(result_));
            emit(code, spv::OpIEqual, {booleanType_, matches, selector, value});
            emit(code, spv::OpSelect, {integerType(32), chosen, matches, constant(number), earlier});
            numbered.insert(numbered.end(), {number, cases[i + type.literalWords()]});
        }
        cases = std::move(numbered);
        return chosen;
    }

    uint32_t integerType(uint32_t bits) {
        uint32_t &id = integerTypes_[bits];
        if (id == 0) {
            id = newId(result_);
            emit(declarations_, spv::OpTypeInt, {id, bits, 0});
            if (bits == 64)
                emit(capabilities_, spv::OpCapability, {spv::CapabilityInt64});
        }
        return id;
    }

    uint32_t constant(uint32_t type, std::span<const uint32_t> value) {
        const uint32_t id = newId(result_);
        emit(declarations_, spv::OpConstant, {type, id}, value);
        return id;
    }

    uint32_t constant(uint32_t value) { return constant(integerType(32), {&value, 1}); }

    std::vector<uint32_t> result_;
    std::vector<uint32_t> capabilities_;
    /// New types and constants, which go before the first function.
    std::vector<uint32_t> declarations_;
    std::optional<size_t> firstFunction_;
    /// The end of the result, less the merge instruction that it may end with.
    size_t beforeMerge_ = headerWords;
    uint32_t booleanType_ = 0;
    /// By their bits.
    std::unordered_map<uint32_t, uint32_t> integerTypes_;
    std::unordered_map<uint32_t, Scalar> scalars_;
    std::unordered_map<uint32_t, Scalar> unusualValues_;
    std::unordered_set<uint32_t> labels_;
};

/// Finds out whether every call can be inlined.
class CallSurvey {
public:
    void visit(const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpCapability:
            hasPointers_ |= instruction.operand(1) == spv::CapabilityFunctionPointersINTEL ||
                            instruction.operand(1) == spv::CapabilityIndirectReferencesINTEL;
            break;
        case spv::OpDecorate:
            if (instruction.operand(2) == spv::DecorationLinkageAttributes &&
                instruction.words().back() == spv::LinkageTypeImport &&
                instruction.literal(3).find("__spirv_") == std::string_view::npos)
                functions_[instruction.operand(1)].isImported = true;
            break;
        case spv::OpFunction:
            current_ = instruction.operand(2);
            break;
        case spv::OpFunctionCall:
            functions_[instruction.operand(3)].callers.push_back(current_);
            ++functions_[current_].openCalls;
            break;
        default:
            if (current_ != 0 && instruction.opcode() != spv::OpLine)
                ++functions_[current_].instructions;
        }
    }

    bool needsCalls() && {
        // Beyond this, inlining makes a build take minutes.
        constexpr uint64_t mostInstructions = 100'000;
        std::vector<const Function *> inlined;
        for (const auto &[id, function] : functions_)
            if (function.openCalls == 0)
                inlined.push_back(&function);
        for (size_t i = 0; i < inlined.size(); ++i) {
            for (const uint32_t id : inlined[i]->callers) {
                Function &caller = functions_.at(id);
                caller.instructions += inlined[i]->instructions;
                if (inlined[i]->isImported || caller.instructions > mostInstructions)
                    return true;
                if (--caller.openCalls == 0)
                    inlined.push_back(&caller);
            }
        }
        // What is left is recursive.
        return hasPointers_ || inlined.size() != functions_.size();
    }

private:
    struct Function {
        uint64_t instructions = 0;
        /// Its calls that have not been inlined yet.
        size_t openCalls = 0;
        /// One for each call.
        std::vector<uint32_t> callers;
        bool isImported = false;
    };

    std::unordered_map<uint32_t, Function> functions_;
    uint32_t current_ = 0;
    bool hasPointers_ = false;
};

} // namespace
} // namespace spirv

using namespace spirv;

std::string prepareSpirv(std::string_view module,
                         std::span<const backend::SpecializationConstant> constants) {
    std::vector<uint32_t> words = readWords(module);
    StructureCheck structure;
    Specializer specializer(constants);
    forEachInstruction(words, [&](const Instruction &instruction) {
        structure.visit(instruction);
        specializer.visit(instruction);
    });
    structure.finish(words[3]);
    words = Mender(words).result();
    return bytesOf(SwitchMender(words).result());
}

SpirvOutline outlineSpirv(std::string_view module) {
    std::vector<uint32_t> words = readWords(module);
    SpirvOutline outline;
    std::unordered_set<uint32_t> exported;
    std::unordered_set<uint32_t> called;
    std::vector<uint32_t> functions;
    bool hasVectorCompute = false;
    bool hasSubGroupsOf1 = false;
    CallSurvey calls;
    forEachInstruction(words, [&](const Instruction &instruction) {
        calls.visit(instruction);
        if (instruction.opcode() == spv::OpCapability) {
            hasVectorCompute |= instruction.operand(1) == spv::CapabilityVectorComputeINTEL;
        } else if (instruction.opcode() == spv::OpExecutionMode) {
            hasSubGroupsOf1 |=
                instruction.operand(2) == spv::ExecutionModeSubgroupSize && instruction.operand(3) == 1;
        } else if (instruction.opcode() == spv::OpTypeFloat) {
            outline.hasDouble |= instruction.operand(2) == 64;
        } else if (instruction.opcode() == spv::OpEntryPoint) {
            outline.hasKernel = true;
            called.insert(instruction.operand(2));
        } else if (instruction.opcode() == spv::OpFunctionCall) {
            called.insert(instruction.operand(3));
        } else if (instruction.opcode() == spv::OpFunction) {
            functions.push_back(instruction.operand(2));
        } else if (instruction.opcode() == spv::OpDecorate &&
                   instruction.operand(2) == spv::DecorationLinkageAttributes &&
                   instruction.operand(instruction.length() - 1) == spv::LinkageTypeExport) {
            exported.insert(instruction.operand(1));
            outline.exports.emplace_back(instruction.literal(3));
        }
    });
    outline.needsCalls = std::move(calls).needsCalls();
    outline.isExplicitSimd = hasVectorCompute && hasSubGroupsOf1;
    outline.uncalledExports = std::ranges::count_if(functions, [&](uint32_t function) {
        return exported.contains(function) && !called.contains(function);
    });
    return outline;
}

std::string withBuiltinsImported(std::string_view module) {
    std::vector<uint32_t> words = readWords(module);
    const auto decorates = [](const Instruction &instruction, spv::Decoration decoration) {
        return instruction.opcode() == spv::OpDecorate && instruction.operand(2) == decoration;
    };
    std::unordered_set<uint32_t> linked;
    forEachInstruction(words, [&](const Instruction &instruction) {
        if (decorates(instruction, spv::DecorationLinkageAttributes))
            linked.insert(instruction.operand(1));
    });
    std::vector<uint32_t> result(words.begin(), words.begin() + headerWords);
    forEachInstruction(words, [&](const Instruction &instruction) {
        result.insert(result.end(), instruction.words().begin(), instruction.words().end());
        // The translator replaces the name.
        if (decorates(instruction, spv::DecorationBuiltIn) && linked.insert(instruction.operand(1)).second)
            result.insert(result.end(), {5 << spv::WordCountShift | spv::OpDecorate, instruction.operand(1),
                                         spv::DecorationLinkageAttributes, '_', spv::LinkageTypeImport});
    });
    return bytesOf(result);
}

std::optional<std::string> withoutDebugInformation(std::string_view module) {
    // The headers may be older than this instruction.
    constexpr uint32_t opExtInstWithForwardRefs = 4433;
    std::vector<uint32_t> words = readWords(module);
    std::vector<uint32_t> kept(words.begin(), words.begin() + headerWords);
    std::unordered_set<uint32_t> debugSets;
    const auto isForDebugging = [&](const Instruction &instruction) {
        switch (instruction.opcode()) {
        case spv::OpExtInstImport:
            if (instruction.literal(2).find("DebugInfo") != std::string_view::npos ||
                instruction.literal(2) == "SPIRV.debug")
                debugSets.insert(instruction.operand(1));
            return debugSets.contains(instruction.operand(1));
        case spv::OpExtInst:
        case opExtInstWithForwardRefs:
            return debugSets.contains(instruction.operand(3));
        default:
            return instruction.opcode() == spv::OpLine || instruction.opcode() == spv::OpNoLine;
        }
    };
    forEachInstruction(words, [&](const Instruction &instruction) {
        if (!isForDebugging(instruction))
            kept.insert(kept.end(), instruction.words().begin(), instruction.words().end());
    });
    return kept.size() != words.size() ? std::optional(bytesOf(kept)) : std::nullopt;
}

} // namespace nadir::compiler
