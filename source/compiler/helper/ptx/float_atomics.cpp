// In global memory, the instruction for adding floats atomically flushes subnormal operands and results.
//
// That changes nothing where the term is at least 2^-100. A subnormal sum is then below half of its last
// place, and a sum that cancels it leaves 0 or at least 2^-124. Smaller terms take a loop of exchanges.

#include "compiler/helper/idle_atomics.h"
#include "compiler/helper/ptx/steps.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {

using namespace llvm;

void keepSubnormalSums(Function &function) {
    for (AtomicRMWInst *add : instructionsOf<AtomicRMWInst>(function)) {
        if (add->getOperation() != AtomicRMWInst::FAdd || !add->getType()->isFloatTy() ||
            add->getPointerAddressSpace() == LocalSpace)
            continue;
        IRBuilder<> b(add);
        Value *term = add->getValOperand();
        Value *isTiny = b.CreateAnd(b.CreateFCmpOLT(term, ConstantFP::get(add->getType(), 0x1p-100)),
                                    b.CreateFCmpOGT(term, ConstantFP::get(add->getType(), -0x1p-100)));
        if (isTiny == b.getFalse())
            continue;
        Instruction *tiny = nullptr;
        Instruction *large = nullptr;
        SplitBlockAndInsertIfThenElse(isTiny, add, &tiny, &large);
        PHINode *old = IRBuilder<>(add).CreatePHI(add->getType(), 2);
        add->replaceAllUsesWith(old);
        add->moveBefore(large);
        // PTX has no subtraction, so LLVM makes the loop of that.
        b.SetInsertPoint(tiny);
        AtomicRMWInst *exact =
            b.CreateAtomicRMW(AtomicRMWInst::FSub, add->getPointerOperand(), b.CreateFNeg(term),
                              add->getAlign(), add->getOrdering(), add->getSyncScopeID());
        old->addIncoming(add, add->getParent());
        old->addIncoming(exact, exact->getParent());
        // Most tiny terms are zeros.
        skipIfIdle(*exact);
    }
}

} // namespace nadir::compiler
