// A sub-group is a warp, and each collective names the lanes that meet in it (masks.cpp).

#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/ptx/steps.h"
#include "compiler/ptx_module.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

class Warp {
public:
    Warp(IRBuilder<> &b, Value *active)
        : b_(b),
          active_(active),
          lane_(b.CreateIntrinsic(b.getInt32Ty(), Intrinsic::nvvm_read_ptx_sreg_laneid, {})) {}

    /// Of a scalar of up to 64 bits.
    Value *from(Value *value, Value *lane) {
        Type *bits = b_.getIntNTy(value->getType()->getScalarSizeInBits());
        Value *whole = b_.CreateZExt(b_.CreateBitCast(value, bits), b_.getInt64Ty());
        Value *result = b_.getInt64(0);
        for (uint64_t at = 0; at < bits->getIntegerBitWidth(); at += 32) {
            Value *word =
                b_.CreateIntrinsic(b_.getInt32Ty(), Intrinsic::nvvm_shfl_sync_idx_i32,
                                   {active_, b_.CreateTrunc(b_.CreateLShr(whole, at), b_.getInt32Ty()), lane,
                                    b_.getInt32(ptxWarpSize - 1)});
            result = b_.CreateOr(b_.CreateShl(b_.CreateZExt(word, b_.getInt64Ty()), at), result);
        }
        return b_.CreateBitCast(b_.CreateTrunc(result, bits), value->getType());
    }

    Value *reduce(Value *value, Combination combination, uint64_t cluster) {
        const auto butterfly = [&] {
            Value *sum = value;
            for (uint64_t distance = 1; distance < cluster; distance *= 2)
                sum = combineValues(b_, combination, sum, from(sum, b_.CreateXor(lane_, distance)));
            return sum;
        };
        return combine(value, combination, butterfly, [&](Value *other) {
            return b_.CreateICmpULT(b_.CreateXor(other, lane_), b_.getInt32(cluster));
        });
    }

    Value *scan(Value *value, Combination combination) {
        const auto doubling = [&] {
            const auto earlier = [&](Value *values, unsigned distance) {
                Value *moved = from(values, b_.CreateSub(lane_, b_.getInt32(distance)));
                return b_.CreateSelect(b_.CreateICmpUGE(lane_, b_.getInt32(distance)), moved,
                                       identityOf(combination, value->getType()));
            };
            Value *sum = earlier(value, 1);
            for (unsigned distance = 1; distance < ptxWarpSize; distance *= 2)
                sum = combineValues(b_, combination, earlier(sum, distance), sum);
            return sum;
        };
        return combine(value, combination, doubling,
                       [&](Value *other) { return b_.CreateICmpULT(other, lane_); });
    }

