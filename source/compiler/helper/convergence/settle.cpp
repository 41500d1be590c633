// Lanes that part at a branch join again at the first block that they both reach in the same round of the
// loops around it. That is right for loops as people write them. But a producer's optimizer may have merged
// an inner loop into an outer one, or led one arm of a branch round another loop, and then a valid program
// comes to one barrier in different rounds. This file finds such loops and rebuilds them.

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/lowering/primitives.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr unsigned widestSubGroup = 32;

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
            (wasIrreducible || any_of(nest_.blocks(), [&](const BasicBlock *block) {
                 return startsDetour(block) || endsMergedLoop(block);
             })))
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

    /// Whether some lanes start a loop's next round straight from here, while the others go on to a meeting
    /// that comes before the loop's own end. An inner loop looks so once it is merged, whatever returns it
    /// has.
    bool endsMergedLoop(const BasicBlock *branch) const {
        if (!divergence_.diverges(branch))
            return false;
        const Loop &loop = *divergence_.loops().getLoopFor(branch);
        const auto restarts = [&](const BasicBlock *block) {
            while (block != loop.getHeader() && loop.contains(block) &&
                   block->getSingleSuccessor() != nullptr &&
                   block->getFirstNonPHIOrDbg() == block->getTerminator())
                block = block->getSingleSuccessor();
            return block == loop.getHeader();
        };
        if (count_if(successors(branch), restarts) != 1)
            return false;
        const DominatorTree &dominators = divergence_.dominators();
        SmallVector<BasicBlock *> ends;
        loop.getExitingBlocks(ends);
        // Shuffles are valid among a part of the sub-group, so a `continue` before one means what it says.
        return any_of(meetingsIn(loop, WholeSubGroup), [&](const Instruction *meeting) {
            const BasicBlock *block = meeting->getParent();
            return primitiveOf(*meeting) != Primitive::Shuffle &&
                   dominators.properlyDominates(branch, block) &&
                   any_of(ends, [&](const BasicBlock *end) { return dominators.dominates(block, end); });
        });
    }

    const Loop &nest_;
    const Divergence &divergence_;
    const PostDominatorTree &postDominators_;
};

/// Where lanes have come to different meetings, those of the lowest rank go first: the lanes at the others
/// must wait for them.
unsigned rankOf(const Instruction &meeting) {
    const auto primitive = primitiveOf(meeting);
    if (!primitive)
        return 1; // A call may return without meeting anybody.
    if (companyOf(meeting) == WholeGroup)
        return 3;
    return primitive == Primitive::Shuffle ? 0 : 2;
}

/// An edge by which lanes enter a nest or one of its meetings. It is its block's only way on.
struct Entrance {
    BranchInst *edge;
    unsigned rank;
};

/// Puts a new loop around the nest. A lane that comes to a meeting notes which, and ends its round. The next
/// round starts when all lanes have done so, and it starts with that meeting. The first entrance is the
/// nest's.
void gatherAt(ArrayRef<Entrance> entrances) {
    Function &function = *entrances.front().edge->getFunction();
    IRBuilder<> b(&function.getEntryBlock(), function.getEntryBlock().begin());
    AllocaInst *place = b.CreateAlloca(b.getInt32Ty());
    AllocaInst *rank = b.CreateAlloca(b.getInt32Ty());
    BasicBlock *header = BasicBlock::Create(b.getContext(), "gather", &function);
    BasicBlock *latch = BasicBlock::Create(b.getContext(), "gathered", &function);
    IRBuilder<>(latch).CreateBr(header);
    b.SetInsertPoint(header);
    if (!all_equal(map_range(entrances.drop_front(), std::mem_fn(&Entrance::rank)))) {
        Value *own = b.CreateLoad(b.getInt32Ty(), rank);
        auto *lowest = cast<CallInst>(callPrimitive(
            b, Primitive::Reduce,
            {own, b.getInt32(static_cast<uint32_t>(Combination::UMin)), b.getInt32(widestSubGroup)}));
        setCompany(*lowest, ActiveLanes);
        BasicBlock *onward = BasicBlock::Create(b.getContext(), "first", &function);
        b.CreateCondBr(b.CreateICmpEQ(own, lowest), onward, latch);
        b.SetInsertPoint(onward);
    }
    SwitchInst *choice =
        b.CreateSwitch(b.CreateLoad(b.getInt32Ty(), place), entrances.front().edge->getSuccessor(0));
    for (const auto [number, entrance] : enumerate(entrances)) {
        if (number != 0)
            choice->addCase(b.getInt32(number), entrance.edge->getSuccessor(0));
        b.SetInsertPoint(entrance.edge);
        b.CreateStore(b.getInt32(number), place);
        b.CreateStore(b.getInt32(entrance.rank), rank);
        entrance.edge->setSuccessor(0, number == 0 ? header : latch);
    }
}

