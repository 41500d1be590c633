// What only sub-groups do: ballots, shuffles, and Intel's block reads and writes.

#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/work_items.h"

#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// A mask is an i32 here. SPIR-V's have four, of which no sub-group needs more than the first.
class SubGroup {
public:
    explicit SubGroup(const Builtin &builtin) : builtin_(builtin), b_(builtin.builder) {}

    Value *lowerMask(StringRef relation) {
        Value *equal = b_.CreateShl(b_.getInt32(1), lane());
        Value *less = b_.CreateSub(equal, b_.getInt32(1));
        Value *mask = relation == "Eq" ? equal : less;
        if (relation == "Le" || relation == "Gt")
            mask = b_.CreateOr(less, equal);
        if (relation.starts_with("G"))
            mask = b_.CreateAnd(b_.CreateNot(mask), members());
        if (builtin_.call.arg_empty())
            return widen(mask);
        return b_.CreateSelect(b_.CreateIsNull(builtin_.argument(0)), mask, b_.getInt32(0));
    }

    /// The first operand is the scope.
    Value *lowerBallot(StringRef name) {
        if (name == "Elect")
            return truth(b_.CreateICmpEQ(lane(), firstActive()));
        if (name == "Ballot")
            return widen(callPrimitive(b_, Primitive::Ballot, {b_.CreateIsNotNull(builtin_.argument(1))}));
        if (name == "InverseBallot")
            return truth(b_.CreateTrunc(b_.CreateLShr(maskIn(1), lane()), b_.getInt1Ty()));
        if (name == "BallotBitExtract") {
            Value *word = b_.CreateExtractElement(builtin_.argument(1), b_.CreateLShr(number(2), 5));
            return truth(b_.CreateTrunc(b_.CreateLShr(word, b_.CreateAnd(number(2), 31)), b_.getInt1Ty()));
        }
        if (name == "BallotBitCount")
            return countBits();
        if (name == "BallotFindLSB")
            return b_.CreateBinaryIntrinsic(Intrinsic::cttz, maskIn(1), b_.getFalse());
        if (name == "BallotFindMSB")
            return b_.CreateSub(b_.getInt32(31),
                                b_.CreateBinaryIntrinsic(Intrinsic::ctlz, maskIn(1), b_.getFalse()));
        return name == "AllEqual" ? allEqual(builtin_.argument(1)) : nullptr;
    }

    /// The first operand is the scope.
    Value *lowerShuffle(StringRef name) {
        const auto from = [&](Value *source) { return shuffleLanes(b_, builtin_.argument(1), source); };
        if (name == "BroadcastFirst")
            return from(firstActive());
        if (name == "Shuffle")
            return from(number(2));
        if (name == "ShuffleXor")
            return from(b_.CreateXor(lane(), number(2)));
        if (name == "ShuffleUp")
            return from(b_.CreateSub(lane(), number(2)));
        if (name == "ShuffleDown")
            return from(b_.CreateAdd(lane(), number(2)));
        if (name != "RotateKHR")
            return nullptr;
        Value *within = b_.CreateSub(builtin_.call.arg_size() > 3 ? number(3) : lanes(), b_.getInt32(1));
        return from(b_.CreateOr(b_.CreateAnd(b_.CreateAdd(lane(), number(2)), within),
                                b_.CreateAnd(lane(), b_.CreateNot(within))));
    }

    Value *lowerIntel(StringRef name) {
        const auto from = [&](unsigned operand, Value *source) {
            return shuffleLanes(b_, builtin_.argument(operand), source);
        };
        if (name == "Shuffle")
            return from(0, number(1));
        if (name == "ShuffleXor")
            return from(0, b_.CreateXor(lane(), number(1)));
        if (name == "ShuffleDown" || name == "ShuffleUp") {
            // The two values lie one after the other, as if in a sub-group twice as wide.
            Value *source = name == "ShuffleDown" ? b_.CreateAdd(lane(), number(2))
                                                  : b_.CreateSub(b_.CreateAdd(lane(), lanes()), number(2));
            Value *first = from(0, source);
            return b_.CreateSelect(b_.CreateICmpULT(source, lanes()), first, from(1, source));
        }
        if (name == "BlockRead")
            return buildElements(b_, builtin_.type(), [&](unsigned i) {
                Type *type = builtin_.type()->getScalarType();
                return b_.CreateLoad(type, placeInBlock(type, i));
            });
        if (name != "BlockWrite")
            return nullptr;
        Value *value = builtin_.argument(1);
        for (unsigned i = 0; i < elementCount(value->getType()); ++i)
            b_.CreateStore(elementOf(b_, value, i), placeInBlock(value->getType()->getScalarType(), i));
        return value;
    }

private:
    Value *lane() { return callPrimitive(b_, Primitive::Lane); }
    Value *lanes() { return callPrimitive(b_, Primitive::SubGroupSize); }
    Value *number(unsigned operand) {
        return b_.CreateZExtOrTrunc(builtin_.argument(operand), b_.getInt32Ty());
    }
    Value *truth(Value *flag) { return b_.CreateZExt(flag, builtin_.type()); }

