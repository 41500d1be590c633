#include "compiler/helper/passes.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

using namespace llvm;

void widenMasks(Function &function) {
    const auto wideType = [&](const Value *mask) { return mask->getType()->getWithNewBitWidth(32); };
    const auto crossesBlocks = [](const Instruction *mask, const User *user) {
        return isa<PHINode>(user) || cast<Instruction>(user)->getParent() != mask->getParent();
    };

    MapVector<Instruction *, Value *> widened;
    for (Instruction *mask : instructionsOf<Instruction>(function)) {
        if (!mask->getType()->isVectorTy() || !mask->getType()->isIntOrIntVectorTy(1))
            continue;
        if (isa<PHINode>(mask))
            widened[mask] = IRBuilder<>(mask).CreatePHI(wideType(mask), 2);
        else if (any_of(mask->users(), [&](const User *user) { return crossesBlocks(mask, user); }))
            widened[mask] = IRBuilder<>(mask->getNextNode()).CreateSExt(mask, wideType(mask));
    }
    for (const auto &[mask, wide] : widened) {
        if (auto *phi = dyn_cast<PHINode>(mask)) {
            for (const auto [value, block] : zip_equal(phi->incoming_values(), phi->blocks())) {
                Value *known = widened.lookup(dyn_cast<Instruction>(value));
                cast<PHINode>(wide)->addIncoming(
                    known != nullptr ? known
                                     : IRBuilder<>(block->getTerminator()).CreateSExt(value, wide->getType()),
                    block);
            }
        }
        // The sign bit is what blends and masked moves look at.
        DenseMap<BasicBlock *, Value *> narrowIn;
        for (Use &use : make_early_inc_range(mask->uses())) {
            auto *user = cast<Instruction>(use.getUser());
            if (isa<PHINode>(user) || (!isa<PHINode>(mask) && !crossesBlocks(mask, user)))
                continue;
            Value *&narrow = narrowIn[user->getParent()];
            if (narrow == nullptr)
                narrow = IRBuilder<>(&*user->getParent()->getFirstInsertionPt()).CreateIsNeg(wide);
            use = narrow;
        }
    }
    for (const auto &[mask, wide] : widened)
        if (isa<PHINode>(mask))
            replaceInstruction(*mask,
                               PoisonValue::get(mask->getType())); // Only other such phis still use it.
}

} // namespace nadir::compiler
