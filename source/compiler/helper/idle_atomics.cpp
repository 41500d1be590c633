// A relaxed update that leaves its value as it is cannot be told from a relaxed load: it orders nothing, and
// whoever would have read what it wrote reads the same from the write before it. A locked instruction takes
// the cache line from every other core, and a load shares it.
//
// A fence that releases could pair with the write. But on x86 and in PTX, every earlier store is visible once
// that fence has passed.

#include "compiler/helper/idle_atomics.h"

#include "compiler/helper/passes.h"
#include "compiler/helper/program.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace nadir::compiler {

using namespace llvm;

void skipIfIdle(AtomicRMWInst &update) {
    if (update.getOrdering() != AtomicOrdering::Monotonic || update.isVolatile())
        return;
    IRBuilder<> b(&update);
    LoadInst *seen = b.CreateAlignedLoad(update.getType(), update.getPointerOperand(), update.getAlign());
    // Where nobody can wait for the result, a plain load serves and may become a gather. x86 reads each
    // aligned element at once.
    if (!update.use_empty())
        seen->setAtomic(AtomicOrdering::Monotonic, update.getSyncScopeID());
    Type *bits = b.getIntNTy(update.getType()->getScalarSizeInBits());
    Value *after = buildAtomicRMWValue(update.getOperation(), b, seen, update.getValOperand());
    Value *changes = b.CreateICmpNE(b.CreateBitCast(after, bits), b.CreateBitCast(seen, bits));
    Instruction *write = SplitBlockAndInsertIfThen(changes, &update, false);
    PHINode *old = IRBuilder<>(&update).CreatePHI(update.getType(), 2);
    update.replaceAllUsesWith(old);
    update.moveBefore(write);
    old->addIncoming(seen, seen->getParent());
    old->addIncoming(&update, update.getParent());
    if (old->use_empty())
        old->eraseFromParent();
}

void skipIdleAtomics(Function &function) {
    using enum AtomicRMWInst::BinOp;
    for (AtomicRMWInst *update : instructionsOf<AtomicRMWInst>(function))
        if (is_contained({Min, Max, UMin, UMax, FMin, FMax, And, Or}, update->getOperation()) &&
            update->getPointerAddressSpace() != LocalSpace)
            skipIfIdle(*update);
}

} // namespace nadir::compiler
