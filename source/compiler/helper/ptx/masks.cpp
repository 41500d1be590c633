// The threads of a warp do not stay in step, and nothing brings them together but an instruction that names
// them in a mask. So each collective gets the mask of the lanes that meet there, computed from the control
// flow before anything is optimized. After that, who meets is data, and no pass can change it.
//
// A lane can only learn who else comes to a block from a vote of all who might. So where lanes part on the
// way to a collective, the blocks are laid out in the order of the host's vectorizer, and each is preceded by
// that vote.

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/work_items.h"
#include "compiler/helper/ptx/steps.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

using MasksOfBlocks = DenseMap<const BasicBlock *, Value *>;

class VotingOrder {
public:
    /// `meeting` are the blocks that need a mask.
    VotingOrder(Function &function, const Divergence &divergence, ArrayRef<BasicBlock *> meeting)
        : function_(function), divergence_(divergence), b_(function.getContext()) {
        // In a kernel, a lane that will meet nobody any more goes its own way, and ends. Votes pass over
        // ended lanes. It must not wait for one, as those who have stayed may wait at a barrier until it has
        // ended.
        df_iterator_default_set<BasicBlock *> leading;
        for (BasicBlock &block : function)
            if (!isKernel(function) || any_of(block, isMeeting))
                for (BasicBlock *earlier : inverse_depth_first_ext(&block, leading))
                    ordered_.insert(earlier);
        holdsMeeting_.insert(meeting.begin(), meeting.end());
        // These also count what comes after their loop.
        SmallPtrSet<const BasicBlock *, 32> leadsToMeeting;
        const auto leads = [&](const BasicBlock *block) { return leadsToMeeting.contains(block); };
        for (const BasicBlock *block : reverse(divergence.blocks())) {
            if (any_of(divergence.nestedIn(block), leads))
                holdsMeeting_.insert(block);
            if (holdsMeeting_.contains(block) || any_of(divergence.afterLoop(block), leads))
                leadsToMeeting.insert(block);
        }
    }

    MasksOfBlocks run(Value *entryMask) && {
        for (BasicBlock *block : divergence_.blocks())
            if (ordered_.contains(block))
                for (PHINode &phi : make_early_inc_range(block->phis()))
                    DemotePHIToStack(&phi);
        BasicBlock *entry = &function_.getEntryBlock();
        emitContents(entry, entryMask);
        // A kernel's lanes have all left by now. Those of another function return together.
        if (exit_ != nullptr)
            b_.CreateBr(exit_);
        else
            b_.CreateUnreachable();
        return std::move(masks_);
    }

private:
    BasicBlock *newBlock() const { return BasicBlock::Create(function_.getContext(), "", &function_); }

    /// Whether the lane is on its way to the block.
    AllocaInst *flagOf(const BasicBlock *block) {
        AllocaInst *&flag = flags_[block];
        if (flag == nullptr)
            flag = IRBuilder<>(&function_.getEntryBlock(), function_.getEntryBlock().begin())
                       .CreateAlloca(b_.getInt1Ty());
        return flag;
    }

    Value *isOnItsWayTo(const BasicBlock *block) { return b_.CreateLoad(b_.getInt1Ty(), flagOf(block)); }

    void clearFlags(ArrayRef<BasicBlock *> blocks) {
        for (const BasicBlock *block : blocks)
            if (ordered_.contains(block))
                b_.CreateStore(b_.getFalse(), flagOf(block));
    }

    /// Has the block's edges only note where they lead, and go on at `next`. Those that stay `within` are
    /// kept.
    void divertEdges(BasicBlock *block, BasicBlock *next, const SmallPtrSetImpl<BasicBlock *> &within) {
        Instruction *branch = block->getTerminator();
        for (unsigned arm = 0; arm < branch->getNumSuccessors(); ++arm) {
            BasicBlock *target = branch->getSuccessor(arm);
            if (within.contains(target) || !ordered_.contains(target))
                continue;
            IRBuilder<> edge(newBlock());
            edge.CreateStore(edge.getTrue(), flagOf(target));
            branch->setSuccessor(arm, edge.CreateBr(next)->getParent());
        }
    }

    /// The block, and all that are nested in it at any depth.
    SmallVector<BasicBlock *> withNested(BasicBlock *block) const {
        SmallVector<BasicBlock *> all{block};
        const auto add = [&](ArrayRef<BasicBlock *> blocks) {
            copy_if(blocks, std::back_inserter(all),
                    [&](const BasicBlock *each) { return ordered_.contains(each); });
        };
        for (size_t i = 0; i < all.size(); ++i) {
            add(divergence_.nestedIn(all[i]));
            if (i != 0)
                add(divergence_.afterLoop(all[i]));
        }
        return all;
    }

    /// All lanes of `voters` come by here.
    void emit(ArrayRef<BasicBlock *> blocks, Value *voters) {
        for (BasicBlock *block : blocks) {
            if (!ordered_.contains(block))
                continue;
            clearFlags(divergence_.afterLoop(block));
            BasicBlock *next = newBlock();
            if (!holdsMeeting_.contains(block)) {
                emitUnchanged(block, next);
            } else if (divergence_.loops().isLoopHeader(block)) {
                emitLoop(block, voters, next);
            } else {
                Value *comes = isOnItsWayTo(block);
                const BasicBlock *source = divergence_.entryOf(block).source;
                Value *mask = source == block ? emitBallot(b_, voters, comes) : masks_.lookup(source);
                b_.CreateCondBr(comes, block, next);
                emitContents(block, mask);
                b_.CreateBr(next);
            }
            b_.SetInsertPoint(next);
            emit(divergence_.afterLoop(block), voters);
        }
    }

