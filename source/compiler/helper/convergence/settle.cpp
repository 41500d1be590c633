// Lanes that part at a branch join again at the first block that they both reach in the same round of the
// loops around it. That is right for loops as people write them. But a producer's optimizer may have merged
// an inner loop into an outer one, or led one arm of a branch round another loop, and then a valid program
// comes to one barrier in different rounds. This file finds such loops and rebuilds them.

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/primitives.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

void markCallsThatMeet(Module &module) {
    DenseMap<Function *, unsigned> companies;
    for (const Company company : {ActiveLanes, WholeSubGroup, WholeGroup})
        for (Function *function : functionsReaching(
                 module, [&](const Instruction &each) { return (companyOf(each) & company) != 0; }))
            companies[function] |= company;
    for (const auto &[function, company] : companies) {
        function->setConvergent();
        function->addFnAttr(Attribute::NoMerge);
        for (CallInst *call : callsTo(*function))
            setCompany(*call, company);
    }
}

SmallVector<Instruction *> meetingsIn(const Loop &loop, unsigned companies) {
    SmallVector<Instruction *> meetings;
    for (BasicBlock *block : loop.blocks())
        for (Instruction &instruction : *block)
            if ((companyOf(instruction) & companies) != 0)
                meetings.push_back(&instruction);
    return meetings;
}

/// Finds the meetings of an outermost loop that its rounds may keep apart.
class NestCheck {
public:
    NestCheck(const Loop &nest, const Divergence &divergence, const PostDominatorTree &postDominators)
        : nest_(nest), divergence_(divergence), postDominators_(postDominators) {}

    /// The companies of those meetings, or 0.
    unsigned companiesToGather(bool wasIrreducible) const {
        // Programs do use sub-group operations under a divergent `if`, and expect the active lanes, as
        // hardware gives them. So those are gathered only where the lanes that are missing have nowhere else
        // to go.
        if (mayLackLanes(WholeSubGroup) &&
            (wasIrreducible ||
             any_of(nest_.blocks(), [&](const BasicBlock *block) { return startsDetour(block); })))
            return WholeSubGroup | WholeGroup;
        return mayLackLanes(WholeGroup) ? WholeGroup : Alone;
    }

private:
    /// Lanes that have left the nest cannot come back, so a meeting that has all the others lacks none.
    bool mayLackLanes(Company company) const {
        return any_of(meetingsIn(nest_, company), [&](const Instruction *meeting) {
            return !divergence_.hasAllLanesOf(nest_, meeting->getParent());
        });
    }

    /// Whether lanes part here, and all come to one block before any meeting, but some only by starting a new
    /// round of a loop that has meetings.
    bool startsDetour(const BasicBlock *branch) const {
        const DomTreeNode *node = divergence_.diverges(branch) ? postDominators_[branch]->getIDom() : nullptr;
        const BasicBlock *join = node != nullptr ? node->getBlock() : nullptr;
        if (join == nullptr || !nest_.contains(join))
            return false;
        const Loop *roundOf = nullptr;
        SmallPtrSet<const BasicBlock *, 16> seen{join};
        for (SmallVector<const BasicBlock *> open{branch}; !open.empty();) {
            const BasicBlock *block = open.pop_back_val();
            for (const BasicBlock *next : successors(block)) {
                const Loop *loop = divergence_.loops().getLoopFor(next);
                if (loop != nullptr && loop->getHeader() == next && loop->contains(block) &&
                    loop->contains(join) && (roundOf == nullptr || loop->contains(roundOf)))
                    roundOf = loop;
                if (!seen.insert(next).second)
                    continue;
                if (any_of(*next, isMeeting))
                    return false;
                open.push_back(next);
            }
        }
        return roundOf != nullptr && !meetingsIn(*roundOf, WholeSubGroup).empty();
    }

    const Loop &nest_;
    const Divergence &divergence_;
    const PostDominatorTree &postDominators_;
};

/// The edges by which lanes enter a nest and its meetings. Each is a block's only way on.
using Entrances = SmallVector<BranchInst *>;

