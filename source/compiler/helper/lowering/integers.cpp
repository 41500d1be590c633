// Integer instructions for which LLVM has none: carries, wide products, bit fields and dot products.

#include "compiler/helper/lowering/builtins.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

/// An instruction with two results. Under most source languages, the translator adds a first operand that
/// points to a structure for them.
Value *lowerPair(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const bool returnsThem = builtin.type()->isStructTy();
    Value *x = builtin.argument(returnsThem ? 0 : 1);
    Value *y = builtin.argument(returnsThem ? 1 : 2);
    Type *type = x->getType();
    std::array<Value *, 2> results{};
    if (builtin.name == "IAddCarry") {
        results[0] = b.CreateAdd(x, y);
        results[1] = b.CreateZExt(b.CreateICmpULT(results[0], x), type);
    } else if (builtin.name == "ISubBorrow") {
        results = {b.CreateSub(x, y), b.CreateZExt(b.CreateICmpULT(x, y), type)};
    } else {
        const unsigned bits = type->getScalarSizeInBits();
        const auto widen = [&](Value *value) {
            return b.CreateIntCast(value, type->getWithNewBitWidth(2 * bits), builtin.name.front() == 'S');
        };
        Value *product = b.CreateMul(widen(x), widen(y));
        results = {b.CreateTrunc(product, type), b.CreateTrunc(b.CreateLShr(product, bits), type)};
    }
    if (returnsThem)
        return b.CreateInsertValue(b.CreateInsertValue(PoisonValue::get(builtin.type()), results[0], 0),
                                   results[1], 1);
    b.CreateStore(results[0], builtin.argument(0));
    return b.CreateStore(results[1], b.CreateConstGEP1_32(type, builtin.argument(0), 1));
}

/// The last two operands are the field's offset and length.
Value *lowerBitField(const Builtin &builtin, StringRef operation) {
    IRBuilder<> &b = builtin.builder;
    const bool inserts = operation == "Insert";
    Type *type = builtin.type()->getScalarType();
    // Wider, so that a field may be empty or fill the number.
    Type *wide = b.getIntNTy(2 * type->getIntegerBitWidth());
    Value *offset = b.CreateZExtOrTrunc(builtin.argument(inserts ? 2 : 1), wide);
    Value *end =
        b.CreateShl(ConstantInt::get(wide, 1), b.CreateZExtOrTrunc(builtin.argument(inserts ? 3 : 2), wide));
    Value *mask = b.CreateSub(end, ConstantInt::get(wide, 1));
    return buildElements(b, builtin.type(), [&](unsigned i) {
        const auto operand = [&](unsigned index) {
            return b.CreateZExt(elementOf(b, builtin.argument(index), i), wide);
        };
        if (inserts)
            return b.CreateTrunc(b.CreateOr(b.CreateAnd(operand(0), b.CreateNot(b.CreateShl(mask, offset))),
                                            b.CreateShl(b.CreateAnd(operand(1), mask), offset)),
                                 type);
        Value *field = b.CreateAnd(b.CreateLShr(operand(0), offset), mask);
        Value *sign = operation == "SExtract" ? b.CreateLShr(end, 1) : ConstantInt::get(wide, 0);
        return b.CreateTrunc(b.CreateSub(b.CreateXor(field, sign), sign), type);
    });
}

/// `signs` is S, U or SU. An operand that is no vector holds four bytes.
Value *lowerDot(const Builtin &builtin, StringRef signs, bool accumulates) {
    IRBuilder<> &b = builtin.builder;
    const auto vector = [&](unsigned index) {
        Value *value = builtin.argument(index);
        return value->getType()->isVectorTy()
                   ? value
                   : b.CreateBitCast(value, FixedVectorType::get(b.getInt8Ty(), 4));
    };
    Value *x = vector(0);
    Value *y = vector(1);
    Value *sum = Constant::getNullValue(builtin.type());
    for (unsigned i = 0; i < elementCount(x->getType()); ++i)
        sum =
            b.CreateAdd(sum, b.CreateMul(b.CreateIntCast(elementOf(b, x, i), builtin.type(), signs != "U"),
                                         b.CreateIntCast(elementOf(b, y, i), builtin.type(), signs == "S")));
    return accumulates ? b.CreateBinaryIntrinsic(signs == "U" ? Intrinsic::uadd_sat : Intrinsic::sadd_sat,
                                                 sum, builtin.argument(2))
                       : sum;
}

} // namespace

Value *lowerInteger(const Builtin &builtin) {
    StringRef name = builtin.name.split("_R").first;
    if (is_contained({"IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"}, name))
        return lowerPair(builtin);
    if (!builtin.type()->isIntOrIntVectorTy())
        return nullptr;
    if (name == "BitReverse")
        return builtin.builder.CreateUnaryIntrinsic(Intrinsic::bitreverse, builtin.argument(0));
    if (name.consume_front("BitField"))
        return lowerBitField(builtin, name);
    name.consume_back("KHR");
    const bool accumulates = name.consume_back("AccSat");
    return name.consume_back("Dot") && !name.empty() ? lowerDot(builtin, name, accumulates) : nullptr;
}

} // namespace nadir::compiler
