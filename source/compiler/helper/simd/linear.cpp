#include "compiler/helper/simd/linear.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

namespace nadir::compiler {
namespace {

using namespace llvm;
using Condition = LinearRule::Condition;

/// The values that a linear integer takes in all lanes, the inactive ones too.
///
/// What LLVM knows of a value holds only for the work-items that compute it: it follows from the branches
/// that they took, and from their arithmetic not wrapping. A base lane may be inactive, or have left a loop
/// long ago. So LLVM is asked only about uniform values, of which some lane is always active.
ConstantRange rangeInAllLanes(const Value &value, ShapeOf shapeOf, const DataLayout &layout,
                              unsigned depth = 0) {
    const unsigned bits = value.getType()->getIntegerBitWidth();
    if (shapeOf(&value).isUniform())
        return ConstantRange::fromKnownBits(computeKnownBits(&value, layout), false);
    if (const auto *parameter = dyn_cast<Argument>(&value);
        parameter != nullptr &&
        parameter->getParent()->getAttributes().hasParamAttr(parameter->getArgNo(), laneAttribute))
        return parameter->getRange().value_or(ConstantRange::getFull(bits));
    constexpr unsigned deepest = 8;
    if (depth == deepest || !isa<BinaryOperator, ZExtInst, SExtInst, TruncInst, MinMaxIntrinsic>(value))
        return ConstantRange::getFull(bits);
    const auto &instruction = cast<Instruction>(value);
    const auto operand = [&](unsigned i) {
        return rangeInAllLanes(*instruction.getOperand(i), shapeOf, layout, depth + 1);
    };
    if (const auto *conversion = dyn_cast<CastInst>(&value))
        return operand(0).castOp(conversion->getOpcode(), bits);
    if (const auto *extreme = dyn_cast<MinMaxIntrinsic>(&value))
        return ConstantRange::intrinsic(extreme->getIntrinsicID(), {operand(0), operand(1)});
    const auto *disjoint = dyn_cast<PossiblyDisjointInst>(&value);
    return operand(0).binaryOp(disjoint != nullptr && disjoint->isDisjoint()
                                   ? Instruction::Add
                                   : cast<BinaryOperator>(value).getOpcode(),
                               operand(1));
}

class RuleFinder {
public:
    RuleFinder(const Instruction &instruction, ShapeOf shapeOf, unsigned lanes)
        : instruction_(instruction), shapeOf_(shapeOf), lanes_(lanes) {}

    LinearRule find() {
        if (bitsOf(&instruction_) == 0)
            return {};
        if (const LinearRule rule = selectAtEdge(); rule.condition == Condition::Selected)
            return rule;
        bool allStridesZero = true;
        for (const Value *operand : instruction_.operands()) {
            const Shape shape = shapeOf_(operand);
            if (!shape.isLinear())
                return {};
            guarded_ = guarded_ || shape.guarded;
            allStridesZero = allStridesZero && shape.stride == 0;
        }
        // Lane 0 may be masked off, so it must not supply a divisor.
        if (instruction_.isIntDivRem() && !shapeOf_(instruction_.getOperand(1)).isUniform())
            return {};
        return allStridesZero ? always(0) : byOpcode();
    }

private:
    /// 0 for a type whose values are never linear.
    static unsigned bitsOf(const Value *value) {
        const Type *type = value->getType();
        if (type->isPointerTy())
            return 64;
        return type->isIntegerTy() && type->getIntegerBitWidth() <= 64 ? type->getIntegerBitWidth() : 0;
    }

    /// Unsigned, so that arithmetic on it wraps.
    uint64_t stride(unsigned operand) const {
        return static_cast<uint64_t>(shapeOf_(instruction_.getOperand(operand)).stride);
    }

    /// How far apart an operand's first and last lanes are.
    uint64_t span(unsigned operand) const {
        const uint64_t step = std::min(stride(operand), -stride(operand));
        return SaturatingMultiply<uint64_t>(step, lanes_ - 1);
    }

    const ConstantInt *constant(unsigned operand) const {
        return dyn_cast<ConstantInt>(instruction_.getOperand(operand));
    }

    LinearRule always(uint64_t stride) const {
        return {Shape::linear(SignExtend64(stride, bitsOf(&instruction_)), guarded_)};
    }

    LinearRule provided(Condition condition, unsigned operand, uint64_t stride, unsigned bit = 0) const {
        const Value *value = instruction_.getOperand(operand);
        const unsigned bits = bitsOf(value);
        if (bits == 0 || span(operand) >= uint64_t{1} << (bits - 1))
            return {};
        // Lanes that are near each other and never negative cannot lie on both sides of either wrap.
        if ((condition == Condition::NoUnsignedWrap || condition == Condition::NoSignedWrap) &&
            rangeInAllLanes(*value, shapeOf_, instruction_.getDataLayout()).isAllNonNegative())
            return always(stride);
        return {Shape::linear(always(stride).result.stride, true), condition, operand, bit};
    }

