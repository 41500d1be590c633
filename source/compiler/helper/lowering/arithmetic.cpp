#include "compiler/helper/lowering/arithmetic.h"

#include "compiler/helper/lowering/builtins.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {

using namespace llvm;

Number Number::like(Operand other) const {
    if (other.value != nullptr)
        return {*b_, other.value};
    Type *type = value_->getType();
    return {*b_, isFloat() ? ConstantFP::get(type, other.literal)
                           : ConstantInt::getSigned(type, static_cast<int64_t>(other.literal))};
}

Number Number::binary(Op::BinaryOps ofIntegers, Op::BinaryOps ofFloats, Operand other) const {
    return {*b_, b_->CreateBinOp(isFloat() ? ofFloats : ofIntegers, value_, like(other).value_)};
}

Number Number::compare(Test::Predicate ofIntegers, Test::Predicate ofFloats, Operand other) const {
    return {*b_, b_->CreateCmp(isFloat() ? ofFloats : ofIntegers, value_, like(other).value_)};
}

Number Number::pick(Number then, Operand otherwise) const {
    if (const auto *known = dyn_cast<ConstantInt>(value_))
        return known->isOne() ? then : then.like(otherwise);
    return {*b_, b_->CreateSelect(value_, then.value_, then.like(otherwise).value_)};
}

Number Number::clamp(Operand least, Operand most) const {
    if (!isFloat())
        return call(Intrinsic::smax, {least}).call(Intrinsic::smin, {most});
    // Each is one instruction on x86, which maxnum and minnum are not.
    const Number raised = (*this > least).pick(*this, least);
    return (raised < most).pick(raised, most);
}

Number Number::call(Intrinsic::ID intrinsic, std::initializer_list<Operand> others) const {
    SmallVector<Value *> operands{value_};
    for (const Operand &other : others)
        operands.push_back(like(other).value_);
    return {*b_, b_->CreateIntrinsic(value_->getType(), intrinsic, operands)};
}

Numbers choose(IRBuilder<> &builder, Number condition, function_ref<Numbers()> then,
               function_ref<Numbers()> otherwise) {
    if (const auto *known = dyn_cast<ConstantInt>(condition.value()))
        return known->isOne() ? then() : otherwise();
    Instruction *next = &*builder.GetInsertPoint();
    Instruction *firstEnd = nullptr;
    Instruction *secondEnd = nullptr;
    SplitBlockAndInsertIfThenElse(condition.value(), next, &firstEnd, &secondEnd);
    builder.SetInsertPoint(firstEnd);
    const Numbers first = then();
    builder.SetInsertPoint(secondEnd);
    const Numbers second = otherwise();
    builder.SetInsertPoint(next);
    Numbers results;
    for (const auto [one, other] : zip_equal(first, second)) {
        PHINode *either = builder.CreatePHI(one.value()->getType(), 2);
        either->addIncoming(one.value(), firstEnd->getParent());
        either->addIncoming(other.value(), secondEnd->getParent());
        results.emplace_back(builder, either);
    }
    return results;
}

Numbers elementsOf(IRBuilder<> &builder, Value *vector) {
    Numbers elements;
    for (unsigned i = 0; i < elementCount(vector->getType()); ++i)
        elements.emplace_back(builder, elementOf(builder, vector, i));
    return elements;
}

Value *vectorOf(IRBuilder<> &builder, ArrayRef<Number> elements) {
    return buildElements(builder, FixedVectorType::get(elements[0].value()->getType(), elements.size()),
                         [&](unsigned i) { return elements[i].value(); });
}

} // namespace nadir::compiler
