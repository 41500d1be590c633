#include "compiler/helper/simd/collectives.h"

#include "compiler/helper/lowering/primitives.h"

#include <llvm/Analysis/VectorUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

unsigned clusterOf(const CallInst &reduce, unsigned lanes) {
    return static_cast<unsigned>(cast<ConstantInt>(reduce.getArgOperand(2))->getLimitedValue(lanes));
}

class Collective {
public:
    Collective(Lanes &lanes, CallInst &call)
        : lanes_(lanes), b_(lanes.builder()), call_(call), isUniform_(lanes.shape(&call).isUniform()) {}

    /// A scalar if the call is uniform, else a vector.
    Value *emit() {
        if (primitiveOf(call_) == Primitive::Shuffle)
            return shuffle();
        if (primitiveOf(call_) == Primitive::Ballot)
            return b_.CreateZExt(lanes_.bitsOf(b_.CreateLogicalAnd(lanes_.mask(), values())),
                                 b_.getInt32Ty());
        const Combination combination = combinationOf(call_);
        Constant *identity = identityOf(combination, lanes_.vectorOf(call_.getType()));
        Value *result = b_.CreateSelect(lanes_.mask(), values(), identity);
        const auto permuted = [&](function_ref<unsigned(unsigned)> source) {
            SmallVector<int> sources;
            for (unsigned lane = 0; lane < lanes_.count(); ++lane)
                sources.push_back(static_cast<int>(source(lane)));
            return b_.CreateShuffleVector(result, identity, sources);
        };

        if (primitiveOf(call_) == Primitive::Reduce) {
            for (unsigned step = clusterOf(call_, lanes_.count()) / 2; step != 0; step /= 2)
                result = combineValues(b_, combination, result,
                                       permuted([&](unsigned lane) { return lane ^ step; }));
            return isUniform_ ? b_.CreateExtractElement(result, uint64_t{0}) : result;
        }
        const auto shifted = [&](unsigned step) {
            return permuted([&](unsigned lane) { return lane >= step ? lane - step : lanes_.count(); });
        };
        result = shifted(1);
        for (unsigned step = 1; step < lanes_.count(); step *= 2)
            result = combineValues(b_, combination, shifted(step), result);
        return result;
    }

private:
    /// An inactive lane may hold poison.
    Value *values() { return b_.CreateFreeze(lanes_.vector(call_.getArgOperand(0))); }

    Value *shuffle() {
        if (lanes_.shape(call_.getArgOperand(0)).isUniform() && isUniform_)
            return lanes_.base(call_.getArgOperand(0));
        Value *source = call_.getArgOperand(1);
        Value *from = values();
        Value *indices = b_.CreateAnd(
            b_.CreateFreeze(isUniform_ ? lanes_.base(source) : lanes_.vector(source)), lanes_.count() - 1);
        if (isUniform_)
            return b_.CreateExtractElement(from, indices);
        const Permuter *permuter = lanes_.target().permuter();
        if (permuter != nullptr && from->getType()->getScalarSizeInBits() != 0 &&
            from->getType()->getScalarSizeInBits() <= 64)
            return permute(*permuter, from, b_.CreateZExtOrTrunc(indices, lanes_.vectorOf(b_.getInt32Ty())));
        Value *result = PoisonValue::get(from->getType());
        for (uint64_t lane = 0; lane < lanes_.count(); ++lane)
            result = b_.CreateInsertElement(
                result, b_.CreateExtractElement(from, b_.CreateExtractElement(indices, lane)), lane);
        return result;
    }

    /// Elements of any size travel as words.
    Value *permute(const Permuter &permuter, Value *from, Value *indices) {
        const unsigned bits = from->getType()->getScalarSizeInBits();
        Value *integers = b_.CreateBitCast(from, lanes_.vectorOf(b_.getIntNTy(bits)));
        Value *result = Constant::getNullValue(integers->getType());
        for (unsigned shift = 0; shift < bits; shift += 32) {
            Value *words = b_.CreateZExtOrTrunc(b_.CreateLShr(integers, shift), indices->getType());
            words = b_.CreateZExtOrTrunc(permuteWords(permuter, words, indices), integers->getType());
            result = b_.CreateOr(b_.CreateShl(words, shift), result);
        }
        return b_.CreateBitCast(result, from->getType());
    }

    /// Each register of the result is chosen from a permutation of each register of the source.
    Value *permuteWords(const Permuter &permuter, Value *words, Value *indices) {
        const auto registerAt = [&](Value *vector, unsigned first) {
            return b_.CreateShuffleVector(vector, createSequentialMask(first, permuter.words, 0));
        };
        SmallVector<Value *> parts;
        for (unsigned to = 0; to < lanes_.count(); to += permuter.words) {
            Value *wanted = registerAt(indices, to);
            Value *part = nullptr;
            for (unsigned from = 0; from < lanes_.count(); from += permuter.words) {
                Value *taken = b_.CreateIntrinsic(wanted->getType(), permuter.intrinsic,
                                                  {registerAt(words, from), wanted});
                part =
                    from == 0
                        ? taken
                        : b_.CreateSelect(b_.CreateICmpSGE(wanted, ConstantInt::get(wanted->getType(), from)),
                                          taken, part);
            }
            parts.push_back(part);
        }
        return parts.size() == 1 ? parts[0] : concatenateVectors(b_, parts);
    }

    Lanes &lanes_;
    IRBuilder<> &b_;
    CallInst &call_;
    bool isUniform_;
};

} // namespace

Shape shapeOfCollective(const CallInst &call, ShapeOf shapeOf, unsigned lanes) {
    bool isUniform = primitiveOf(call) == Primitive::Ballot;
    if (primitiveOf(call) == Primitive::Shuffle)
        isUniform = shapeOf(call.getArgOperand(0)).isUniform() || shapeOf(call.getArgOperand(1)).isUniform();
    else if (primitiveOf(call) == Primitive::Reduce)
        isUniform = clusterOf(call, lanes) == lanes;
    return isUniform ? Shape::uniform() : Shape::varying();
}

void emitCollective(Lanes &lanes, CallInst &call) {
    Value *result = Collective(lanes, call).emit();
    if (lanes.shape(&call).isUniform())
        lanes.form(&call).base = result;
    else
        lanes.form(&call).leaves = {result};
}

} // namespace nadir::compiler
