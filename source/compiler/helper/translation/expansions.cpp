// Each conversion goes through a double. Where a value must be cut to fit one, it is rounded to odd: the last
// bit that is kept says whether anything was lost. With two bits to spare, a later rounding to nearest is
// then right.

#include "compiler/helper/translation/expansions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr unsigned doubleFractionBits = 52;
constexpr unsigned doubleExponentBias = 1023;

/// A scalar or vector as `value` is, of another element.
Type *shapedLike(const Value *value, Type *element) {
    return value->getType()->getWithNewType(element);
}

Constant *numberLike(const Value *value, uint64_t number) {
    return ConstantInt::get(value->getType(), number);
}

Value *narrowToBfloat(IRBuilder<> &b, Value *value) {
    Value *single = b.CreateFPCast(value, shapedLike(value, b.getFloatTy()));
    Value *bits = b.CreateBitCast(single, shapedLike(value, b.getInt32Ty()));
    if (value->getType()->getScalarType()->isDoubleTy()) {
        Value *exact = b.CreateUnaryIntrinsic(Intrinsic::fabs, value);
        Value *rounded = b.CreateUnaryIntrinsic(Intrinsic::fabs, b.CreateFPExt(single, value->getType()));
        bits = b.CreateSub(bits, b.CreateZExt(b.CreateFCmpOGT(rounded, exact), bits->getType()));
        bits = b.CreateOr(bits, b.CreateZExt(b.CreateFCmpONE(rounded, exact), bits->getType()));
    }
    Value *upper = b.CreateLShr(bits, 16);
    Value *nearest =
        b.CreateLShr(b.CreateAdd(b.CreateAdd(bits, numberLike(bits, 0x7fff)), b.CreateAnd(upper, 1)), 16);
    Value *result = b.CreateSelect(b.CreateFCmpUNO(single, single), b.CreateOr(upper, 0x40), nearest);
    return b.CreateBitCast(b.CreateTrunc(result, shapedLike(value, b.getInt16Ty())),
                           shapedLike(value, b.getBFloatTy()));
}

Value *realFromInteger(IRBuilder<> &b, Value *value, Type *type, bool isSigned) {
    Type *words = shapedLike(value, b.getInt64Ty());
    Type *doubles = shapedLike(value, b.getDoubleTy());
    const unsigned bits = std::max(64U, value->getType()->getScalarSizeInBits());
    value = b.CreateIntCast(value, shapedLike(value, b.getIntNTy(bits)), isSigned);
    Value *magnitude = isSigned ? b.CreateBinaryIntrinsic(Intrinsic::abs, value, b.getFalse()) : value;

    // For a double, the conversion of 64 bits is the one rounding. For a narrower type it must be exact.
    const unsigned kept = type == doubles ? 64 : doubleFractionBits + 1;
    Value *shift = b.CreateBinaryIntrinsic(Intrinsic::usub_sat, numberLike(value, bits - kept),
                                           b.CreateBinaryIntrinsic(Intrinsic::ctlz, magnitude, b.getFalse()));
    Value *leading = b.CreateLShr(magnitude, shift);
    Value *lost = b.CreateICmpNE(b.CreateShl(leading, shift), magnitude);
    Value *odd = b.CreateOr(b.CreateTrunc(leading, words), b.CreateZExt(lost, words));
    Value *exponent = b.CreateAdd(b.CreateTrunc(shift, words), ConstantInt::get(words, doubleExponentBias));
    Value *result = b.CreateFMul(b.CreateUIToFP(odd, doubles),
                                 b.CreateBitCast(b.CreateShl(exponent, doubleFractionBits), doubles));
    if (isSigned)
        result = b.CreateSelect(b.CreateIsNeg(value), b.CreateFNeg(result), result);
    return type->getScalarType()->isBFloatTy() ? narrowToBfloat(b, result) : b.CreateFPCast(result, type);
}

