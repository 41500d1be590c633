// Atomic updates by several lanes. Where they have one address, they become one update. That is one of the
// orders in which the lanes could have come: one after another, with no other thread between them. An
// inactive lane adds the operation's identity.

#include "compiler/helper/simd/widen.h"

#include <llvm/Transforms/Utils/LoopUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

struct Reduction {
    RecurKind kind;
    APInt identity;
};

std::optional<Reduction> reductionFor(AtomicRMWInst::BinOp operation, unsigned bits) {
    switch (operation) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:
        return Reduction{RecurKind::Add, APInt::getZero(bits)};
    case AtomicRMWInst::Or:
        return Reduction{RecurKind::Or, APInt::getZero(bits)};
    case AtomicRMWInst::Xor:
        return Reduction{RecurKind::Xor, APInt::getZero(bits)};
    case AtomicRMWInst::And:
        return Reduction{RecurKind::And, APInt::getAllOnes(bits)};
    case AtomicRMWInst::Min:
        return Reduction{RecurKind::SMin, APInt::getSignedMaxValue(bits)};
    case AtomicRMWInst::Max:
        return Reduction{RecurKind::SMax, APInt::getSignedMinValue(bits)};
    case AtomicRMWInst::UMin:
        return Reduction{RecurKind::UMin, APInt::getMaxValue(bits)};
    case AtomicRMWInst::UMax:
        return Reduction{RecurKind::UMax, APInt::getZero(bits)};
    default:
        return std::nullopt;
    }
}

Leaves defer(Lanes &lanes, AtomicRMWInst &add) {
    IRBuilder<> &b = lanes.builder();
    Value *values = lanes.vector(add.getValOperand());
    Value *bits = lanes.bitsOf(lanes.mask());
    values = add.getOperation() == AtomicRMWInst::Sub ? b.CreateNeg(values) : values;
    if (lanes.shape(add.getPointerOperand()).isUniform()) {
        values = b.CreateSelect(lanes.mask(), values, Constant::getNullValue(values->getType()));
        values = b.CreateVectorSplat(lanes.count(), b.CreateAddReduce(values));
        bits = b.getInt64(1);
    }
    lanes.target().deferAdds(b, lanes.vector(add.getPointerOperand()), values, bits);
    return {};
}

/// The lanes' values are added to the old one in turn, so each sum is rounded as it would be alone.
Leaves addFloats(Lanes &lanes, AtomicRMWInst &add) {
    IRBuilder<> &b = lanes.builder();
    Value *values = lanes.vector(add.getValOperand());
    values = b.CreateSelect(lanes.mask(), values, ConstantFP::getNegativeZero(values->getType()));
    Value *address = lanes.base(add.getPointerOperand());
    Type *word = b.getIntNTy(add.getType()->getScalarSizeInBits());
    LoadInst *first = b.CreateAlignedLoad(word, address, add.getAlign());
    first->setAtomic(AtomicOrdering::Monotonic);
    BasicBlock *attempt = lanes.newBlock();
    BasicBlock *before = b.CreateBr(attempt)->getParent();
    b.SetInsertPoint(attempt);
    PHINode *old = b.CreatePHI(word, 2);
    Value *sum = b.CreateBitCast(b.CreateFAddReduce(b.CreateBitCast(old, add.getType()), values), word);
    Value *outcome = b.CreateAtomicCmpXchg(address, old, sum, add.getAlign(), add.getOrdering(),
                                           AtomicOrdering::Monotonic);
    old->addIncoming(first, before);
    old->addIncoming(b.CreateExtractValue(outcome, 0), attempt);
    BasicBlock *done = lanes.newBlock();
    b.CreateCondBr(b.CreateExtractValue(outcome, 1), done, attempt);
    b.SetInsertPoint(done);
    return {};
}

/// For each lane, the sum of those before it.
Value *sumsBefore(IRBuilder<> &b, Value *values, int count) {
    const auto shifted = [&](Value *vector, int distance) {
        SmallVector<int> sources;
        for (int lane = 0; lane < count; ++lane)
            sources.push_back(lane >= distance ? lane - distance : count);
        return b.CreateShuffleVector(vector, Constant::getNullValue(vector->getType()), sources);
    };
    Value *sums = shifted(values, 1);
    for (int distance = 1; distance < count; distance *= 2)
        sums = b.CreateAdd(sums, shifted(sums, distance));
    return sums;
}

} // namespace

Leaves widenAtomic(Lanes &lanes, AtomicRMWInst &atomic) {
    if (atomic.hasMetadata(deferrableMark))
        return defer(lanes, atomic);
    const AtomicRMWInst::BinOp operation = atomic.getOperation();
    if (!lanes.shape(atomic.getPointerOperand()).isUniform() ||
        (!atomic.use_empty() && operation != AtomicRMWInst::Add))
        return lanes.inEachLane(atomic);
    if (operation == AtomicRMWInst::FAdd && (atomic.getType()->isFloatTy() || atomic.getType()->isDoubleTy()))
        return addFloats(lanes, atomic);
    const auto reduction = reductionFor(operation, atomic.getType()->getScalarSizeInBits());
    if (!reduction)
        return lanes.inEachLane(atomic);
    IRBuilder<> &b = lanes.builder();
    Value *values = lanes.vector(atomic.getValOperand());
    values = b.CreateSelect(lanes.mask(), values, ConstantInt::get(values->getType(), reduction->identity));
    Value *old = b.CreateAtomicRMW(operation, lanes.base(atomic.getPointerOperand()),
                                   createSimpleTargetReduction(b, values, reduction->kind), atomic.getAlign(),
                                   atomic.getOrdering());
    if (atomic.use_empty())
        return {};
    return {b.CreateAdd(b.CreateVectorSplat(lanes.count(), old),
                        sumsBefore(b, values, static_cast<int>(lanes.count())))};
}

} // namespace nadir::compiler
