#include "compiler/helper/simd/lanes.h"

#include "compiler/helper/functions.h"

#include <llvm/IR/MDBuilder.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

void collectLeaves(const Leaf &part, const DataLayout &layout, SmallVectorImpl<Leaf> &leaves) {
    const auto descend = [&](unsigned index, Type *type, uint64_t offset) {
        Leaf inner{type, part.offset + offset, part.path};
        inner.path.push_back(index);
        collectLeaves(inner, layout, leaves);
    };
    if (auto *structure = dyn_cast<StructType>(part.type)) {
        for (unsigned i = 0; i < structure->getNumElements(); ++i)
            descend(i, structure->getElementType(i), layout.getStructLayout(structure)->getElementOffset(i));
    } else if (isa<ArrayType, FixedVectorType>(part.type)) {
        Type *element = part.type->getContainedType(0);
        const uint64_t count = part.type->isArrayTy() ? part.type->getArrayNumElements()
                                                      : cast<FixedVectorType>(part.type)->getNumElements();
        for (unsigned i = 0; i < count; ++i)
            descend(i, element, i * layout.getTypeAllocSize(element));
    } else if (!part.type->isVoidTy()) {
        leaves.push_back(part);
    }
}

/// In a stack slot an element must be whole bytes, and addressable.
Type *storedType(Type *type) {
    return type->isIntegerTy()
               ? IntegerType::get(type->getContext(), PowerOf2Ceil(std::max(8U, type->getIntegerBitWidth())))
               : type;
}

} // namespace

SmallVector<Leaf> leavesOf(Type *type, const DataLayout &layout) {
    SmallVector<Leaf> leaves;
    collectLeaves({type, 0, {}}, layout, leaves);
    return leaves;
}

Lanes::Lanes(Function &scalar, const VectorFunctions &functions, const Divergence &divergence,
             const SimdTarget &target)
    : functions_(functions),
      function_(*formOf(&scalar).function),
      divergence_(divergence),
      target_(target),
      builder_(scalar.getContext()) {
    builder_.SetInsertPoint(newBlock());
    Argument *next = function_.arg_begin();
    for (const Argument &parameter : scalar.args()) {
        if (shape(&parameter).isExact())
            form(&parameter).base = next++;
        else
            for (size_t left = leavesOf(parameter.getType(), layout()).size(); left != 0; --left)
                form(&parameter).leaves.push_back(next++);
    }
    if (const Argument *lane = parameterWith(scalar, laneAttribute))
        form(lane).base = Constant::getNullValue(lane->getType());
    mask_ = isKernel(scalar) ? cast<Value>(Constant::getAllOnesValue(vectorOf(builder_.getInt1Ty()))) : next;
}

Value *Lanes::base(Value *value) const {
    return isa<Instruction, Argument>(value) ? forms_.at(value).base : value;
}

Value *Lanes::guard(const Value *value) {
    return shape(value).guarded ? forms_.at(value).guard : builder_.getTrue();
}

Value *Lanes::extractLeaf(Value *whole, const Leaf &leaf) {
    for (const unsigned index : leaf.path)
        whole = whole->getType()->isVectorTy() ? builder_.CreateExtractElement(whole, index)
                                               : builder_.CreateExtractValue(whole, index);
    return whole;
}

Value *Lanes::insertLeaf(Value *whole, const Leaf &leaf, Value *scalar) {
    if (leaf.path.empty())
        return scalar;
    const unsigned index = leaf.path.front();
    if (whole->getType()->isVectorTy())
        return builder_.CreateInsertElement(whole, scalar, index);
    const Leaf rest{leaf.type, 0, {leaf.path.begin() + 1, leaf.path.end()}};
    return builder_.CreateInsertValue(
        whole, insertLeaf(builder_.CreateExtractValue(whole, index), rest, scalar), index);
}

Leaves Lanes::leaves(Value *value) {
    const Shape valueShape = shape(value);
    return valueShape.isExact() ? spread(base(value), valueShape.stride) : forms_.at(value).leaves;
}

Leaves Lanes::spread(Value *first, int64_t stride) {
    if (stride != 0) {
        Type *type = vectorOf(first->getType()->isPointerTy() ? builder_.getInt64Ty() : first->getType());
        SmallVector<Constant *> offsets;
        for (uint64_t lane = 0; lane < count(); ++lane)
            offsets.push_back(ConstantInt::get(type->getScalarType(), lane * static_cast<uint64_t>(stride)));
        return {first->getType()->isPointerTy()
                    ? builder_.CreatePtrAdd(first, ConstantVector::get(offsets))
                    : builder_.CreateAdd(builder_.CreateVectorSplat(count(), first),
                                         ConstantVector::get(offsets))};
    }
    Leaves result;
    for (const Leaf &leaf : leavesOf(first->getType(), layout()))
        result.push_back(builder_.CreateVectorSplat(count(), extractLeaf(first, leaf)));
    return result;
}

