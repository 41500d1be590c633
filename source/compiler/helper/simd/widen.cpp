#include "compiler/helper/simd/widen.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/primitives.h"
#include "compiler/helper/simd/collectives.h"
#include "compiler/helper/simd/elementwise.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstVisitor.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Gives the leaves of an instruction that is not exactly linear.
class Widener : public InstVisitor<Widener, Leaves> {
public:
    explicit Widener(Lanes &lanes) : lanes_(lanes), b_(lanes.builder()) {}

    Leaves visitInstruction(Instruction &instruction) { return lanes_.inEachLane(instruction); }
    Leaves visitLoadInst(LoadInst &load) { return widenLoad(lanes_, load); }
    Leaves visitStoreInst(StoreInst &store) { return widenStore(lanes_, store); }
    Leaves visitAtomicRMWInst(AtomicRMWInst &atomic) { return widenAtomic(lanes_, atomic); }

    Leaves visitUnaryOperator(UnaryOperator &operation) {
        return byLeaf(operation,
                      [&](ArrayRef<Value *> in) { return b_.CreateUnOp(operation.getOpcode(), in[0]); });
    }

    Leaves visitBinaryOperator(BinaryOperator &operation) {
        return byLeaf(operation, [&](ArrayRef<Value *> in) {
            // The lanes of a divisor may be constants that differ, with 0 in one that is inactive.
            return operation.isIntDivRem() && !isa<Constant>(operation.getOperand(1))
                       ? divide(operation.getOpcode(), in[0], in[1])
                       : b_.CreateBinOp(operation.getOpcode(), in[0], in[1]);
        });
    }

    Leaves visitCmpInst(CmpInst &compare) {
        return byLeaf(compare, [&](ArrayRef<Value *> in) {
            return b_.CreateCmp(compare.getPredicate(), in[0], in[1]);
        });
    }

    Leaves visitFreezeInst(FreezeInst &freeze) {
        return byLeaf(freeze, [&](ArrayRef<Value *> in) { return b_.CreateFreeze(in[0]); });
    }

    Leaves visitSelectInst(SelectInst &select) {
        Value *condition = select.getCondition();
        const bool whole = lanes_.shape(condition).isUniform() && !condition->getType()->isVectorTy();
        return byLeaf(select, [&](ArrayRef<Value *> in) {
            return b_.CreateSelect(whole ? lanes_.base(condition) : in[0], in[1], in[2]);
        });
    }

    Leaves visitCastInst(CastInst &cast) {
        if (leafCount(cast.getSrcTy()) != leafCount(cast.getDestTy()))
            return regroupBits(cast);
        Type *type = lanes_.vectorOf(cast.getType()->getScalarType());
        return byLeaf(cast,
                      [&](ArrayRef<Value *> in) { return b_.CreateCast(cast.getOpcode(), in[0], type); });
    }

    Leaves visitGetElementPtrInst(GetElementPtrInst &address) {
        if (address.getType()->isVectorTy())
            return visitInstruction(address);
        // Uniform operands stay scalar, which is how gather instructions want their base.
        SmallVector<Value *> operands;
        for (Value *operand : address.operands())
            operands.push_back(lanes_.shape(operand).isUniform() ? lanes_.base(operand)
                                                                 : lanes_.vector(operand));
        return {b_.CreateGEP(address.getSourceElementType(), operands[0], ArrayRef(operands).drop_front())};
    }

    Leaves visitExtractElementInst(ExtractElementInst &extract) {
        const Leaves elements = lanes_.leaves(extract.getVectorOperand());
        Value *result = elements[0];
        for (unsigned i = 1; i < elements.size(); ++i)
            result = whereIndexIs(extract.getIndexOperand(), i, elements[i], result);
        return {result};
    }

    Leaves visitInsertElementInst(InsertElementInst &insert) {
        Leaves elements = lanes_.leaves(insert.getOperand(0));
        Value *element = lanes_.vector(insert.getOperand(1));
        for (unsigned i = 0; i < elements.size(); ++i)
            elements[i] = whereIndexIs(insert.getOperand(2), i, element, elements[i]);
        return elements;
    }

    Leaves visitShuffleVectorInst(ShuffleVectorInst &shuffle) {
        Leaves both = lanes_.leaves(shuffle.getOperand(0));
        both.append(lanes_.leaves(shuffle.getOperand(1)));
        Leaves result;
        for (const int index : shuffle.getShuffleMask())
            result.push_back(index < 0 ? PoisonValue::get(both[0]->getType())
                                       : both[static_cast<size_t>(index)]);
        return result;
    }

    Leaves visitExtractValueInst(ExtractValueInst &extract) {
        const Leaves whole = lanes_.leaves(extract.getAggregateOperand());
        const size_t first = firstLeafAt(extract.getAggregateOperand()->getType(), extract.getIndices());
        return Leaves(ArrayRef(whole).slice(first, leafCount(extract.getType())));
    }

