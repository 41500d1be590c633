// Formulas and branches that emit IR. What is constant is worked out at once, so that one source gives both
// general code, and short code for operands that are known.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

/// A scalar, with the builder that gets the operations on it. Integers compare as signed.
class Number {
public:
    /// The other operand of an operation: a Number, or a literal that takes the type of the first.
    struct Operand {
        Operand(const Number &number) : value(number.value_) {} // NOLINT(google-explicit-constructor)
        Operand(double literal) : literal(literal) {}           // NOLINT(google-explicit-constructor)
        llvm::Value *value = nullptr;
        double literal = 0;
    };

    Number(llvm::IRBuilder<> &builder, llvm::Value *value) : b_(&builder), value_(value) {}

    llvm::Value *value() const { return value_; }
    /// Of the same type.
    Number like(Operand other) const;

    Number operator+(Operand other) const { return binary(Op::Add, Op::FAdd, other); }
    Number operator-(Operand other) const { return binary(Op::Sub, Op::FSub, other); }
    Number operator*(Operand other) const { return binary(Op::Mul, Op::FMul, other); }
    Number operator/(Operand other) const { return binary(Op::SDiv, Op::FDiv, other); }
    Number operator&(Operand other) const { return binary(Op::And, Op::And, other); }
    Number operator|(Operand other) const { return binary(Op::Or, Op::Or, other); }
    Number operator<<(Operand other) const { return binary(Op::Shl, Op::Shl, other); }
    /// It shifts zeros in.
    Number operator>>(Operand other) const { return binary(Op::LShr, Op::LShr, other); }
    Number shiftSigned(Operand other) const { return binary(Op::AShr, Op::AShr, other); }

    Number is(Operand other) const { return compare(Test::ICMP_EQ, Test::FCMP_OEQ, other); }
    Number operator<(Operand other) const { return compare(Test::ICMP_SLT, Test::FCMP_OLT, other); }
    Number operator>(Operand other) const { return compare(Test::ICMP_SGT, Test::FCMP_OGT, other); }
    /// As unsigned integers.
    Number isBelow(Operand other) const { return compare(Test::ICMP_ULT, Test::FCMP_OLT, other); }

    /// Of a condition: a select.
    Number pick(Number then, Operand otherwise) const;
    /// NaN gives `least`.
    Number clamp(Operand least, Operand most) const;
    /// An intrinsic, with this as its first operand.
    Number call(llvm::Intrinsic::ID intrinsic, std::initializer_list<Operand> others = {}) const;
    Number cast(llvm::Instruction::CastOps operation, llvm::Type *type) const {
        return {*b_, b_->CreateCast(operation, value_, type)};
    }
    Number toFloat() const { return cast(Op::SIToFP, b_->getFloatTy()); }
    Number toInt() const { return cast(Op::FPToSI, b_->getInt32Ty()); }
    Number asFloat() const { return cast(Op::BitCast, b_->getFloatTy()); }
    Number asInt() const { return cast(Op::BitCast, b_->getInt32Ty()); }

private:
    using Op = llvm::Instruction;
    using Test = llvm::CmpInst;

    bool isFloat() const { return value_->getType()->isFloatingPointTy(); }
    Number binary(Op::BinaryOps ofIntegers, Op::BinaryOps ofFloats, Operand other) const;
    Number compare(Test::Predicate ofIntegers, Test::Predicate ofFloats, Operand other) const;

    llvm::IRBuilder<> *b_;
    llvm::Value *value_;
};

using Numbers = llvm::SmallVector<Number, 4>;

/// Emits `condition ? then() : otherwise()`, with a branch unless the condition is a constant. The builder
/// must be before an instruction, and is there again afterwards.
Numbers choose(llvm::IRBuilder<> &builder, Number condition, llvm::function_ref<Numbers()> then,
               llvm::function_ref<Numbers()> otherwise);

Numbers elementsOf(llvm::IRBuilder<> &builder, llvm::Value *vector);
llvm::Value *vectorOf(llvm::IRBuilder<> &builder, llvm::ArrayRef<Number> elements);

} // namespace nadir::compiler
