#include "compiler/helper/functions.h"
#include "compiler/helper/host/frame.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/simd/divergence.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// The block that follows a barrier.
struct Resumption {
    BasicBlock *block;
    /// The values that have been computed again in it.
    DenseMap<Value *, Value *> recomputed{0};
};

using Resumptions = DenseMap<const BasicBlock *, Resumption *>;

/// The barriers after which `value` may be used before the next barrier. It is not restored at those that it
/// only crosses, so the work does not grow with their number.
SmallVector<Resumption *> resumptionsThatUse(Instruction &value, const Resumptions &resumptions) {
    SmallVector<BasicBlock *> open;
    for (const Use &use : value.uses()) {
        auto *user = cast<Instruction>(use.getUser());
        open.push_back(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use) : user->getParent());
    }
    SmallVector<Resumption *> found;
    for (SmallPtrSet<BasicBlock *, 16> seen{value.getParent()}; !open.empty();) {
        BasicBlock *block = open.pop_back_val();
        if (!seen.insert(block).second)
            continue;
        if (Resumption *resumption = resumptions.lookup(block))
            found.push_back(resumption);
        else
            append_range(open, predecessors(block));
    }
    return found;
}

/// Whether a value follows from the parameters in a few cheap steps, as ids and addresses do.
bool isCheapToRecompute(Value *value, int &budget) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (instruction == nullptr)
        return true;
    if (isa<PHINode, FreezeInst>(instruction) || instruction->mayReadOrWriteMemory() ||
        instruction->isIntDivRem() || !isSafeToSpeculativelyExecute(instruction))
        return false;
    // Scalar arithmetic mostly folds into addresses or leaves the loop over sub-groups.
    budget -= instruction->getType()->isVectorTy() || instruction->getType()->isFloatingPointTy() ? 4 : 1;
    return budget >= 0 && all_of(instruction->operands(),
                                 [&](Value *operand) { return isCheapToRecompute(operand, budget); });
}

Value *recompute(Value *value, Resumption &resumption) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (instruction == nullptr)
        return value;
    if (Value *known = resumption.recomputed.lookup(value))
        return known;
    Instruction *copy = instruction->clone();
    for (Use &operand : copy->operands())
        operand = recompute(operand, resumption);
    copy->insertBefore(resumption.block->getTerminator());
    return resumption.recomputed[value] = copy;
}

/// A value that lives across barriers, and what stands for it after each.
struct Survivor {
    Instruction *value;
    SmallVector<std::pair<BasicBlock *, Value *>> restored;
};

/// The values of a vectorized item that all sub-groups agree on. Nothing if they may part before a barrier.
///
/// The analysis is the one for lanes, with whole sub-groups in their place. If every barrier has the lanes of
/// the entry, then each branch on the way to it is decided alike by all, whatever the program does elsewhere.
std::optional<DenseSet<const Value *>> findGroupValues(Function &item, ArrayRef<CallInst *> barriers) {
    const auto differs = [&](const Value &value) {
        if (const auto *parameter = dyn_cast<Argument>(&value))
            return parameter->getArgNo() < static_cast<unsigned>(Primitive::GroupId) ||
                   is_contained({FirstItemParameter, FrameParameter}, parameter->getArgNo());
        // Memory may change between two sub-groups' turns, unless it is an argument.
        if (const auto *load = dyn_cast<LoadInst>(&value)) {
            const auto *block = dyn_cast<Argument>(getUnderlyingObject(load->getPointerOperand()));
            return block == nullptr || !block->hasNoAliasAttr();
        }
        // Each sub-group would freeze in its own way.
        const auto &instruction = cast<Instruction>(value);
        return isa<AllocaInst, FreezeInst>(instruction) || instruction.mayReadOrWriteMemory();
    };
    const Divergence divergence(item, differs, 2);
    if (any_of(barriers, [&](const CallInst *barrier) {
            return divergence.entryOf(barrier->getParent()).source != &item.getEntryBlock();
        }))
        return std::nullopt;
    DenseSet<const Value *> values;
    for (const Instruction *value : instructionsOf<Instruction>(item))
        if (divergence.shapeOf(value).isUniform() &&
            divergence.entryOf(value->getParent()).source == &item.getEntryBlock() &&
            value->getType()->isIntOrPtrTy() && value->getType()->getScalarSizeInBits() <= 64)
            values.insert(value);
    return values;
}