    /// The first active lane goes to memory. The others at its address come directly after it, and those that
    /// do not expect what it leaves there fail at once.
    Value *compareExchange(const AtomicCmpXchgInst &exchange, Value *address, Value *expected,
                           Value *desired) {
        Value *first = b_.CreateBinaryIntrinsic(Intrinsic::cttz, active_, b_.getTrue());
        Value *number = b_.CreatePtrToInt(address, b_.getInt64Ty());
        Value *isBeside = b_.CreateICmpEQ(number, from(number, first));
        Value *follows = b_.CreateAnd(isBeside, b_.CreateICmpNE(lane_, first));
        const auto attemptIf = [&](Value *condition, Value *otherwise) {
            Instruction *next = &*b_.GetInsertPoint();
            BasicBlock *before = next->getParent();
            b_.SetInsertPoint(SplitBlockAndInsertIfThen(condition, next, false));
            auto *found = cast<Instruction>(b_.CreateExtractValue(b_.Insert(exchange.clone()), 0));
            b_.SetInsertPoint(next);
            PHINode *result = b_.CreatePHI(found->getType(), 2);
            result->addIncoming(found, found->getParent());
            result->addIncoming(otherwise, before);
            return result;
        };
        Value *found = attemptIf(b_.CreateNot(follows), expected);
        Value *left = from(b_.CreateSelect(b_.CreateICmpEQ(found, expected), desired, found), first);
        Value *mayWin = b_.CreateAnd(follows, b_.CreateICmpEQ(left, expected));
        return attemptIf(mayWin, b_.CreateSelect(follows, left, found));
    }

private:
    /// A whole warp takes five steps. Any other goes through its lanes, and combines those that `counts`
    /// picks.
    Value *combine(Value *value, Combination combination, function_ref<Value *()> inWholeWarp,
                   function_ref<Value *(Value *)> counts) {
        Instruction *next = &*b_.GetInsertPoint();
        AllocaInst *sum = newPrivateVariable(b_, value->getType());
        Instruction *whole = nullptr;
        Instruction *partial = nullptr;
        SplitBlockAndInsertIfThenElse(b_.CreateIsNull(b_.CreateNot(active_)), next, &whole, &partial);
        b_.SetInsertPoint(whole);
        // With a constant mask, NVIDIA's assembler need not test it.
        Value *lanes = std::exchange(active_, b_.getInt32(UINT32_MAX));
        b_.CreateStore(inWholeWarp(), sum);
        active_ = lanes;
        b_.SetInsertPoint(partial);
        b_.CreateStore(identityOf(combination, value->getType()), sum);
        Value *end = b_.CreateSub(b_.getInt32(ptxWarpSize),
                                  b_.CreateBinaryIntrinsic(Intrinsic::ctlz, active_, b_.getTrue()));
        forEach(b_, b_.getInt32(0), end, b_.getInt32(1), [&](Value *other) {
            Value *earlier = b_.CreateLoad(value->getType(), sum);
            Value *later = combineValues(b_, combination, earlier, from(value, other));
            Value *isActive = b_.CreateTrunc(b_.CreateLShr(active_, other), b_.getInt1Ty());
            b_.CreateStore(b_.CreateSelect(b_.CreateAnd(isActive, counts(other)), later, earlier), sum);
        });
        b_.SetInsertPoint(next);
        return b_.CreateLoad(value->getType(), sum);
    }

    IRBuilder<> &b_;
    Value *active_;
    Value *lane_;
};

} // namespace

Value *emitBallot(IRBuilder<> &builder, Value *mask, Value *flag) {
    return builder.CreateIntrinsic(builder.getInt32Ty(), Intrinsic::nvvm_vote_ballot_sync, {mask, flag});
}

void shareCompareExchange(AtomicCmpXchgInst &exchange) {
    IRBuilder<> b(&exchange);
    Value *expected = exchange.getCompareOperand();
    // Any lanes may share, so those that happen to be here together will do.
    Value *together = b.CreateIntrinsic(b.getInt32Ty(), Intrinsic::nvvm_activemask, {});
    Value *found =
        Warp(b, together)
            .compareExchange(exchange, exchange.getPointerOperand(), expected, exchange.getNewValOperand());
    Value *hasWon = b.CreateICmpEQ(found, expected);
    replaceInstruction(
        exchange,
        b.CreateInsertValue(b.CreateInsertValue(PoisonValue::get(exchange.getType()), found, 0), hasWon, 1));
}

Value *emitWarpOperation(CallInst &call, Value *mask) {
    IRBuilder<> builder(&call);
    const auto primitive = primitiveOf(call);
    // This also orders the memory accesses of those lanes.
    if (primitive == Primitive::SubGroupBarrier)
        return builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::nvvm_bar_warp_sync, mask);
    Value *value = call.getArgOperand(0);
    if (primitive == Primitive::Ballot)
        return emitBallot(builder, mask, value);
    Warp warp(builder, mask);
    if (primitive == Primitive::Shuffle)
        return warp.from(value, call.getArgOperand(1));
    if (primitive == Primitive::ExclusiveScan)
        return warp.scan(value, combinationOf(call));
    return warp.reduce(value, combinationOf(call), cast<ConstantInt>(call.getArgOperand(2))->getZExtValue());
}

} // namespace nadir::compiler