    LinearRule byOpcode() const {
        switch (instruction_.getOpcode()) {
        case Instruction::Add:
            return always(stride(0) + stride(1));
        case Instruction::Or:
            return disjointOr();
        case Instruction::Sub:
            return always(stride(0) - stride(1));
        case Instruction::Xor:
            return constant(1) != nullptr && constant(1)->isMinusOne() ? always(-stride(0)) : setBits();
        case Instruction::Mul:
            return constant(1) != nullptr ? always(stride(0) * constant(1)->getZExtValue()) : LinearRule{};
        case Instruction::Shl:
        case Instruction::LShr:
        case Instruction::AShr:
            return shift();
        case Instruction::And:
            return mask();
        case Instruction::UDiv:
        case Instruction::SDiv:
            return provided(Condition::SameQuotient, 0, 0);
        case Instruction::URem:
        case Instruction::SRem:
            return provided(Condition::SameQuotient, 0, stride(0));
        case Instruction::ZExt:
            return provided(Condition::NoUnsignedWrap, 0, stride(0));
        case Instruction::SExt:
            return provided(Condition::NoSignedWrap, 0, stride(0));
        case Instruction::IntToPtr:
            return bitsOf(instruction_.getOperand(0)) == 64 ? always(stride(0)) : LinearRule{};
        case Instruction::Trunc:
        case Instruction::PtrToInt:
        case Instruction::AddrSpaceCast:
        case Instruction::Freeze:
            return always(stride(0));
        case Instruction::Select:
            return stride(0) == 0 && stride(1) == stride(2) ? always(stride(1)) : LinearRule{};
        case Instruction::GetElementPtr:
            return address();
        default:
            return isa<MinMaxIntrinsic>(instruction_) ? clamp() : LinearRule{};
        }
    }

    /// Its operands are disjoint in the active lanes, but need not be in lane 0. The vectorizer makes it a
    /// sum.
    LinearRule disjointOr() const {
        return cast<PossiblyDisjointInst>(instruction_).isDisjoint() ? always(stride(0) + stride(1))
                                                                     : setBits();
    }

    /// An `or` or an `xor` adds the same to lanes that agree in all bits that it touches.
    LinearRule setBits() const {
        const unsigned moving = stride(0) != 0 ? 0 : 1;
        const ConstantInt *bits = constant(1);
        if (stride(1 - moving) != 0 || (bits != nullptr && (bits->getZExtValue() & differingBits(0)) != 0))
            return {};
        return provided(Condition::BelowOtherBits, moving, stride(moving));
    }

    /// Those in which an operand's lanes always differ.
    uint64_t differingBits(unsigned operand) const {
        return maskTrailingOnes<uint64_t>(bit_width(span(operand))) & -(stride(operand) & -stride(operand));
    }

    /// Such as `x == 0 ? n - 1 : x - 1`. Away from the edge, all lanes take the operand that moves with them.
    LinearRule selectAtEdge() const {
        const auto *test =
            isa<SelectInst>(instruction_) ? dyn_cast<ICmpInst>(instruction_.getOperand(0)) : nullptr;
        if (test == nullptr || shapeOf_(test).isLinear() ||
            !all_of(test->operands(), [&](const Value *operand) { return shapeOf_(operand).isLinear(); }))
            return {};
        for (const unsigned moving : {1, 2})
            if (shapeOf_(instruction_.getOperand(moving)).isLinear() && stride(moving) != 0)
                return {Shape::linear(static_cast<int64_t>(stride(moving)), true), Condition::Selected,
                        moving};
        return {};
    }

    LinearRule shift() const {
        if (constant(1) == nullptr || constant(1)->uge(bitsOf(&instruction_)))
            return {};
        const auto amount = static_cast<unsigned>(constant(1)->getZExtValue());
        if (instruction_.getOpcode() == Instruction::Shl)
            return always(stride(0) << amount);
        if (span(0) >> amount == 0)
            return provided(Condition::SameHighBits, 0, 0, amount);
        if (static_cast<unsigned>(countr_zero(stride(0))) < amount)
            return {};
        const bool arithmetic = instruction_.getOpcode() == Instruction::AShr;
        return provided(arithmetic ? Condition::NoSignedWrap : Condition::NoUnsignedWrap, 0,
                        static_cast<uint64_t>(static_cast<int64_t>(stride(0)) >> amount));
    }

    LinearRule mask() const {
        if (stride(0) != 0 && stride(1) != 0)
            return {};
        const unsigned moving = stride(0) != 0 ? 0 : 1;
        if (const ConstantInt *bits = constant(1)) {
            const uint64_t kept = bits->getZExtValue();
            if (const auto lowest = static_cast<unsigned>(countr_zero(kept));
                kept != 0 && span(0) >> lowest == 0)
                return provided(Condition::SameHighBits, 0, 0, lowest);
            if ((~kept & differingBits(0)) != 0)
                return {}; // It clears a bit that always differs.
        }
        return provided(Condition::KeptByMask, moving, stride(moving));
    }

