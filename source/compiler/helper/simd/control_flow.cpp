// Control flow. Blocks are laid out one after another, each nested inside its dominator and skipped when no
// lane is in it. An edge only records, in variables, which lanes take it and what they bring to the phis.
// Where branches are uniform those variables are plain flags, and LLVM threads them back into jumps.

#include "compiler/helper/simd/widen.h"

#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

class Linearizer {
public:
    explicit Linearizer(Lanes &lanes) : lanes_(lanes), b_(lanes.builder()), divergence_(lanes.divergence()) {}

    /// Returns the variables that it has made.
    std::vector<AllocaInst *> run() {
        BasicBlock *entry = divergence_.blocks().front();
        Type *resultType = b_.getCurrentFunctionReturnType();
        if (const auto *leaves = dyn_cast<StructType>(resultType))
            for (Type *leaf : leaves->elements())
                results_.push_back(declare(PoisonValue::get(leaf)));
        places_[entry].mask = lanes_.mask();
        emitContents(entry);
        Value *result = resultType->isVoidTy() ? nullptr : Constant::getNullValue(resultType);
        for (const auto [position, variable] : enumerate(results_))
            result = b_.CreateInsertValue(result, read(variable), position);
        b_.CreateRet(result);
        return std::move(variables_);
    }

private:
    struct Place {
        /// The lanes that are on their way here, or just a flag if the block has another's mask.
        AllocaInst *arrivals = nullptr;
        /// Of a block that is its own source: its lanes.
        Value *mask = nullptr;
        /// If one scalar test says whether any lane comes here: its result.
        Value *wanted = nullptr;
        /// Of a loop's header.
        BasicBlock *loopEnd = nullptr;
    };

    const Loop *loopOf(const BasicBlock *block) const { return divergence_.loops().getLoopFor(block); }
    const BasicBlock *sourceOf(const BasicBlock *block) const { return divergence_.entryOf(block).source; }
    Type *maskType() const { return lanes_.vectorOf(b_.getInt1Ty()); }
    Value *read(AllocaInst *variable) { return b_.CreateLoad(variable->getAllocatedType(), variable); }

    AllocaInst *declare(Constant *initial) {
        variables_.push_back(lanes_.newVariable(initial->getType()));
        b_.CreateStore(initial, variables_.back());
        return variables_.back();
    }

    /// Starts the variables of blocks afresh, so that none carries a value around an enclosing loop.
    void declare(ArrayRef<BasicBlock *> blocks) {
        for (BasicBlock *block : blocks) {
            places_[block].arrivals =
                declare(Constant::getNullValue(sourceOf(block) == block ? maskType() : b_.getInt1Ty()));
            for (PHINode &phi : block->phis()) {
                const Shape shape = lanes_.shape(&phi);
                Lanes::Form &variables = phis_[&phi];
                if (shape.isLinear())
                    variables.base = declare(PoisonValue::get(phi.getType()));
                if (shape.guarded)
                    variables.guard = declare(PoisonValue::get(b_.getInt1Ty()));
                for (const Leaf &leaf :
                     shape.isExact() ? SmallVector<Leaf>{} : leavesOf(phi.getType(), lanes_.layout()))
                    variables.leaves.push_back(declare(PoisonValue::get(lanes_.vectorOf(leaf.type))));
            }
        }
    }

    /// Whether any lane is on its way to the block.
    Value *isWanted(BasicBlock *block) {
        if (places_[block].wanted != nullptr)
            return places_[block].wanted;
        Value *arrivals = read(places_[block].arrivals);
        return sourceOf(block) == block ? b_.CreateIsNotNull(lanes_.bitsOf(arrivals)) : arrivals;
    }

    void emit(ArrayRef<BasicBlock *> blocks) {
        for (BasicBlock *block : blocks) {
            if (divergence_.loops().isLoopHeader(block)) {
                emitLoop(block);
            } else if (divergence_.entryOf(block).certain) {
                emitContents(block);
            } else {
                BasicBlock *body = lanes_.newBlock();
                BasicBlock *next = lanes_.newBlock();
                b_.CreateCondBr(isWanted(block), body, next);
                b_.SetInsertPoint(body);
                emitContents(block);
                continueAt(next);
            }
        }
    }

    void continueAt(BasicBlock *block) {
        b_.CreateBr(block);
        b_.SetInsertPoint(block);
    }

    void emitLoop(BasicBlock *header) {
        Place &place = places_[header];
        declare(divergence_.afterLoop(header));
        BasicBlock *top = lanes_.newBlock();
        place.loopEnd = lanes_.newBlock();
        continueAt(top);
        emitContents(header);
        b_.CreateCondBr(isWanted(header), top, place.loopEnd);
        b_.SetInsertPoint(place.loopEnd);
        emit(divergence_.afterLoop(header));
    }

    /// The block, then those nested in it.
    void emitContents(BasicBlock *block) {
        Place &place = places_[block];
        if (place.arrivals != nullptr) {
            if (sourceOf(block) == block)
                place.mask = read(place.arrivals);
            b_.CreateStore(Constant::getNullValue(place.arrivals->getAllocatedType()), place.arrivals);
        }
        lanes_.setMask(places_[sourceOf(block)].mask);
        for (Instruction &instruction : *block) {
            b_.SetCurrentDebugLocation(instruction.getDebugLoc());
            if (auto *phi = dyn_cast<PHINode>(&instruction))
                readPhi(*phi);
            else if (!instruction.isTerminator())
                emitInstruction(lanes_, instruction);
        }
        declare(divergence_.nestedIn(block));
        if (const auto *branch = dyn_cast<BranchInst>(block->getTerminator()))
            emitBranch(block, *branch);
        else if (const auto *exit = dyn_cast<ReturnInst>(block->getTerminator());
                 exit != nullptr && !results_.empty())
            recordResult(exit->getReturnValue());
        emit(divergence_.nestedIn(block));
    }

