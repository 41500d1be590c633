#include "compiler/helper/simd/divergence.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/primitives.h"
#include "compiler/helper/simd/collectives.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/IntrinsicInst.h>

namespace nadir::compiler {

using namespace llvm;

Divergence::Divergence(Function &function, unsigned lanes)
    : lanes_(lanes), dominators_(function), loops_(dominators_) {
    append_range(blocks_, ReversePostOrderTraversal<Function *>(&function));
    const PostDominatorTree postDominators(function);
    followers_.try_emplace(blocks_.front());
    for (BasicBlock *block : drop_begin(blocks_)) {
        followers_.try_emplace(block);
        const DomTreeNode *dominator = dominators_[block]->getIDom();
        const Loop *left = nullptr;
        for (const Loop *loop = loops_.getLoopFor(dominator->getBlock());
             loop != nullptr && !loop->contains(block); loop = loop->getParentLoop())
            left = loop;
        (left != nullptr ? followers_[left->getHeader()].afterLoop : followers_[dominator->getBlock()].nested)
            .push_back(block);

        while (!isWithinLoopOf(block, dominator->getBlock()))
            dominator = dominator->getIDom();
        if (postDominators.dominates(block, dominator->getBlock()) &&
            alwaysLeadsTo(dominator->getBlock(), block))
            certainAfter_[block] = dominator->getBlock();
    }
}

Divergence::Divergence(Function &function, ArrayRef<Shape> parameters, unsigned lanes)
    : Divergence(function, lanes) {
    for (const auto [parameter, shape] : zip_equal(function.args(), parameters))
        shapes_[&parameter] = shape;
    while (sweep()) {
    }
}

Divergence::Divergence(Function &function, const Argument &lane, unsigned lanes)
    : Divergence(function, lanes) {
    for (const Argument *rising :
         {&lane, static_cast<const Argument *>(parameterWith(function, laneAttribute))})
        if (rising != nullptr)
            shapes_[rising] = Shape::linear(1);
    while (sweep()) {
    }
}

Divergence::Divergence(Function &function, Differs differs, unsigned lanes) : Divergence(function, lanes) {
    for (const Argument &parameter : function.args())
        if (differs(parameter))
            shapes_[&parameter] = Shape::varying();
    for (const BasicBlock *block : blocks_)
        for (const Instruction &instruction : *block)
            if (differs(instruction))
                shapes_[&instruction] = Shape::varying();
    while (sweep()) {
    }
}

ArrayRef<BasicBlock *> Divergence::nestedIn(const BasicBlock *block) const {
    return followers_.find(block)->second.nested;
}

ArrayRef<BasicBlock *> Divergence::afterLoop(const BasicBlock *header) const {
    return followers_.find(header)->second.afterLoop;
}

Shape Divergence::shapeOf(const Value *value) const {
    const auto found = shapes_.find(value);
    if (found != shapes_.end())
        return found->second;
    return isa<Instruction>(value) ? Shape{} : Shape::uniform();
}

LinearRule Divergence::ruleFor(const Instruction &instruction) const {
    return findLinearRule(instruction, [this](const Value *value) { return shapeOf(value); }, lanes_);
}

bool Divergence::hasAllLanesOf(const Loop &nest, const BasicBlock *block) const {
    const BasicBlock *source = entryOf(block).source;
    return source == entryOf(nest.getHeader()).source ||
           (loops_.getLoopFor(source) == &nest && dominators_.dominates(source, nest.getLoopLatch()));
}

bool Divergence::diverges(const BasicBlock *block) const {
    const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    return branch != nullptr && branch->isConditional() && !shapeOf(branch->getCondition()).isUniform();
}

bool Divergence::sweep() {
    bool changed = false;
    for (const BasicBlock *block : blocks_) {
        entries_[block] = findEntry(block);
        for (const Instruction &instruction : *block) {
            const Shape before = shapeOf(&instruction);
            const Shape after = before.meet(findShape(instruction));
            shapes_[&instruction] = after;
            changed = changed || after != before;
        }
    }
    for (const Loop *loop : loops_.getLoopsInPreorder()) {
        const BasicBlock *latch = loop->getLoopLatch();
        if (diverges(latch) || entryOf(latch).source != entryOf(loop->getHeader()).source)
            changed = divergentLoops_.insert(loop).second || changed;
    }
    return changed;
}

/// Whether `other` runs at most once for each run of `block`.
bool Divergence::isWithinLoopOf(const BasicBlock *block, const BasicBlock *other) const {
    const Loop *loop = loops_.getLoopFor(other);
    return loop == nullptr || loop->contains(block);
}

/// Whether every lane in `from` comes to `to`, which it dominates, in the same round of the loop around it.
bool Divergence::alwaysLeadsTo(const BasicBlock *from, const BasicBlock *to) const {
    SmallPtrSet<const BasicBlock *, 16> seen{to};
    for (SmallVector<const BasicBlock *> open{from}; !open.empty();) {
        const BasicBlock *block = open.pop_back_val();
        if (succ_empty(block))
            return false;
        for (const BasicBlock *next : successors(block)) {
            if (!dominators_.properlyDominates(from, next) || !isWithinLoopOf(next, from))
                return false;
            if (seen.insert(next).second)
                open.push_back(next);
        }
    }
    return true;
}

Divergence::Entry Divergence::findEntry(const BasicBlock *block) const {
    if (block->isEntryBlock())
        return {block, true, true};
    if (loops_.isLoopHeader(block)) {
        // The lanes that have left no longer care what the header's phis hold.
        const Loop *loop = loops_.getLoopFor(block);
        return {divergentLoops_.contains(loop) ? block : entryOf(loop->getLoopPreheader()).source, true,
                true};
    }
    const BasicBlock *source = entryOf(*pred_begin(block)).source;
    const bool oneSource =
        isWithinLoopOf(block, source) && all_of(predecessors(block), [&](const BasicBlock *previous) {
            return entryOf(previous).source == source && !diverges(previous);
        });
    const BasicBlock *only = block->getSinglePredecessor();
    Entry entry{oneSource ? source : block, oneSource || (only != nullptr && isWithinLoopOf(block, only))};
    if (const BasicBlock *dominator = certainAfter_.lookup(block)) {
        entry.source = entryOf(dominator).source;
        entry.certain = true;
    }
    return entry;
}

Shape Divergence::findShape(const Instruction &instruction) const {
    if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
        if (!entryOf(phi->getParent()).together)
            return Shape::varying();
        Shape shape;
        for (const Value *incoming : phi->incoming_values())
            shape = shape.meet(shapeOf(incoming));
        return shape;
    }
    if (isCollective(primitiveOf(instruction)))
        return shapeOfCollective(
            cast<CallInst>(instruction), [this](const Value *value) { return shapeOf(value); }, lanes_);
    if (definedCallee(instruction) != nullptr)
        return Shape::varying();
    // The same store or copy by every lane is as good as one; the same increment is not.
    const bool repeatable = !instruction.mayHaveSideEffects() ||
                            isa<LoadInst, StoreInst, FenceInst, MemIntrinsic>(instruction) ||
                            isBarrier(instruction) || primitiveOf(instruction) == Primitive::SubGroupBarrier;
    if (repeatable &&
        all_of(instruction.operands(), [&](const Value *operand) { return shapeOf(operand).isUniform(); }))
        return Shape::uniform();
    return instruction.mayHaveSideEffects() || instruction.mayReadFromMemory() ? Shape::varying()
                                                                               : ruleFor(instruction).result;
}

} // namespace nadir::compiler