    LinearRule clamp() const {
        if (stride(0) != 0 && stride(1) != 0)
            return {};
        const unsigned moving = stride(0) != 0 ? 0 : 1;
        return provided(Condition::Unclamped, moving, stride(moving));
    }

    LinearRule address() const {
        uint64_t bytes = stride(0);
        unsigned operand = 1;
        for (auto step = gep_type_begin(instruction_); step != gep_type_end(instruction_);
             ++step, ++operand) {
            if (stride(operand) == 0)
                continue;
            if (bitsOf(step.getOperand()) != 64)
                return {};
            bytes += stride(operand) * step.getSequentialElementStride(instruction_.getDataLayout());
        }
        return always(bytes);
    }

    const Instruction &instruction_;
    ShapeOf shapeOf_;
    unsigned lanes_;
    bool guarded_ = false;
};

} // namespace

LinearRule findLinearRule(const Instruction &instruction, ShapeOf shapeOf, unsigned lanes) {
    return RuleFinder(instruction, shapeOf, lanes).find();
}

bool risesWithLane(const Value &value, ShapeOf shapeOf, unsigned lanes, const DataLayout &layout) {
    const Shape shape = shapeOf(&value);
    return shape.isExact() && shape.stride > 0 &&
           static_cast<uint64_t>(shape.stride) <
               maxUIntN(value.getType()->getIntegerBitWidth() - 1) / lanes &&
           rangeInAllLanes(value, shapeOf, layout).isAllNonNegative();
}

Value *testLinearRule(IRBuilder<> &b, const LinearRule &rule, Instruction &first, int64_t stride,
                      unsigned lanes) {
    Value *base = first.getOperand(rule.operand);
    const unsigned bits = base->getType()->getIntegerBitWidth();
    const APInt span(bits, static_cast<uint64_t>(stride * (lanes - 1)), true);
    const auto last = [&] { return b.CreateAdd(base, b.getInt(span)); };
    const auto other = [&] { return first.getOperand(1 - rule.operand); };
    const auto doesNotWrap = [&](bool isSigned) {
        if (stride > 0)
            return b.CreateICmp(
                isSigned ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, base,
                b.getInt((isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits)) - span));
        return b.CreateICmp(
            isSigned ? CmpInst::ICMP_SGE : CmpInst::ICMP_UGE, base,
            b.getInt((isSigned ? APInt::getSignedMinValue(bits) : APInt::getZero(bits)) - span));
    };

    // The lanes are evenly spaced, and span less than half of their type. So they wrap at most once, and what
    // holds of the first and the last, with no wrap between them, holds of all.
    switch (rule.condition) {
    case Condition::NoUnsignedWrap:
    case Condition::NoSignedWrap:
        return doesNotWrap(rule.condition == Condition::NoSignedWrap);
    case Condition::SameHighBits:
        return b.CreateIsNull(b.CreateLShr(b.CreateXor(base, last()), rule.bit));
    case Condition::KeptByMask:
    case Condition::BelowOtherBits: {
        // The bits below the stride's lowest are the same in every lane.
        Value *cleared = b.CreateAnd(rule.condition == Condition::KeptByMask ? b.CreateNot(other()) : other(),
                                     static_cast<uint64_t>(-(stride & -stride)) & maxUIntN(bits));
        Value *belowLowest = b.CreateAnd(b.CreateNot(cleared), b.CreateSub(cleared, b.getIntN(bits, 1)));
        return b.CreateICmpULE(b.CreateXor(base, last()), belowLowest);
    }
    case Condition::SameQuotient: {
        const bool isSigned =
            first.getOpcode() == Instruction::SDiv || first.getOpcode() == Instruction::SRem;
        Value *remainder = isSigned ? b.CreateSRem(base, other()) : b.CreateURem(base, other());
        // With nothing negative, signs do not matter and nothing wraps.
        return b.CreateAnd(b.CreateIsNotNeg(b.CreateOr({base, last(), other()})),
                           b.CreateICmpULT(b.CreateAdd(remainder, b.getInt(span)), other()));
    }
    case Condition::Unclamped: {
        const auto &extreme = cast<MinMaxIntrinsic>(first);
        const auto keeps = CmpInst::getNonStrictPredicate(extreme.getPredicate());
        return b.CreateAnd({doesNotWrap(extreme.isSigned()), b.CreateICmp(keeps, base, other()),
                            b.CreateICmp(keeps, last(), other())});
    }
    case Condition::Selected:
    case Condition::None:
        break;
    }
    return b.getTrue();
}

} // namespace nadir::compiler