/// Puts a new loop around the nest. A lane that comes to a meeting notes which, and ends its round. The next
/// round starts when all lanes have done so, and it starts with that meeting.
void gatherAt(const Entrances &entrances) {
    Function &function = *entrances.front()->getFunction();
    IRBuilder<> b(&function.getEntryBlock(), function.getEntryBlock().begin());
    AllocaInst *place = b.CreateAlloca(b.getInt32Ty());
    BasicBlock *header = BasicBlock::Create(b.getContext(), "gather", &function);
    BasicBlock *latch = BasicBlock::Create(b.getContext(), "gathered", &function);
    IRBuilder<>(latch).CreateBr(header);
    b.SetInsertPoint(header);
    SwitchInst *choice =
        b.CreateSwitch(b.CreateLoad(b.getInt32Ty(), place), entrances.front()->getSuccessor(0));
    for (const auto [number, entrance] : enumerate(entrances)) {
        if (number != 0)
            choice->addCase(b.getInt32(number), entrance->getSuccessor(0));
        IRBuilder<>(entrance).CreateStore(b.getInt32(number), place);
        entrance->setSuccessor(0, number == 0 ? header : latch);
    }
}

void settleLoops(Function &function, const Passes &passes) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
    FindFunctionBackedges(function, backEdges);
    if (backEdges.empty())
        return;
    const bool wasIrreducible = isIrreducible(function);
    passes.run(function, vectorizablePipeline);

    SmallVector<std::pair<BasicBlock *, SmallVector<Instruction *>>> nests;
    {
        const Divergence divergence = analyzeLanes(function);
        const PostDominatorTree postDominators(function);
        for (const Loop *nest : divergence.loops())
            if (const unsigned companies =
                    NestCheck(*nest, divergence, postDominators).companiesToGather(wasIrreducible))
                nests.emplace_back(nest->getLoopPreheader(), meetingsIn(*nest, companies));
    }
    if (nests.empty())
        return;
    SmallVector<Entrances> entrancesOfNests;
    for (const auto &[preheader, meetings] : nests) {
        Entrances &entrances = entrancesOfNests.emplace_back(1, cast<BranchInst>(preheader->getTerminator()));
        for (Instruction *meeting : meetings)
            entrances.push_back(cast<BranchInst>(
                meeting->getParent()->splitBasicBlock(meeting)->getSinglePredecessor()->getTerminator()));
    }
    // With every value that crosses an edge in memory, edges can be moved freely.
    passes.run(function, "reg2mem");
    for_each(entrancesOfNests, gatherAt);
    passes.run(function, "mem2reg");
    passes.run(function, vectorizablePipeline);
}

} // namespace

Divergence analyzeLanes(Function &function, bool loadsMayDiffer) {
    const auto differs = [&](const Value &value) {
        if (const auto *parameter = dyn_cast<Argument>(&value))
            return !isKernel(function) ||
                   function.getAttributes().hasParamAttr(parameter->getArgNo(), variesAttribute);
        if (const auto *load = dyn_cast<LoadInst>(&value)) {
            const auto *block = dyn_cast<Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets());
            return loadsMayDiffer && (block == nullptr || !block->hasByValAttr());
        }
        const auto primitive = primitiveOf(cast<Instruction>(value));
        return isa<AllocaInst>(value) || (primitive && primitive < Primitive::GroupId) ||
               primitive == Primitive::Lane;
    };
    constexpr unsigned widestSubGroup = 32;
    return {function, differs, widestSubGroup};
}

void settleConvergence(Module &module, const Passes &passes) {
    markCallsThatMeet(module);
    for (Function *function : definedFunctions(module)) {
        // The kernel's own copies of its arguments would hide that they are the same in all lanes.
        passes.run(*function, "sroa<preserve-cfg>,early-cse");
        if (any_of(instructions(*function), isMeeting))
            settleLoops(*function, passes);
    }
}

} // namespace nadir::compiler