    /// The lanes that return arrive nowhere.
    void recordResult(Value *result) {
        const Leaves values = lanes_.leaves(result);
        for (const auto [value, variable] : zip_equal(values, results_))
            b_.CreateStore(b_.CreateSelect(lanes_.mask(), value, read(variable)), variable);
    }

    void readPhi(const PHINode &phi) {
        const auto value = [&](Value *variable) {
            return variable != nullptr ? read(cast<AllocaInst>(variable)) : nullptr;
        };
        const Lanes::Form &variables = phis_[&phi];
        lanes_.form(&phi) = {value(variables.base), value(variables.guard),
                             to_vector<1>(map_range(variables.leaves, value))};
    }

    /// Where values that rise with the lane are to lie below a bound, some lane does so only if the first
    /// does. That is sound only where all lanes are active. Null for any other condition.
    Value *testFirstLane(Value *condition, bool outcome) {
        auto *compare = dyn_cast<ICmpInst>(condition);
        if (compare == nullptr || !compare->getOperand(0)->getType()->isIntegerTy())
            return nullptr;
        auto predicate = outcome ? compare->getPredicate() : compare->getInversePredicate();
        Value *rising = compare->getOperand(0);
        Value *bound = compare->getOperand(1);
        if (!lanes_.shape(bound).isUniform()) {
            std::swap(rising, bound);
            predicate = CmpInst::getSwappedPredicate(predicate);
        }
        const bool isBelow =
            ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate) ||
            (predicate == CmpInst::ICMP_EQ && isa<Constant>(bound) && cast<Constant>(bound)->isNullValue());
        return isBelow && lanes_.shape(bound).isUniform() &&
                       risesWithLane(
                           *rising, [&](const Value *value) { return lanes_.shape(value); }, lanes_.count(),
                           lanes_.layout())
                   ? b_.CreateICmp(predicate, lanes_.base(rising), lanes_.base(bound))
                   : nullptr;
    }

    void emitBranch(BasicBlock *block, const BranchInst &branch) {
        Value *mask = lanes_.mask();
        if (branch.isUnconditional()) {
            takeEdge(block, branch.getSuccessor(0), mask);
            return;
        }
        if (divergence_.diverges(block)) {
            // Not `and`: an inactive lane's condition may be poison.
            Value *condition = lanes_.vector(branch.getCondition());
            for (const unsigned arm : {0, 1})
                if (BasicBlock *target = branch.getSuccessor(arm); lanes_.maskIsFull() &&
                                                                   target->getSinglePredecessor() == block &&
                                                                   loopOf(target) == loopOf(block))
                    places_[target].wanted = testFirstLane(branch.getCondition(), arm == 0);
            takeEdge(block, branch.getSuccessor(0), b_.CreateLogicalAnd(mask, condition));
            takeEdge(block, branch.getSuccessor(1), b_.CreateLogicalAnd(mask, b_.CreateNot(condition)));
            return;
        }
        const std::array<BasicBlock *, 2> arms{lanes_.newBlock(), lanes_.newBlock()};
        BasicBlock *join = lanes_.newBlock();
        b_.CreateCondBr(lanes_.base(branch.getCondition()), arms[0], arms[1]);
        const Loop *loop = loopOf(block);
        for (unsigned arm = 0; arm < arms.size(); ++arm) {
            BasicBlock *target = branch.getSuccessor(arm);
            b_.SetInsertPoint(arms[arm]);
            takeEdge(block, target, mask);
            const bool emptiesLoop =
                loop != nullptr && !loop->contains(target) && sourceOf(block) == sourceOf(loop->getHeader());
            b_.CreateBr(emptiesLoop ? places_[loop->getHeader()].loopEnd : join);
        }
        b_.SetInsertPoint(join);
    }

    void takeEdge(BasicBlock *from, BasicBlock *to, Value *mask) {
        AllocaInst *arrivals = places_[to].arrivals;
        b_.CreateStore(sourceOf(to) == to ? b_.CreateOr(read(arrivals), mask) : b_.getTrue(), arrivals);

        const bool blend = !divergence_.entryOf(to).together;
        for (PHINode &phi : to->phis()) {
            Value *incoming = phi.getIncomingValueForBlock(from);
            const Lanes::Form &variables = phis_[&phi];
            if (variables.base != nullptr)
                b_.CreateStore(lanes_.base(incoming), variables.base);
            if (variables.guard != nullptr)
                b_.CreateStore(lanes_.guard(incoming), variables.guard);
            if (variables.leaves.empty())
                continue;
            const Leaves values = lanes_.leaves(incoming);
            for (const auto [value, variable] : zip_equal(values, variables.leaves))
                b_.CreateStore(blend ? b_.CreateSelect(mask, value, read(cast<AllocaInst>(variable))) : value,
                               variable);
        }
    }

    Lanes &lanes_;
    IRBuilder<> &b_;
    const Divergence &divergence_;
    std::unordered_map<const BasicBlock *, Place> places_;
    /// A phi's variables, in the places of its form's values.
    std::unordered_map<const PHINode *, Lanes::Form> phis_;
    /// The leaves of what the function returns.
    SmallVector<AllocaInst *> results_;
    std::vector<AllocaInst *> variables_;
};

} // namespace

void emitBody(Lanes &lanes) {
    const std::vector<AllocaInst *> variables = Linearizer(lanes).run();
    DominatorTree dominators(*lanes.builder().GetInsertBlock()->getParent());
    PromoteMemToReg(variables, dominators);
}

} // namespace nadir::compiler