    Leaves visitInsertValueInst(InsertValueInst &insert) {
        Leaves whole = lanes_.leaves(insert.getAggregateOperand());
        copy(lanes_.leaves(insert.getInsertedValueOperand()),
             whole.begin() + firstLeafAt(insert.getType(), insert.getIndices()));
        return whole;
    }

    Leaves visitCallInst(CallInst &call) {
        if (definedCallee(call) != nullptr)
            return widenCall(lanes_, call);
        const StringRef operation = elementwiseOperation(call);
        if (operation.empty())
            return visitInstruction(call);
        // What an inactive lane holds might send the function down its slow path.
        SmallVector<Value *> arguments;
        for (Value *argument : call.args())
            arguments.push_back(b_.CreateSelect(lanes_.mask(), lanes_.vector(argument),
                                                ConstantFP::get(lanes_.vectorOf(call.getType()), 1)));
        return {callElementwise(b_, operation, arguments)};
    }

    Leaves visitIntrinsicInst(IntrinsicInst &call) {
        const Intrinsic::ID id = call.getIntrinsicID();
        if (isa<WithOverflowInst>(call) && leafCount(call.getType()) == 2) {
            Value *both = b_.CreateBinaryIntrinsic(id, lanes_.vector(call.getArgOperand(0)),
                                                   lanes_.vector(call.getArgOperand(1)));
            return {b_.CreateExtractValue(both, 0), b_.CreateExtractValue(both, 1)};
        }
        const auto staysScalar = [&](const Use &use) {
            return isVectorIntrinsicWithScalarOpAtArg(id, use.getOperandNo());
        };
        if (!isTriviallyVectorizable(id) || any_of(call.args(), [&](const Use &use) {
                return staysScalar(use) && !lanes_.shape(use).isUniform();
            }))
            return visitInstruction(call);
        return byLeaf(call, [&](ArrayRef<Value *> in) {
            SmallVector<Value *> arguments;
            for (const Use &use : call.args())
                arguments.push_back(staysScalar(use) ? lanes_.base(use) : in[use.getOperandNo()]);
            return b_.CreateIntrinsic(lanes_.vectorOf(call.getType()->getScalarType()), id, arguments);
        });
    }

private:
    size_t leafCount(Type *type) const { return leavesOf(type, lanes_.layout()).size(); }

    size_t firstLeafAt(Type *type, ArrayRef<unsigned> indices) const {
        return static_cast<size_t>(count_if(leavesOf(type, lanes_.layout()), [&](const Leaf &leaf) {
            return std::ranges::lexicographical_compare(leaf.path, indices);
        }));
    }

    /// For an operation that treats each element alike. A scalar operand serves for every element.
    Leaves byLeaf(Instruction &instruction, function_ref<Value *(ArrayRef<Value *>)> emit) {
        SmallVector<Leaves> operands;
        for (Value *operand :
             isa<CallInst>(instruction) ? cast<CallInst>(instruction).args() : instruction.operands())
            operands.push_back(lanes_.leaves(operand));
        IRBuilder<>::FastMathFlagGuard restore(b_);
        if (isa<FPMathOperator>(instruction))
            b_.setFastMathFlags(instruction.getFastMathFlags());
        Leaves result(leafCount(instruction.getType()));
        for (size_t leaf = 0; leaf < result.size(); ++leaf) {
            SmallVector<Value *> inputs;
            for (const Leaves &operand : operands)
                inputs.push_back(operand[operand.size() == 1 ? 0 : leaf]);
            result[leaf] = emit(inputs);
        }
        return result;
    }

    Value *whereIndexIs(Value *index, unsigned position, Value *there, Value *elsewhere) {
        if (const auto *known = dyn_cast<ConstantInt>(index))
            return known->equalsInt(position) ? there : elsewhere;
        Value *indices = b_.CreateZExtOrTrunc(lanes_.vector(index), lanes_.vectorOf(b_.getInt32Ty()));
        return b_.CreateSelect(b_.CreateICmpEQ(indices, ConstantInt::get(indices->getType(), position)),
                               there, elsewhere);
    }