    Value *members() {
        Value *end = b_.CreateShl(b_.getInt64(1), Position(b_).scalar("SubgroupSize"));
        return b_.CreateTrunc(b_.CreateSub(end, b_.getInt64(1)), b_.getInt32Ty());
    }

    Value *maskIn(unsigned operand) {
        return b_.CreateAnd(elementOf(b_, builtin_.argument(operand), 0), members());
    }

    Value *widen(Value *mask) {
        return buildElements(b_, builtin_.type(), [&](unsigned i) { return i == 0 ? mask : b_.getInt32(0); });
    }

    Value *firstActive() {
        return b_.CreateBinaryIntrinsic(Intrinsic::cttz, callPrimitive(b_, Primitive::Ballot, {b_.getTrue()}),
                                        b_.getFalse());
    }

    Value *countBits() {
        Value *mask = maskIn(2);
        if (const auto operation = builtin_.constant(1); operation != spv::GroupOperationReduce) {
            Value *end =
                b_.CreateShl(b_.getInt32(operation == spv::GroupOperationInclusiveScan ? 2 : 1), lane());
            mask = b_.CreateAnd(mask, b_.CreateSub(end, b_.getInt32(1)));
        }
        return b_.CreateUnaryIntrinsic(Intrinsic::ctpop, mask);
    }

    Value *allEqual(Value *value) {
        Value *first = shuffleLanes(b_, value, firstActive());
        Value *differs = value->getType()->isFPOrFPVectorTy() ? b_.CreateFCmpUNE(value, first)
                                                              : b_.CreateICmpNE(value, first);
        Value *anywhere = b_.getFalse();
        for (unsigned i = 0; i < elementCount(value->getType()); ++i)
            anywhere = b_.CreateOr(anywhere, elementOf(b_, differs, i));
        return truth(b_.CreateIsNull(callPrimitive(b_, Primitive::Ballot, {anywhere})));
    }

    Value *placeInBlock(Type *type, unsigned element) {
        Value *index = b_.CreateAdd(b_.CreateMul(lanes(), b_.getInt32(element)), lane());
        return b_.CreateGEP(type, builtin_.argument(0), b_.CreateZExt(index, b_.getInt64Ty()));
    }

    const Builtin &builtin_;
    IRBuilder<> &b_;
};

} // namespace

Value *shuffleLanes(IRBuilder<> &builder, Value *value, Value *lane) {
    lane = builder.CreateZExtOrTrunc(lane, builder.getInt32Ty());
    return onBitsOfElements(builder, value, [&](Value *bits) {
        Type *type = bits->getType();
        Value *result = Constant::getNullValue(type);
        for (uint64_t at = 0; at < type->getIntegerBitWidth(); at += 32) {
            Value *word = builder.CreateZExtOrTrunc(builder.CreateLShr(bits, at), builder.getInt32Ty());
            word = callPrimitive(builder, Primitive::Shuffle, {word, lane});
            result = builder.CreateOr(builder.CreateShl(builder.CreateZExtOrTrunc(word, type), at), result);
        }
        return result;
    });
}

Value *lowerSubGroupOperation(const Builtin &builtin) {
    SubGroup subGroup(builtin);
    StringRef name = builtin.name.split("_R").first;
    if (name.consume_front("BuiltInSubgroup")) {
        name.consume_back("KHR");
        return name.consume_back("Mask") ? subGroup.lowerMask(name) : nullptr;
    }
    if (name.consume_front("Subgroup"))
        return name.consume_back("INTEL") ? subGroup.lowerIntel(name) : nullptr;
    if (!name.consume_front("GroupNonUniform") || builtin.constant(0) != spv::ScopeSubgroup)
        return nullptr;
    Value *result = subGroup.lowerBallot(name);
    return result != nullptr ? result : subGroup.lowerShuffle(name);
}

} // namespace nadir::compiler
