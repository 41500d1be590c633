// The rounds that are left out would each have run only the header and the latch, which have no effects. The
// loop is known to end, and none of its values is used after it.

#include "compiler/helper/host/work_group.h"

#include "compiler/helper/evolution.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Whether `condition`, once it is `outcome`, stays so in every later round.
bool staysSo(ScalarEvolution &evolution, const Loop &loop, Value *condition, bool outcome) {
    auto *compare = dyn_cast<ICmpInst>(condition);
    if (compare == nullptr)
        return false;
    return any_of(std::array{0U, 1U}, [&](unsigned moving) {
        const auto *counter = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(compare->getOperand(moving)));
        if (counter == nullptr || counter->getLoop() != &loop ||
            !loop.isLoopInvariant(compare->getOperand(1 - moving)))
            return false;
        const auto predicate = moving == 0 ? compare->getPredicate() : compare->getSwappedPredicate();
        // A counter that starts at the value and never comes back to it.
        if (compare->isEquality())
            return (predicate == CmpInst::ICMP_NE) == outcome && counter->hasNoSelfWrap() &&
                   counter->getStart() == evolution.getSCEV(compare->getOperand(1 - moving));
        return evolution.getMonotonicPredicateType(counter, predicate) ==
               (outcome ? ScalarEvolution::MonotonicallyIncreasing
                        : ScalarEvolution::MonotonicallyDecreasing);
    });
}

/// The edge out of the loop's header on which all further rounds would do nothing.
Use *findIdleEdge(ScalarEvolution &evolution, const Loop &loop) {
    const auto isIdle = [](const BasicBlock *block) {
        return none_of(*block, std::mem_fn(&Instruction::mayHaveSideEffects));
    };
    auto *test = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
    const BasicBlock *latch = loop.getLoopLatch();
    if (test == nullptr || !test->isConditional() || latch == nullptr || latch == loop.getHeader() ||
        loop.getExitingBlock() != latch || !isIdle(latch) || !isIdle(loop.getHeader()) ||
        !evolution.hasLoopInvariantBackedgeTakenCount(&loop))
        return nullptr;
    for (const BasicBlock *block : loop.blocks())
        for (const Instruction &value : *block)
            if (any_of(value.users(),
                       [&](const User *user) { return !loop.contains(cast<Instruction>(user)); }))
                return nullptr;
    for (Use &edge : test->operands())
        if (edge == latch && staysSo(evolution, loop, test->getCondition(), test->getSuccessor(0) == latch))
            return &edge;
    return nullptr;
}

} // namespace

void narrowLoops(Function &entry) {
    Evolution evolution(entry);
    SmallVector<std::pair<const Loop *, Use *>> found;
    for (const Loop *loop : evolution.loops.getLoopsInPreorder())
        if (Use *edge = findIdleEdge(evolution.scalars, *loop))
            found.emplace_back(loop, edge);
    for (const auto &[loop, edge] : found) {
        BasicBlock *latch = loop->getLoopLatch();
        BasicBlock *exit = loop->getExitBlock();
        for (PHINode &phi : exit->phis())
            phi.addIncoming(phi.getIncomingValueForBlock(latch), loop->getHeader());
        latch->removePredecessor(loop->getHeader(), true);
        *edge = exit;
    }
}

} // namespace nadir::compiler