    /// For a block in which no mask is needed. Its lanes go their own ways, as the takers of a lock must.
    void emitUnchanged(BasicBlock *block, BasicBlock *next) {
        b_.CreateCondBr(isOnItsWayTo(block), block, next);
        const SmallVector<BasicBlock *> all = withNested(block);
        const SmallPtrSet<BasicBlock *, 16> within(all.begin(), all.end());
        for (BasicBlock *each : all) {
            divertEdges(each, next, within);
            deferReturn(each, next);
        }
    }

    /// A header is nested in its preheader, so all lanes that come by enter the loop.
    void emitLoop(BasicBlock *header, Value *entering, BasicBlock *next) {
        BasicBlock *top = newBlock();
        BasicBlock *before = b_.CreateBr(top)->getParent();
        b_.SetInsertPoint(top);
        PHINode *staying = b_.CreatePHI(b_.getInt32Ty(), 2);
        clearFlags(header);
        b_.CreateBr(header);
        emitContents(header, staying);
        Value *again = isOnItsWayTo(header);
        const bool diverges = divergence_.entryOf(header).source == header;
        staying->addIncoming(entering, before);
        staying->addIncoming(diverges ? emitBallot(b_, staying, again) : entering, b_.GetInsertBlock());
        b_.CreateCondBr(again, top, next);
    }

    /// The block, then those nested in it.
    void emitContents(BasicBlock *block, Value *mask) {
        masks_[block] = mask;
        b_.SetInsertPoint(block->getTerminator());
        clearFlags(divergence_.nestedIn(block));
        BasicBlock *next = newBlock();
        divertEdges(block, next, SmallPtrSet<BasicBlock *, 1>());
        deferReturn(block, next);
        b_.SetInsertPoint(next);
        emit(divergence_.nestedIn(block), mask);
    }

    /// A lane that returned at once would go on to its caller's next vote, while others wait for it here.
    void deferReturn(BasicBlock *block, BasicBlock *next) {
        Instruction *end = block->getTerminator();
        if (isKernel(function_) || end->getNumSuccessors() != 0)
            return;
        Type *type = function_.getReturnType();
        if (exit_ == nullptr) {
            exit_ = newBlock();
            IRBuilder<> leave(exit_);
            if (!type->isVoidTy())
                result_ = IRBuilder<>(&function_.getEntryBlock(), function_.getEntryBlock().begin())
                              .CreateAlloca(type);
            leave.CreateRet(result_ != nullptr ? leave.CreateLoad(type, result_) : nullptr);
        }
        IRBuilder<> b(end);
        if (isa<ReturnInst>(end) && result_ != nullptr)
            b.CreateStore(end->getOperand(0), result_);
        replaceInstruction(*end, b.CreateBr(next));
    }

    Function &function_;
    const Divergence &divergence_;
    IRBuilder<> b_;
    /// The blocks that take part in the order.
    SmallPtrSet<const BasicBlock *, 32> ordered_;
    /// Those that need a mask, for themselves or for a block that is nested in them.
    SmallPtrSet<const BasicBlock *, 32> holdsMeeting_;
    DenseMap<const BasicBlock *, AllocaInst *> flags_;
    MasksOfBlocks masks_;
    BasicBlock *exit_ = nullptr;
    AllocaInst *result_ = nullptr;
};

/// The lanes that a kernel starts with. The last warp of a group may lack some.
Value *emitMembers(Function &kernel) {
    IRBuilder<> b(&kernel.getEntryBlock(), kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *absent = b.CreateSub(b.getInt64(ptxWarpSize), Position(b).scalar("SubgroupSize"));
    return b.CreateLShr(b.getInt32(UINT32_MAX), b.CreateTrunc(absent, b.getInt32Ty()));
}

void giveMasks(Function &function, const Functions &takingMasks, const Passes &passes) {
    passes.run(function, vectorizablePipeline);
    SmallVector<CallInst *> calls = instructionsOf<CallInst>(function);
    erase_if(calls, [&](CallInst *call) {
        return !joinsLanes(*call) && !takingMasks.contains(definedCallee(*call));
    });
    const auto blocks = to_vector(map_range(calls, [](CallInst *call) { return call->getParent(); }));
    Value *entryMask = isKernel(function) ? emitMembers(function) : function.getArg(function.arg_size() - 1);

    const Divergence divergence = analyzeLanes(function, true);
    const auto hasAllLanes = [&](const BasicBlock *block) {
        return divergence.entryOf(block).source == &function.getEntryBlock();
    };
    const bool needsVotes = !all_of(blocks, hasAllLanes);
    const MasksOfBlocks masks =
        needsVotes ? VotingOrder(function, divergence, blocks).run(entryMask) : MasksOfBlocks();
    for (const auto [call, block] : zip_equal(calls, blocks)) {
        Value *mask = needsVotes ? masks.at(block) : entryMask;
        if (joinsLanes(*call))
            replaceInstruction(*call, emitWarpOperation(*call, mask));
        else
            call->setArgOperand(call->arg_size() - 1, mask);
    }
}

} // namespace

void computeWarpMasks(Module &module, const Passes &passes) {
    Functions takingMasks;
    for (Function *function : functionsReaching(module, joinsLanes))
        takingMasks.insert(isKernel(*function)
                               ? function
                               : &appendParameters(*function, Type::getInt32Ty(module.getContext())));
    for (Function *function : takingMasks)
        giveMasks(*function, takingMasks, passes);
}

} // namespace nadir::compiler
