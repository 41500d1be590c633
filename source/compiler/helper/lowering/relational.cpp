// Tests, selections and reductions over the elements of a vector.

#include "compiler/helper/lowering/builtins.h"

#include <llvm/ADT/StringSwitch.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

Value *asIntegers(IRBuilder<> &b, Value *value) {
    return b.CreateBitCast(
        value, value->getType()->getWithNewType(b.getIntNTy(value->getType()->getScalarSizeInBits())));
}

/// An i1 for each element, or null.
Value *lowerTest(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const StringRef name = builtin.name;
    const FPClassTest classes = StringSwitch<FPClassTest>(name)
                                    .Case("IsNan", fcNan)
                                    .Case("IsInf", fcInf)
                                    .Case("IsFinite", fcFinite)
                                    .Case("IsNormal", fcNormal)
                                    .Default(fcNone);
    if (classes != fcNone)
        return b.createIsFPClass(builtin.argument(0), classes);
    if (name == "SignBitSet")
        return b.CreateIsNeg(asIntegers(b, builtin.argument(0)));
    if (name == "LessOrGreater")
        return b.CreateFCmpONE(builtin.argument(0), builtin.argument(1));
    if (name != "Any" && name != "All")
        return nullptr;
    Value *flags = b.CreateIsNotNull(builtin.argument(0));
    Value *result = elementOf(b, flags, 0);
    for (unsigned i = 1; i < elementCount(flags->getType()); ++i)
        result =
            b.CreateBinOp(name == "Any" ? Instruction::Or : Instruction::And, result, elementOf(b, flags, i));
    return result;
}

Value *dot(IRBuilder<> &b, Value *left, Value *right) {
    Value *sum = b.CreateFMul(elementOf(b, left, 0), elementOf(b, right, 0));
    for (unsigned i = 1; i < elementCount(left->getType()); ++i)
        sum = b.CreateIntrinsic(sum->getType(), Intrinsic::fmuladd,
                                {elementOf(b, left, i), elementOf(b, right, i), sum});
    return sum;
}

} // namespace

Value *lowerRelational(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    if (Value *test = lowerTest(builtin))
        return b.CreateZExt(test, builtin.type());
    if (builtin.name == "Dot")
        return dot(b, builtin.argument(0), builtin.argument(1));
    if (builtin.name == "BitCount")
        return b.CreateZExtOrTrunc(b.CreateUnaryIntrinsic(Intrinsic::ctpop, builtin.argument(0)),
                                   builtin.type());
    if (builtin.name == "ocl_select") {
        Value *selector = builtin.argument(2);
        Value *second =
            selector->getType()->isVectorTy() ? b.CreateIsNeg(selector) : b.CreateIsNotNull(selector);
        return b.CreateSelect(second, builtin.argument(1), builtin.argument(0));
    }
    if (builtin.name == "ocl_bitselect") {
        Value *first = asIntegers(b, builtin.argument(0));
        Value *differing = b.CreateXor(first, asIntegers(b, builtin.argument(1)));
        return b.CreateBitCast(b.CreateXor(first, b.CreateAnd(differing, asIntegers(b, builtin.argument(2)))),
                               builtin.type());
    }
    return nullptr;
}

} // namespace nadir::compiler
