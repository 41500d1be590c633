#include "compiler/helper/host/rounding.h"

#include "compiler/helper/passes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

bool fuses(const Value &value, const HostIsa &isa) {
    return isa.fusedMultiplyAdd && !value.getType()->getScalarType()->is16bitFPTy();
}

void fuseWithProduct(BinaryOperator &sum) {
    const bool subtracts = sum.getOpcode() == Instruction::FSub;
    if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract())
        return;
    for (const unsigned side : {0, 1}) {
        auto *product = dyn_cast<BinaryOperator>(sum.getOperand(side));
        if (product == nullptr || product->getOpcode() != Instruction::FMul || !product->hasAllowContract() ||
            !product->hasOneUse())
            continue;
        IRBuilder<> b(&sum);
        std::array operands{product->getOperand(0), product->getOperand(1), sum.getOperand(1 - side)};
        if (Value *&negated = operands[side == 0 ? 2 : 0]; subtracts)
            negated = b.CreateFNeg(negated);
        replaceInstruction(sum, b.CreateIntrinsic(sum.getType(), Intrinsic::fma, operands, &sum));
        return;
    }
}

/// A number out of range gives an unspecified integer. LLVM's poison would spread to what uses it, and x86's
/// code generator would leave bits set above those of a narrow type.
void keepWithinType(CastInst &conversion) {
    IRBuilder<> b(&conversion);
    Type *type = conversion.getType();
    Value *real = conversion.getOperand(0);
    Value *integer = type->getScalarSizeInBits() < 32 ? b.CreateFPToSI(real, type->getWithNewBitWidth(32))
                                                      : b.CreateCast(conversion.getOpcode(), real, type);
    replaceInstruction(conversion, b.CreateTrunc(b.CreateFreeze(integer), type));
}

} // namespace

void settleRounding(Function &function, const HostIsa &isa) {
    for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(function)) {
        if (call->getIntrinsicID() != Intrinsic::fmuladd)
            continue;
        IRBuilder<> b(call);
        const SmallVector<Value *> in(call->args());
        replaceInstruction(*call, fuses(*call, isa) ? b.CreateIntrinsic(call->getType(), Intrinsic::fma, in)
                                                    : b.CreateFAdd(b.CreateFMul(in[0], in[1]), in[2]));
    }
    for (CastInst *conversion : instructionsOf<CastInst>(function))
        if (llvm::isa<FPToSIInst, FPToUIInst>(conversion))
            keepWithinType(*conversion);
    for (BinaryOperator *sum : instructionsOf<BinaryOperator>(function))
        if (fuses(*sum, isa))
            fuseWithProduct(*sum);
    for (Instruction *instruction : instructionsOf<Instruction>(function)) {
        if (!llvm::isa<FPMathOperator>(instruction))
            continue;
        FastMathFlags kept;
        kept.setNoNaNs(instruction->hasNoNaNs());
        kept.setNoInfs(instruction->hasNoInfs());
        instruction->copyFastMathFlags(kept);
    }
}

} // namespace nadir::compiler