    Value *divide(Instruction::BinaryOps opcode, Value *dividend, Value *divisor) {
        Type *type = divisor->getType();
        if (type->getScalarSizeInBits() > 32) {
            // An inactive lane may hold anything. Its 0 must go before LLVM can fold a division into the
            // choice by the mask, as one 0 makes the whole vector poison.
            Constant *one = ConstantInt::get(type, 1);
            divisor = b_.CreateBinaryIntrinsic(Intrinsic::umax, divisor, one);
            return b_.CreateBinOp(opcode, dividend, b_.CreateSelect(lanes_.mask(), divisor, one));
        }
        // There is no vector division of integers, but that of doubles is exact for these.
        const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
        const auto toReal = [&](Value *value) {
            return b_.CreateCast(isSigned ? Instruction::SIToFP : Instruction::UIToFP, value,
                                 lanes_.vectorOf(b_.getDoubleTy()));
        };
        Value *quotient =
            b_.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI,
                          b_.CreateFDiv(toReal(dividend), toReal(divisor)), type->getWithNewBitWidth(32));
        quotient = b_.CreateTrunc(b_.CreateFreeze(quotient), type);
        const bool wantsQuotient = opcode == Instruction::SDiv || opcode == Instruction::UDiv;
        return wantsQuotient ? quotient : b_.CreateSub(dividend, b_.CreateMul(quotient, divisor));
    }

    /// A bit cast that changes the number of elements, such as from uchar4 to uint.
    Leaves regroupBits(CastInst &cast) {
        const unsigned from = cast.getSrcTy()->getScalarSizeInBits();
        const unsigned to = cast.getDestTy()->getScalarSizeInBits();
        if (std::max(from, to) % std::min(from, to) != 0)
            return visitInstruction(cast);
        Leaves source = lanes_.leaves(cast.getOperand(0));
        for (Value *&leaf : source)
            leaf = b_.CreateBitCast(leaf, lanes_.vectorOf(b_.getIntNTy(from)));
        Type *integers = lanes_.vectorOf(b_.getIntNTy(to));
        Leaves result;
        for (uint64_t bit = 0; bit < from * source.size(); bit += to) {
            Value *value = b_.CreateZExtOrTrunc(b_.CreateLShr(source[bit / from], bit % from), integers);
            for (uint64_t part = from; part < to; part += from)
                value = b_.CreateOr(value,
                                    b_.CreateShl(b_.CreateZExt(source[(bit + part) / from], integers), part));
            result.push_back(b_.CreateBitCast(value, lanes_.vectorOf(cast.getDestTy()->getScalarType())));
        }
        return result;
    }

    Lanes &lanes_;
    IRBuilder<> &b_;
};

/// The base and guard of an instruction that is linear but not uniform.
void emitLinear(Lanes &lanes, Instruction &instruction, Lanes::Form &form) {
    IRBuilder<> &b = lanes.builder();
    if (const LinearRule rule =
            isa<SelectInst>(instruction) ? lanes.divergence().ruleFor(instruction) : LinearRule{};
        rule.condition == LinearRule::Condition::Selected) {
        Value *chosen = instruction.getOperand(rule.operand);
        Value *conditions = b.CreateFreeze(lanes.vector(instruction.getOperand(0)));
        form.base = lanes.base(chosen);
        form.guard = b.CreateAnd(
            lanes.guard(chosen),
            b.CreateIsNull(lanes.bitsOf(rule.operand == 1 ? b.CreateNot(conditions) : conditions)));
        return;
    }
    // Lane 0 may be inactive, so nothing that was promised of the operands can be relied on.
    Instruction *first = lanes.copyOnBases(instruction);
    first->dropPoisonGeneratingAnnotations();
    first->dropUBImplyingAttrsAndMetadata();
    form.base = first;
    if (const auto *disjoint = dyn_cast<PossiblyDisjointInst>(&instruction);
        disjoint != nullptr && disjoint->isDisjoint())
        form.base = b.CreateAdd(first->getOperand(0), first->getOperand(1));
    if (!lanes.shape(&instruction).guarded)
        return;

    // Where an operand's guard fails, its base may be poison. That must not hide the failure, so each test is
    // frozen.
    const LinearRule rule = lanes.divergence().ruleFor(instruction);
    form.guard =
        rule.condition == LinearRule::Condition::None
            ? b.getTrue()
            : lanes.freezeGuard(testLinearRule(
                  b, rule, *first, lanes.shape(instruction.getOperand(rule.operand)).stride, lanes.count()));
    for (const Value *operand : instruction.operands())
        if (lanes.shape(operand).guarded)
            form.guard = b.CreateAnd(form.guard, lanes.guard(operand));
}

} // namespace

void emitInstruction(Lanes &lanes, Instruction &instruction) {
    if (isCollective(primitiveOf(instruction))) {
        emitCollective(lanes, cast<CallInst>(instruction));
        return;
    }
    // The lanes are in step, and from here on LLVM sees their accesses as those of one thread.
    if (primitiveOf(instruction) == Primitive::SubGroupBarrier)
        return;
    const Shape shape = lanes.shape(&instruction);
    Lanes::Form &form = lanes.form(&instruction);
    // Running it once is sound, as a block runs only while some lane is active.
    if (shape.isUniform())
        form.base = lanes.copyOnBases(instruction);
    else if (shape.isLinear())
        emitLinear(lanes, instruction, form);
    const auto widen = [&] { return Widener(lanes).visit(instruction); };
    // A division of vectors is slow enough to be worth a branch.
    if (shape.guarded && instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)))
        form.leaves = lanes.choose(form.guard, [&] { return lanes.spread(form.base, shape.stride); }, widen);
    else if (!shape.isExact())
        form.leaves = widen();
}

} // namespace nadir::compiler
