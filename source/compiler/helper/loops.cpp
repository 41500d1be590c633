#include "compiler/helper/loops.h"

#include <llvm/IR/Instructions.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

bool isCounted(const Instruction &test, const Loop &loop) {
    SmallPtrSet<const Value *, 16> seen{&test};
    for (SmallVector<const Instruction *> open{&test}; !open.empty();) {
        const Instruction *step = open.pop_back_val();
        // Any other phi depends on the branches that lead to it.
        if (step->mayReadFromMemory() || (isa<PHINode>(step) && step->getParent() != loop.getHeader()))
            return false;
        for (const Value *operand : step->operands())
            if (!loop.isLoopInvariant(operand) && seen.insert(operand).second)
                open.push_back(cast<Instruction>(operand));
    }
    return true;
}

} // namespace

bool followsFrom(const Value *value, const Value *source, unsigned steps) {
    return value == source || (steps != 0 && isa<BinaryOperator, CastInst>(value) &&
                               any_of(cast<Instruction>(value)->operands(), [&](const Value *operand) {
                                   return followsFrom(operand, source, steps - 1);
                               }));
}

bool endsByCounting(const Loop &loop) {
    const BasicBlock *latch = loop.getLoopLatch();
    const auto ends = [&](const BasicBlock *block) {
        return loop.isLoopExiting(block) && isCounted(*block->getTerminator(), loop);
    };
    return latch != nullptr && (ends(loop.getHeader()) || ends(latch));
}

} // namespace nadir::compiler
