#include "compiler/helper/lowering/builtins.h"

#include "compiler/helper/reject.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {

using namespace llvm;

Value *Builtin::argument(unsigned index) const {
    if (index >= call.arg_size())
        reject("{} has too few operands", quote(name));
    return call.getArgOperand(index);
}

std::optional<uint64_t> Builtin::constant(unsigned index) const {
    const auto *value = dyn_cast<ConstantInt>(argument(index));
    return value != nullptr ? std::optional(value->getLimitedValue()) : std::nullopt;
}

Value *onBitsOfElements(IRBuilder<> &builder, Value *value, function_ref<Value *(Value *)> operation) {
    Type *type = value->getType()->getScalarType();
    const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
    if (bits == 0 || bits > 64)
        reject("a group operation has an operand that is not made of numbers of up to 64 bits");
    Type *exact = builder.getIntNTy(bits);
    Type *whole = builder.getIntNTy(std::max(8U, bit_ceil(bits)));
    return buildElements(builder, value->getType(), [&](unsigned i) {
        Value *element = builder.CreateBitOrPointerCast(elementOf(builder, value, i), exact);
        Value *result = operation(builder.CreateZExt(element, whole));
        return builder.CreateBitOrPointerCast(builder.CreateTrunc(result, exact), type);
    });
}

AllocaInst *newPrivateVariable(IRBuilder<> &builder, Type *type) {
    BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
    return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

void inFirstItem(IRBuilder<> &builder, function_ref<void()> body) {
    Instruction *next = &*builder.GetInsertPoint();
    Value *isFirst = builder.CreateIsNull(builder.CreateOr(callPrimitive(builder, Primitive::FirstItem),
                                                           callPrimitive(builder, Primitive::Lane)));
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(isFirst, next, false));
    body();
    builder.SetInsertPoint(next);
}

void forEach(IRBuilder<> &builder, Value *first, Value *end, Value *step, function_ref<void(Value *)> body) {
    Instruction *next = &*builder.GetInsertPoint();
    BasicBlock *before = next->getParent();
    BasicBlock *test = before->splitBasicBlock(next);
    builder.SetInsertPoint(next);
    PHINode *index = builder.CreatePHI(first->getType(), 2);
    auto *latch = cast<BranchInst>(SplitBlockAndInsertIfThen(builder.CreateICmpULT(index, end), next, false));
    latch->setSuccessor(0, test);
    builder.SetInsertPoint(latch);
    body(index);
    index->addIncoming(first, before);
    index->addIncoming(builder.CreateAdd(index, step), latch->getParent());
    builder.SetInsertPoint(next);
}

} // namespace nadir::compiler