/// Where a value is written when it is computed, and where it is read after a barrier.
struct Slot {
    Argument *frame;
    uint64_t written, read;
    Align alignment;
};

Survivor preserve(Instruction &value, ArrayRef<Resumption *> crossed, function_ref<Slot()> takeSlot) {
    Survivor survivor{&value, {}};
    if (int budget = 24; isCheapToRecompute(&value, budget)) {
        for (Resumption *resumption : crossed)
            survivor.restored.emplace_back(resumption->block, recompute(&value, *resumption));
        return survivor;
    }
    Type *type = value.getType();
    const Slot slot = takeSlot();
    IRBuilder<> b(isa<PHINode>(value) ? value.getParent()->getFirstNonPHI() : value.getNextNode());
    const auto at = [&](uint64_t offset) { return b.CreatePtrAdd(slot.frame, b.getInt64(offset)); };
    b.CreateAlignedStore(&value, at(slot.written), slot.alignment);
    for (const Resumption *resumption : crossed) {
        b.SetInsertPoint(resumption->block->getTerminator());
        survivor.restored.emplace_back(resumption->block,
                                       b.CreateAlignedLoad(type, at(slot.read), slot.alignment));
    }
    return survivor;
}

SmallVector<CallInst *> barriersOf(Function &function) {
    SmallVector<CallInst *> calls = instructionsOf<CallInst>(function);
    erase_if(calls, [](const CallInst *call) { return !isBarrier(*call); });
    return calls;
}

/// While the callee's frame says that it waits at a barrier, the caller waits at one too, and then calls
/// again.
void repeatWhileWaiting(CallInst &call) {
    Value *state = call.getArgOperand(parameterWith(*call.getCalledFunction(), frameAttribute)->getArgNo());
    IRBuilder<> b(&call);
    b.CreateStore(b.getInt32(0), state);
    BasicBlock *again = call.getParent()->splitBasicBlock(&call);
    BasicBlock *done = again->splitBasicBlock(call.getNextNode());
    BasicBlock *wait = BasicBlock::Create(b.getContext(), "", call.getFunction(), done);
    again->getTerminator()->eraseFromParent();
    b.SetInsertPoint(again);
    b.CreateCondBr(b.CreateIsNull(b.CreateLoad(b.getInt32Ty(), state)), done, wait);
    b.SetInsertPoint(wait);
    callPrimitive(b, Primitive::Barrier);
    b.CreateBr(again);
}

class BarrierSplitter {
public:
    BarrierSplitter(Function &function, Plan &plan)
        : function_(function), plan_(plan), frame_(parameterWith(function, frameAttribute)) {}

    void run() {
        reserveInFrame(function_, 0, Align(sizeof(uint32_t)));
        const SmallVector<CallInst *> barriers = barriersOf(function_);
        if (isKernel(function_)) {
            groupValues_ = findGroupValues(function_, barriers);
            plan_.inStep = groupValues_.has_value();
            plan_.barriers = barriers.size();
        }
        resumptions_.reserve(barriers.size());
        for (CallInst *call : reverse(barriers)) {
            call->getParent()->splitBasicBlock(call->getNextNode());
            resumptions_.push_back({call->getParent()->splitBasicBlock(call)});
            call->eraseFromParent();
        }
        std::ranges::reverse(resumptions_);
        BasicBlock &entry = function_.getEntryBlock();
        const auto values = instructionsOf<Instruction>(function_);
        entry.splitBasicBlock(entry.begin());
        const std::vector<AllocaInst *> variables = makeVariables(values);
        returnAtBarriers();
        DominatorTree dominators(function_);
        PromoteMemToReg(variables, dominators);
    }

private:
    Slot takeSlot(Instruction &value) {
        if (groupValues_ && groupValues_->contains(&value)) {
            const uint64_t offset = 2 * sizeof(uint64_t) * plan_.groupWords++;
            return {function_.getArg(GroupFrameParameter), offset + sizeof(uint64_t), offset,
                    Align(sizeof(uint64_t))};
        }
        const DataLayout &layout = function_.getDataLayout();
        const Align alignment = std::min(layout.getABITypeAlign(value.getType()), Align(64));
        const uint64_t offset =
            reserveInFrame(function_, layout.getTypeAllocSize(value.getType()), alignment);
        return {frame_, offset, offset, alignment};
    }

