// Conversions that saturate, name a rounding mode, or are of bfloat16. The translator makes the plain ones
// LLVM's casts.

#include "compiler/helper/lowering/builtins.h"

#include <cmath>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Corrects `nearest` by one step where it lies on the wrong side of the exact value.
Value *roundInDirection(IRBuilder<> &b, Value *nearest, Value *isAbove, Value *isBelow, Rounding rounding) {
    if (rounding == Rounding::NearestEven)
        return nearest;
    // Neighbouring magnitudes have neighbouring bit patterns.
    Type *integers =
        nearest->getType()->getWithNewType(b.getIntNTy(nearest->getType()->getScalarSizeInBits()));
    Value *bits = b.CreateBitCast(nearest, integers);
    Value *negative = b.CreateIsNeg(bits);
    Value *tooLarge = b.CreateSelect(negative, isBelow, isAbove);
    Value *wrong = tooLarge;
    if (rounding != Rounding::TowardZero)
        wrong = rounding == Rounding::Up ? isBelow : isAbove;
    Value *step =
        b.CreateSelect(tooLarge, Constant::getAllOnesValue(integers), ConstantInt::get(integers, 1));
    return b.CreateBitCast(b.CreateSelect(wrong, b.CreateAdd(bits, step), bits), nearest->getType());
}

Value *truncateSaturating(IRBuilder<> &b, Value *value, Type *type, bool isSigned) {
    return b.CreateIntrinsic(type, isSigned ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {value});
}

Value *floatToInteger(IRBuilder<> &b, Value *value, Type *type, bool isSigned, bool saturate,
                      Rounding rounding) {
    if (rounding == Rounding::NearestEven)
        value = b.CreateUnaryIntrinsic(Intrinsic::rint, value);
    else if (rounding != Rounding::TowardZero)
        value = b.CreateUnaryIntrinsic(rounding == Rounding::Up ? Intrinsic::ceil : Intrinsic::floor, value);
    if (saturate)
        return truncateSaturating(b, value, type, isSigned);
    // A number out of range gives an unspecified integer. LLVM's poison would spread to what uses it.
    return b.CreateFreeze(isSigned ? b.CreateFPToSI(value, type) : b.CreateFPToUI(value, type));
}

Value *integerToFloat(IRBuilder<> &b, Value *value, Type *type, bool isSigned, Rounding rounding) {
    Value *nearest = isSigned ? b.CreateSIToFP(value, type) : b.CreateUIToFP(value, type);
    Value *back = truncateSaturating(b, nearest, value->getType(), isSigned);
    // The greatest integer may round up to a power of two that saturates back to it.
    const int magnitudeBits = static_cast<int>(value->getType()->getScalarSizeInBits()) - (isSigned ? 1 : 0);
    Value *overflowed = b.CreateFCmpOGE(nearest, ConstantFP::get(type, std::ldexp(1.0, magnitudeBits)));
    // The least integer may become a half's infinity, which also saturates back to it.
    Value *isMinusInfinity = b.CreateFCmpOEQ(nearest, ConstantFP::getInfinity(type, true));
    const auto greater = isSigned ? CmpInst::ICMP_SGT : CmpInst::ICMP_UGT;
    return roundInDirection(b, nearest, b.CreateOr(overflowed, b.CreateICmp(greater, back, value)),
                            b.CreateOr(isMinusInfinity, b.CreateICmp(greater, value, back)), rounding);
}

Value *integerToInteger(IRBuilder<> &b, Value *value, Type *type, bool fromSigned, bool toSigned,
                        bool saturate) {
    const unsigned from = value->getType()->getScalarSizeInBits();
    const unsigned to = type->getScalarSizeInBits();
    const auto clamp = [&](Intrinsic::ID side, const APInt &bound) {
        value = b.CreateBinaryIntrinsic(side, value, ConstantInt::get(value->getType(), bound));
    };
    if (saturate && fromSigned && (!toSigned || to < from))
        clamp(Intrinsic::smax, toSigned ? APInt::getSignedMinValue(to).sext(from) : APInt(from, 0));
    if (const unsigned kept = to - (toSigned ? 1 : 0); saturate && kept < from - (fromSigned ? 1 : 0))
        clamp(fromSigned ? Intrinsic::smin : Intrinsic::umin, APInt::getLowBitsSet(from, kept));
    return b.CreateIntCast(value, type, fromSigned);
}

/// A bfloat16 is the upper half of a float.
Value *floatToBfloat(IRBuilder<> &b, Value *value, Type *type) {
    Type *words = type->getWithNewBitWidth(32);
    Value *bits = b.CreateBitCast(value, words);
    Value *upper = b.CreateLShr(bits, 16);
    Value *nearestEven =
        b.CreateAdd(b.CreateAdd(bits, ConstantInt::get(words, 0x7fff)), b.CreateAnd(upper, 1));
    Value *quiet = b.CreateOr(upper, 0x40);
    return b.CreateTrunc(b.CreateSelect(b.CreateFCmpUNO(value, value), quiet, b.CreateLShr(nearestEven, 16)),
                         type);
}

Value *bfloatToFloat(IRBuilder<> &b, Value *value, Type *type) {
    return b.CreateBitCast(b.CreateShl(b.CreateZExt(value, value->getType()->getWithNewBitWidth(32)), 16),
                           type);
}

std::optional<Rounding> roundingIn(StringRef suffixes) {
    constexpr std::array names{"_rte", "_rtz", "_rtp", "_rtn"};
    for (size_t mode = 0; mode < names.size(); ++mode)
        if (suffixes.ends_with(names[mode]))
            return static_cast<Rounding>(mode);
    return std::nullopt;
}

} // namespace

Value *convertFloat(IRBuilder<> &builder, Value *value, Type *type, Rounding rounding) {
    Value *nearest = builder.CreateFPCast(value, type);
    Value *back = builder.CreateFPCast(nearest, value->getType());
    return roundInDirection(builder, nearest, builder.CreateFCmpOGT(back, value),
                            builder.CreateFCmpOLT(back, value), rounding);
}

Value *lowerConversion(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const StringRef operation = builtin.name.split('_').first; // "ConvertFToS_Rint_sat_rte"
    const bool saturate = builtin.name.contains("_sat");
    const std::optional<Rounding> rounding = roundingIn(builtin.name);

    if (operation == "ConvertFToS" || operation == "ConvertFToU")
        return floatToInteger(b, builtin.argument(0), builtin.type(), operation.back() == 'S', saturate,
                              rounding.value_or(Rounding::TowardZero));
    if (operation == "ConvertSToF" || operation == "ConvertUToF")
        return integerToFloat(b, builtin.argument(0), builtin.type(), operation == "ConvertSToF",
                              rounding.value_or(Rounding::NearestEven));
    if (operation == "ConvertFToBF16INTEL")
        return floatToBfloat(b, builtin.argument(0), builtin.type());
    if (operation == "ConvertBF16ToFINTEL")
        return bfloatToFloat(b, builtin.argument(0), builtin.type());
    if (operation == "FConvert")
        return convertFloat(b, builtin.argument(0), builtin.type(), rounding.value_or(Rounding::NearestEven));
    if (const bool isSigned = operation == "SConvert"; isSigned || operation == "UConvert")
        return integerToInteger(b, builtin.argument(0), builtin.type(), isSigned, isSigned, saturate);
    if (const bool fromSigned = operation == "SatConvertSToU"; fromSigned || operation == "SatConvertUToS")
        return integerToInteger(b, builtin.argument(0), builtin.type(), fromSigned, !fromSigned, true);
    return nullptr;
}

} // namespace nadir::compiler