AllocaInst *Lanes::newVariable(Type *type) {
    BasicBlock &entry = function_.getEntryBlock();
    return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

AllocaInst *Lanes::slotFor(Type *element, unsigned position) {
    AllocaInst *&slot = slots_[{element, position}];
    return slot = slot != nullptr ? slot : newVariable(vectorOf(element));
}

Instruction *Lanes::copyOnBases(const Instruction &instruction) {
    Instruction *copy = builder_.Insert(instruction.clone());
    for (Use &operand : copy->operands())
        operand = base(operand);
    // What was promised of one work-item's memory accesses does not hold between lanes.
    copy->dropUnknownNonDebugMetadata();
    return copy;
}

/// Whenever LLVM asks about a value, it goes through all branches on it, and whenever it freezes one, through
/// all its uses. Many guards test one index, so past some number they are hidden, or the time would grow with
/// their square.
Value *Lanes::hideIfMany(Value *test, unsigned &count) {
    constexpr unsigned mostVisibleTests = 128;
    return ++count > mostVisibleTests
               ? builder_.CreateIntrinsic(test->getType(), Intrinsic::expect, {test, builder_.getTrue()})
               : test;
}

Value *Lanes::freezeGuard(Value *test) {
    return isa<ConstantInt>(test) ? test : builder_.CreateFreeze(hideIfMany(test, guards_));
}

Leaves Lanes::choose(Value *condition, Emit likely, Emit otherwise) {
    if (const auto *known = dyn_cast<ConstantInt>(condition))
        return known->isOne() ? likely() : otherwise();
    condition = hideIfMany(condition, choices_);
    std::array<BasicBlock *, 2> arms{newBlock(), newBlock()};
    constexpr uint32_t odds = 100;
    builder_.CreateCondBr(condition, arms[0], arms[1],
                          MDBuilder(builder_.getContext()).createBranchWeights(odds, 1));
    BasicBlock *join = newBlock();
    std::array<Leaves, 2> results;
    for (size_t arm = 0; arm < arms.size(); ++arm) {
        builder_.SetInsertPoint(arms[arm]);
        results[arm] = arm == 0 ? likely() : otherwise();
        arms[arm] = builder_.CreateBr(join)->getParent();
    }
    builder_.SetInsertPoint(join);
    Leaves merged;
    for (const auto [first, second] : zip_equal(results[0], results[1])) {
        PHINode *phi = builder_.CreatePHI(first->getType(), 2);
        phi->addIncoming(first, arms[0]);
        phi->addIncoming(second, arms[1]);
        merged.push_back(phi);
    }
    return merged;
}

Leaves Lanes::inEachLane(Instruction &instruction) {
    IRBuilder<> &b = builder_;
    std::map<Type *, unsigned> taken;
    const auto takeSlot = [&](Type *type) { return slotFor(storedType(type), taken[storedType(type)]++); };

    SmallVector<AllocaInst *> inputs;
    for (Value *operand : instruction.operands()) {
        for (Value *leaf : shape(operand).isUniform() ? Leaves{} : leaves(operand)) {
            inputs.push_back(takeSlot(leaf->getType()->getScalarType()));
            b.CreateStore(b.CreateZExt(leaf, inputs.back()->getAllocatedType()), inputs.back());
        }
    }
    Value *active = b.CreateZExt(bitsOf(mask_), b.getInt64Ty());
    BasicBlock *loop = newBlock();
    BasicBlock *before = b.CreateBr(loop)->getParent();

    // With every lane active a plain count will do, and can be unrolled. Otherwise it holds the lanes left.
    b.SetInsertPoint(loop);
    PHINode *state = b.CreatePHI(b.getInt64Ty(), 2);
    state->addIncoming(maskIsFull() ? b.getInt64(0) : active, before);
    Value *lane = maskIsFull() ? state : b.CreateBinaryIntrinsic(Intrinsic::cttz, state, b.getTrue());
    const auto element = [&](AllocaInst *slot, Type *type) {
        return b.CreateInBoundsGEP(storedType(type), slot, lane);
    };

    Instruction *copy = instruction.clone();
    copy->dropUnknownNonDebugMetadata();
    const auto *input = inputs.begin();
    for (Use &operand : copy->operands()) {
        const bool uniform = shape(operand).isUniform();
        Value *whole = uniform ? base(operand) : PoisonValue::get(operand->getType());
        for (const Leaf &leaf : uniform ? SmallVector<Leaf>{} : leavesOf(operand->getType(), layout()))
            whole = insertLeaf(
                whole, leaf,
                b.CreateTrunc(b.CreateLoad(storedType(leaf.type), element(*input++, leaf.type)), leaf.type));
        operand = whole;
    }
    b.Insert(copy);

    SmallVector<std::pair<AllocaInst *, Type *>> outputs;
    for (const Leaf &leaf :
         instruction.use_empty() ? SmallVector<Leaf>{} : leavesOf(copy->getType(), layout())) {
        outputs.emplace_back(takeSlot(leaf.type), leaf.type);
        b.CreateStore(b.CreateZExt(extractLeaf(copy, leaf), storedType(leaf.type)),
                      element(outputs.back().first, leaf.type));
    }
    Value *next = maskIsFull() ? b.CreateAdd(state, b.getInt64(1))
                               : b.CreateAnd(state, b.CreateSub(state, b.getInt64(1)));
    state->addIncoming(next, loop);
    BasicBlock *after = newBlock();
    b.CreateCondBr(b.CreateICmpEQ(next, b.getInt64(maskIsFull() ? count() : 0)), after, loop);

    b.SetInsertPoint(after);
    Leaves result;
    for (const auto &[slot, type] : outputs)
        result.push_back(b.CreateTrunc(b.CreateLoad(slot->getAllocatedType(), slot), vectorOf(type)));
    return result;
}

} // namespace nadir::compiler
