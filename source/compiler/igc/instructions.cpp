#include "compiler/igc/mending.h"

#include "compiler/spirv_words.h"

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace nadir::compiler {
namespace spirv {
namespace {

class InstructionMender {
public:
    InstructionMender(std::span<uint32_t> words, bool emulatesDouble)
        : result_(words.begin(), words.begin() + headerWords), emulatesDouble_(emulatesDouble) {
        result_.reserve(words.size());
        forEachInstruction(words, [&](const Instruction &instruction) { survey(instruction); });
        forEachInstruction(words, [&](const Instruction &instruction) { copy(instruction); });
        insert(firstFunction_, declarations_);
        insert(firstType_, decorations_);
    }

    std::vector<uint32_t> result() && { return std::move(result_); }

private:
    /// A number or a Boolean, or a vector of them.
    struct Type {
        uint32_t scalar = 0, bits = 0, elements = 1;
        bool isFloat = false;
    };

    void insert(size_t position, std::span<const uint32_t> words) {
        result_.insert(result_.begin() + static_cast<ptrdiff_t>(position), words.begin(), words.end());
    }

    Type typeOf(uint32_t id) const {
        const auto found = types_.find(id);
        return found != types_.end() ? found->second : Type{};
    }

    bool isDouble(uint32_t type) const { return typeOf(type).isFloat && typeOf(type).bits == 64; }

    void noteType(uint32_t id, const Type &type) {
        types_[id] = type;
        if (!type.isFloat)
            integerTypes_.emplace(std::pair(type.bits, type.elements), id);
    }

    void survey(const Instruction &instruction) {
        bool hasResult = false;
        bool hasType = false;
        spv::HasResultAndType(static_cast<spv::Op>(instruction.opcode()), &hasResult, &hasType);
        // Older versions of the grammar give OpAsmTargetINTEL a type, which no producer writes.
        if (hasResult && hasType && instruction.opcode() != spv::OpAsmTargetINTEL)
            valueTypes_[instruction.operand(2)] = instruction.operand(1);
        switch (instruction.opcode()) {
        case spv::OpExtInstImport:
            if (instruction.literal(2) == libraryName)
                library_ = instruction.operand(1);
            break;
        case spv::OpDecorate:
            if (instruction.operand(2) == spv::DecorationSaturatedConversion)
                saturated_.insert(instruction.operand(1));
            else if (instruction.operand(2) == spv::DecorationFPRoundingMode)
                rounded_.insert(instruction.operand(1));
            break;
        case spv::OpTypeBool:
            noteType(instruction.operand(1), {instruction.operand(1), 1});
            break;
        case spv::OpTypeInt:
        case spv::OpTypeFloat:
            noteType(instruction.operand(1), {instruction.operand(1), instruction.operand(2), 1,
                                              instruction.opcode() == spv::OpTypeFloat});
            break;
        case spv::OpTypeVector: {
            Type vector = typeOf(instruction.operand(2));
            vector.elements = instruction.operand(3);
            noteType(instruction.operand(1), vector);
            break;
        }
        case spv::OpTypePointer:
            pointees_[instruction.operand(1)] = instruction.operand(3);
            break;
        case spv::OpUndef:
            undefined_.insert(instruction.operand(2));
            break;
        default:
            break;
        }
    }

    void copy(const Instruction &instruction) {
        const uint32_t opcode = instruction.opcode();
        if (firstType_ == 0 && opcode >= spv::OpTypeVoid && opcode <= spv::OpTypeForwardPointer)
            firstType_ = result_.size();
        if (firstFunction_ == 0 && opcode == spv::OpFunction)
            firstFunction_ = result_.size();
        if (opcode == spv::OpExtInst && instruction.operand(3) == library_ && replaceBuiltin(instruction))
            return;
        if (emulatesDouble_ && opcode == spv::OpVectorExtractDynamic && isDouble(instruction.operand(1))) {
            chooseElement(instruction);
            return;
        }
        const size_t start = result_.size();
        result_.insert(result_.end(), instruction.words().begin(), instruction.words().end());
        if (opcode == spv::OpFunctionCall || opcode == spv::OpFunctionPointerCallINTEL)
            defineArguments(start + 4);
        else if (opcode == spv::OpConvertFToU)
            saturate(instruction);
        else if (opcode == spv::OpFConvert && emulatesDouble_)
            nameRounding(instruction);
    }

    /// A call with a stack leaves no room for an undefined argument, so the callee misses those after it.
    /// Optimizers make such arguments of those that the callee does not use.
    void defineArguments(size_t first) {
        for (size_t i = first; i < result_.size(); ++i)
            if (undefined_.contains(result_[i]))
                result_[i] = constant(valueTypes_[result_[i]], 0);
    }

    /// Unless it saturates, the conversion of a half or a double may be merged with a move of a signed type,
    /// and then stops at that type's largest value. Saturation changes only results that are undefined.
    void saturate(const Instruction &conversion) {
        const uint32_t bits = typeOf(conversion.operand(1)).bits;
        if (typeOf(valueTypes_[conversion.operand(3)]).bits != 32 &&
            (bits == 8 || bits == 16 || bits == 32) && saturated_.insert(conversion.operand(2)).second)
            emit(decorations_, spv::OpDecorate, {conversion.operand(2), spv::DecorationSaturatedConversion});
    }

    /// Unless it names its rounding, the conversion of a double to a half gets an addition that is not
    /// emulated.
    void nameRounding(const Instruction &conversion) {
        if (typeOf(valueTypes_[conversion.operand(3)]).bits == 64 &&
            typeOf(conversion.operand(1)).bits == 16 && rounded_.insert(conversion.operand(2)).second)
            emit(decorations_, spv::OpDecorate,
                 {conversion.operand(2), spv::DecorationFPRoundingMode, spv::FPRoundingModeRTE});
    }

    /// On Xe-LP an index into a vector of doubles needs a move of 64 bits, which the GPU lacks.
    void chooseElement(const Instruction &extraction) {
        type_ = extraction.operand(1);
        const uint32_t vector = extraction.operand(3), index = extraction.operand(4);
        uint32_t chosen = compute(spv::OpCompositeExtract, {vector, 0});
        for (uint32_t i = 1; i < typeOf(valueTypes_[vector]).elements; ++i) {
            const uint32_t isThis = test(spv::OpIEqual, index, constant(valueTypes_[index], i));
            chosen = compute(spv::OpSelect, {isThis, compute(spv::OpCompositeExtract, {vector, i}), chosen});
        }
        emit(result_, spv::OpCopyObject, {type_, extraction.operand(2), chosen});
    }

    /// Where doubles are emulated, printf narrows them to floats. So it gets their bits as integers, and the
    /// driver reads those as doubles where the format says so.
    uint32_t printingBits(const Instruction &call) {
        std::vector<uint32_t> operands(call.words().begin() + 3, call.words().end());
        for (size_t i = 2; i < operands.size(); ++i) {
            if (const uint32_t type = valueTypes_[operands[i]]; isDouble(type)) {
                const uint32_t value = std::exchange(operands[i], newId(result_));
                emit(result_, spv::OpBitcast, {integerType(64, typeOf(type).elements), operands[i], value});
            }
        }
        const uint32_t id = newId(result_);
        emit(result_, spv::OpExtInst, {type_, id}, operands);
        return id;
    }

    /// Returns whether it has written other code in the call's place.
    bool replaceBuiltin(const Instruction &call) {
        type_ = call.operand(1);
        const bool isWide = typeOf(type_).bits == 64;
        const auto argument = [&](size_t index) { return call.operand(5 + index); };
        uint32_t value = 0;
        switch (call.operand(4)) {
        case OpenCLLIB::SMad_sat:
            value = isWide ? saturatedMultiplyAdd(argument(0), argument(1), argument(2)) : 0;
            break;
        case OpenCLLIB::SSub_sat:
            value = isWide ? saturatedDifference(argument(0), argument(1)) : 0;
            break;
        case OpenCLLIB::URhadd:
            value = isWide ? roundedHalfSum(argument(0), argument(1)) : 0;
            break;
        case OpenCLLIB::Ceil:
        case OpenCLLIB::Floor:
        case OpenCLLIB::Expm1:
            // These keep the sign of their argument, also in a zero.
            value = isWide ? builtin(OpenCLLIB::Copysign, {repeat(call), argument(0)}) : 0;
            break;
        case OpenCLLIB::Printf:
            value = emulatesDouble_ ? printingBits(call) : 0;
            break;
        case OpenCLLIB::Lgamma_r:
            value = logGammaWithSign(argument(0), argument(1));
            break;
        case OpenCLLIB::Sin:
        case OpenCLLIB::Sincos:
        case OpenCLLIB::Half_sin:
        case OpenCLLIB::Fract:
        case OpenCLLIB::Frexp:
            value = keepingZero(call);
            break;
        default:
            break;
        }
        if (value != 0)
            emit(result_, spv::OpCopyObject, {type_, call.operand(2), value});
        return value != 0;
    }

    /// Adds `c` to the product in 128 bits.
    uint32_t saturatedMultiplyAdd(uint32_t a, uint32_t b, uint32_t c) {
        const uint32_t sum = compute(spv::OpIAdd, {compute(spv::OpIMul, {a, b}), c});
        const uint32_t carries = test(spv::OpULessThan, sum, c);
        const uint32_t carry = compute(spv::OpSelect, {carries, constant(type_, 1), constant(type_, 0)});
        uint32_t high = builtin(OpenCLLIB::SMul_hi, {a, b});
        high = compute(spv::OpIAdd, {high, signOf(c)});
        high = compute(spv::OpIAdd, {high, carry});
        const uint32_t fits = test(spv::OpIEqual, high, signOf(sum));
        return compute(spv::OpSelect, {fits, sum, limitLike(high)});
    }

    uint32_t saturatedDifference(uint32_t a, uint32_t b) {
        const uint32_t difference = compute(spv::OpISub, {a, b});
        const uint32_t signsDiffer = compute(spv::OpBitwiseXor, {a, b});
        const uint32_t signChanged = compute(spv::OpBitwiseXor, {a, difference});
        const uint32_t both = compute(spv::OpBitwiseAnd, {signsDiffer, signChanged});
        const uint32_t overflows = test(spv::OpSLessThan, both, constant(type_, 0));
        return compute(spv::OpSelect, {overflows, limitLike(a), difference});
    }

    uint32_t roundedHalfSum(uint32_t a, uint32_t b) {
        const uint32_t differing = compute(spv::OpBitwiseXor, {a, b});
        const uint32_t half = compute(spv::OpShiftRightLogical, {differing, constant(type_, 1)});
        return compute(spv::OpISub, {compute(spv::OpBitwiseOr, {a, b}), half});
    }

    /// For a function that must give -0 for -0, and gives +0.
    uint32_t keepingZero(const Instruction &call) {
        const uint32_t x = call.operand(5);
        const uint32_t value = repeat(call);
        return compute(spv::OpSelect, {test(spv::OpFOrdEqual, x, constant(type_, 0)), x, value});
    }

    /// The compiler's own takes the logarithm of the gamma function, which overflows early. Below zero, that
    /// function has the sign of sinpi.
    uint32_t logGammaWithSign(uint32_t x, uint32_t signPointer) {
        const uint32_t isPositive = test(spv::OpFOrdGreaterThan, x, constant(type_, 0));
        const uint32_t likeGamma = compute(spv::OpSelect, {isPositive, x, builtin(OpenCLLIB::Sinpi, {x})});
        const uint32_t sign = builtin(OpenCLLIB::Sign, {likeGamma});
        const uint32_t integer = newId(result_);
        emit(result_, spv::OpConvertFToS, {pointees_[valueTypes_[signPointer]], integer, sign});
        emit(result_, spv::OpStore, {signPointer, integer});
        return builtin(OpenCLLIB::Lgamma, {x});
    }

    uint32_t repeat(const Instruction &call) {
        const uint32_t id = newId(result_);
        emit(result_, spv::OpExtInst, {type_, id}, call.words().subspan(3));
        return id;
    }

    uint32_t builtin(OpenCLLIB::Entrypoints function, std::initializer_list<uint32_t> arguments) {
        const uint32_t id = newId(result_);
        emit(result_, spv::OpExtInst, {type_, id, library_, function}, arguments);
        return id;
    }

    /// 0 or -1.
    uint32_t signOf(uint32_t value) {
        return compute(spv::OpShiftRightArithmetic, {value, constant(type_, 63)});
    }

    /// The largest or the smallest `long`, with the value's sign.
    uint32_t limitLike(uint32_t value) {
        return compute(spv::OpBitwiseXor, {signOf(value), constant(type_, INT64_MAX)});
    }

    uint32_t compute(spv::Op opcode, std::initializer_list<uint32_t> operands) {
        const uint32_t id = newId(result_);
        emit(result_, opcode, {type_, id}, operands);
        return id;
    }

    uint32_t test(spv::Op opcode, uint32_t left, uint32_t right) {
        const uint32_t id = newId(result_);
        emit(result_, opcode, {integerType(1, typeOf(type_).elements), id, left, right});
        return id;
    }

    /// One bit makes it a Boolean.
    uint32_t integerType(uint32_t bits, uint32_t elements) {
        uint32_t &id = integerTypes_[{bits, elements}];
        if (id != 0)
            return id;
        const uint32_t scalar = elements > 1 ? integerType(bits, 1) : 0;
        id = newId(result_);
        if (elements > 1)
            emit(declarations_, spv::OpTypeVector, {id, scalar, elements});
        else if (bits == 1)
            emit(declarations_, spv::OpTypeBool, {id});
        else
            emit(declarations_, spv::OpTypeInt, {id, bits, 0});
        return id;
    }

    /// Any type has a 0. For another value it must consist of integers.
    uint32_t constant(uint32_t type, uint64_t value) {
        uint32_t &id = constants_[{type, value}];
        if (id != 0)
            return id;
        id = newId(result_);
        const Type shape = typeOf(type);
        const std::array words{static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32)};
        const std::span literal(words.data(), shape.bits > 32 ? 2 : 1);
        if (value == 0) {
            emit(declarations_, spv::OpConstantNull, {type, id});
        } else if (shape.elements == 1) {
            emit(declarations_, spv::OpConstant, {type, id}, literal);
        } else {
            const uint32_t element = newId(result_);
            emit(declarations_, spv::OpConstant, {shape.scalar, element}, literal);
            emit(declarations_, spv::OpConstantComposite, {type, id}, std::vector(shape.elements, element));
        }
        return id;
    }

    std::vector<uint32_t> result_;
    bool emulatesDouble_;
    /// New decorations go before the first type, and new types and constants before the first function.
    std::vector<uint32_t> decorations_, declarations_;
    size_t firstType_ = 0, firstFunction_ = 0;
    uint32_t library_ = 0;
    /// Of the built-in that is being replaced.
    uint32_t type_ = 0;
    std::unordered_map<uint32_t, Type> types_;
    /// By their bits and their number of elements.
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> integerTypes_;
    std::unordered_map<uint32_t, uint32_t> valueTypes_, pointees_;
    std::unordered_set<uint32_t> undefined_, saturated_, rounded_;
    std::map<std::pair<uint32_t, uint64_t>, uint32_t> constants_;
};

} // namespace
} // namespace spirv

std::string withInstructionsMended(std::string_view module, bool emulatesDouble) {
    std::vector<uint32_t> words = spirv::readWords(module);
    return spirv::bytesOf(spirv::InstructionMender(words, emulatesDouble).result());
}

} // namespace nadir::compiler