struct Gathering {
    BasicBlock *preheader;
    SmallVector<Instruction *> meetings;
};

SmallVector<Gathering> findGatherings(Function &function, bool wasIrreducible, const Passes &passes) {
    passes.run(function, vectorizablePipeline);
    const Divergence divergence = analyzeLanes(function);
    const PostDominatorTree postDominators(function);
    SmallVector<Gathering> gatherings;
    for (const Loop *nest : divergence.loops())
        if (const unsigned companies =
                NestCheck(*nest, divergence, postDominators).companiesToGather(wasIrreducible))
            gatherings.push_back({nest->getLoopPreheader(), meetingsIn(*nest, companies)});
    return gatherings;
}

/// A lane that has come to a call cannot tell whether it will meet anybody there, so of two calls neither is
/// known to go first. This brings their meetings into the open. Returns whether it has inlined any.
bool inlineRivalCalls(ArrayRef<Gathering> gatherings, const Functions &recursive) {
    SmallVector<CallInst *> rivals;
    for (const Gathering &gathering : gatherings)
        for (Instruction *meeting : gathering.meetings)
            if (Function *callee = definedCallee(*meeting);
                gathering.meetings.size() > 1 && callee != nullptr && !recursive.contains(callee))
                rivals.push_back(cast<CallInst>(meeting));
    if (rivals.empty())
        return false;
    Function &caller = *rivals.front()->getFunction();
    uint64_t size = caller.getInstructionCount();
    for (CallInst *call : rivals) {
        size += definedCallee(*call)->getInstructionCount();
        requireRoomToInline(caller, size);
        InlineFunctionInfo unused;
        InlineFunction(*call, unused, false, nullptr, false);
    }
    return true;
}

void settleLoops(Function &function, const Functions &recursive, const Passes &passes) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
    FindFunctionBackedges(function, backEdges);
    if (backEdges.empty())
        return;
    bool wasIrreducible = false;
    SmallVector<Gathering> gatherings;
    do {
        wasIrreducible = wasIrreducible || isIrreducible(function);
        gatherings = findGatherings(function, wasIrreducible, passes);
    } while (inlineRivalCalls(gatherings, recursive));
    if (gatherings.empty())
        return;
    SmallVector<SmallVector<Entrance>> entrancesOfNests;
    for (const auto &[preheader, meetings] : gatherings) {
        auto &entrances = entrancesOfNests.emplace_back();
        entrances.push_back({cast<BranchInst>(preheader->getTerminator()), 0});
        for (Instruction *meeting : meetings) {
            BasicBlock *before = meeting->getParent()->splitBasicBlock(meeting)->getSinglePredecessor();
            entrances.push_back({cast<BranchInst>(before->getTerminator()), rankOf(*meeting)});
        }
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
    return {function, differs, widestSubGroup};
}

void settleConvergence(Module &module, const Passes &passes) {
    markCallsThatMeet(module);
    // The kernel's own copies of its arguments would hide that they are the same in all lanes.
    for (Function *function : definedFunctions(module))
        passes.run(*function, "sroa<preserve-cfg>,early-cse");
    // Callers come first, so that what they inline still has the module's own loops.
    const CallOrder order = orderByCalls(module);
    for (Function *function : reverse(order.calleesFirst))
        if (any_of(instructions(*function), isMeeting))
            settleLoops(*function, order.recursive, passes);
}

} // namespace nadir::compiler