/// It saturates, and gives 0 for NaN. That also serves where the result is undefined for such values.
Value *integerFromReal(IRBuilder<> &b, Value *value, Type *type, bool isSigned) {
    const unsigned bits = type->getScalarSizeInBits();
    value = b.CreateFPCast(value, shapedLike(value, b.getDoubleTy()));
    Value *word = b.CreateBitCast(value, shapedLike(value, b.getInt64Ty()));
    constexpr uint64_t leadingOne = uint64_t{1} << doubleFractionBits;
    Value *digits = b.CreateZExt(b.CreateOr(b.CreateAnd(word, leadingOne - 1), leadingOne), type);
    Value *exponent = b.CreateAnd(b.CreateLShr(word, doubleFractionBits), 0x7ff);
    Value *whole = numberLike(word, doubleExponentBias + doubleFractionBits);
    const auto excess = [&](Value *of, Value *over) {
        Value *distance = b.CreateBinaryIntrinsic(Intrinsic::usub_sat, of, over);
        return b.CreateZExt(b.CreateBinaryIntrinsic(Intrinsic::umin, distance, numberLike(word, bits - 1)),
                            type);
    };
    Value *result = b.CreateShl(b.CreateLShr(digits, excess(whole, exponent)), excess(exponent, whole));
    if (isSigned)
        result = b.CreateSelect(b.CreateIsNeg(word), b.CreateNeg(result), result);

    const double end = std::ldexp(1.0, static_cast<int>(isSigned ? bits - 1 : bits));
    const auto replaceIf = [&](CmpInst::Predicate test, double bound, const APInt &replacement) {
        result = b.CreateSelect(b.CreateFCmp(test, value, ConstantFP::get(value->getType(), bound)),
                                ConstantInt::get(type, replacement), result);
    };
    replaceIf(CmpInst::FCMP_OGE, end, isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
    replaceIf(CmpInst::FCMP_OLE, isSigned ? -end : 0,
              isSigned ? APInt::getSignedMinValue(bits) : APInt(bits, 0));
    replaceIf(CmpInst::FCMP_UNO, 0, APInt(bits, 0));
    return result;
}

/// The code generator would ask for the distance's remainder when it can no longer expand a division.
Value *shiftFunnel(IRBuilder<> &b, Value *high, Value *low, Value *distance, bool isLeft) {
    const unsigned bits = high->getType()->getScalarSizeInBits();
    distance = b.CreateURem(distance, numberLike(distance, bits));
    // In two steps, as a shift by the whole width is undefined.
    Value *rest = b.CreateSub(numberLike(distance, bits - 1), distance);
    return isLeft ? b.CreateOr(b.CreateShl(high, distance), b.CreateLShr(b.CreateLShr(low, 1), rest))
                  : b.CreateOr(b.CreateShl(b.CreateShl(high, 1), rest), b.CreateLShr(low, distance));
}

/// Null where the instruction can stay.
Value *expandInstruction(Instruction &instruction) {
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    const Intrinsic::ID id = call != nullptr ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
    if (const unsigned bits = instruction.getType()->getScalarSizeInBits();
        (id == Intrinsic::fshl || id == Intrinsic::fshr) && bits > 64 && !isPowerOf2_32(bits)) {
        IRBuilder<> b(&instruction);
        return shiftFunnel(b, call->getArgOperand(0), call->getArgOperand(1), call->getArgOperand(2),
                           id == Intrinsic::fshl);
    }
    const bool toSigned = isa<FPToSIInst>(instruction) || id == Intrinsic::fptosi_sat;
    const bool toInteger = toSigned || isa<FPToUIInst>(instruction) || id == Intrinsic::fptoui_sat;
    if (!toInteger && !isa<SIToFPInst, UIToFPInst, FPTruncInst>(instruction))
        return nullptr;

    IRBuilder<> b(&instruction);
    Value *value = instruction.getOperand(0);
    Type *type = instruction.getType();
    const bool toBfloat = type->getScalarType()->isBFloatTy();
    if (toInteger)
        return type->getScalarSizeInBits() > 64 ? integerFromReal(b, value, type, toSigned) : nullptr;
    if (isa<FPTruncInst>(instruction))
        return toBfloat ? narrowToBfloat(b, value) : nullptr;
    return toBfloat || value->getType()->getScalarSizeInBits() > 64
               ? realFromInteger(b, value, type, isa<SIToFPInst>(instruction))
               : nullptr;
}

} // namespace

void expandForCodeGenerator(Module &module) {
    for (Function &function : module) {
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
            if (Value *result = expandInstruction(instruction)) {
                instruction.replaceAllUsesWith(result);
                instruction.eraseFromParent();
            }
        }
    }
}

} // namespace nadir::compiler