    /// Each value that lives across a barrier becomes a variable, which is assigned again after its barriers.
    std::vector<AllocaInst *> makeVariables(ArrayRef<Instruction *> values) {
        Resumptions resumptionAt;
        for (Resumption &resumption : resumptions_)
            resumptionAt[resumption.block] = &resumption;
        std::vector<Survivor> survivors;
        for (Instruction *value : values) {
            // The allocas, which hold nothing from one instruction to the next, stay ahead of every start.
            if (isa<AllocaInst>(value)) {
                value->moveBefore(function_.getEntryBlock().getTerminator());
                continue;
            }
            const SmallVector<Resumption *> crossed = resumptionsThatUse(*value, resumptionAt);
            if (!crossed.empty())
                survivors.push_back(preserve(*value, crossed, [&] { return takeSlot(*value); }));
        }
        std::vector<AllocaInst *> variables;
        for (const Survivor &survivor : survivors) {
            variables.push_back(DemoteRegToStack(*survivor.value));
            for (const auto &[block, value] : survivor.restored)
                IRBuilder<>(block->getTerminator()).CreateStore(value, variables.back());
        }
        return variables;
    }

    void returnAtBarriers() {
        const bool isItem = isKernel(function_);
        for (ReturnInst *exit :
             isItem ? SmallVector<ReturnInst *>{} : instructionsOf<ReturnInst>(function_)) {
            IRBuilder<> b(exit);
            b.CreateStore(b.getInt32(0), frame_);
        }
        auto *start = cast<BranchInst>(function_.getEntryBlock().getTerminator());
        IRBuilder<> b(start);
        SwitchInst *dispatch = b.CreateSwitch(isItem ? cast<Value>(function_.getArg(ResumeParameter))
                                                     : b.CreateLoad(b.getInt32Ty(), frame_),
                                              start->getSuccessor(0));
        start->eraseFromParent();
        Type *result = function_.getReturnType();
        for (const auto [position, resumption] : enumerate(resumptions_)) {
            ConstantInt *number = b.getInt32(position + 1);
            Instruction *arrival = resumption.block->getSinglePredecessor()->getTerminator();
            b.SetInsertPoint(arrival);
            if (!isItem)
                b.CreateStore(number, frame_);
            Value *unused = result->isVoidTy() ? nullptr : PoisonValue::get(result);
            replaceInstruction(*arrival, b.CreateRet(isItem ? number : unused));
            dispatch->addCase(number, resumption.block);
        }
    }

    Function &function_;
    Plan &plan_;
    Argument *frame_;
    std::optional<DenseSet<const Value *>> groupValues_;
    std::vector<Resumption> resumptions_;
};

} // namespace

void splitAtBarriers(Module &module, Plan &plan, const Passes &passes) {
    const Functions waiting = functionsReaching(module, isBarrier);
    for (Function *callee : waiting)
        for (CallInst *call : callsTo(*callee))
            repeatWhileWaiting(*call);
    for (Function *function : waiting) {
        if (isKernel(*function))
            passes.run(*function, vectorizablePipeline);
        BarrierSplitter(*function, plan).run();
    }
}

} // namespace nadir::compiler
