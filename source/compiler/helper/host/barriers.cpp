#include "compiler/helper/host/frame.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/host/services.h"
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

/// The blocks at whose start `value` is live.
SmallPtrSet<BasicBlock *, 16> liveBlocks(Instruction &value) {
    SmallPtrSet<BasicBlock *, 16> live;
    SmallVector<BasicBlock *> open;
    for (const Use &use : value.uses()) {
        auto *user = cast<Instruction>(use.getUser());
        open.push_back(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use) : user->getParent());
    }
    while (!open.empty())
        if (BasicBlock *block = open.pop_back_val(); block != value.getParent() && live.insert(block).second)
            append_range(open, predecessors(block));
    return live;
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
    const Divergence divergence(item, differs);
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
    ItemParameter frame;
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
    const auto at = [&](uint64_t offset) {
        return b.CreatePtrAdd(value.getFunction()->getArg(slot.frame), b.getInt64(offset));
    };
    b.CreateAlignedStore(&value, at(slot.written), slot.alignment);
    for (const Resumption *resumption : crossed) {
        b.SetInsertPoint(resumption->block->getTerminator());
        survivor.restored.emplace_back(resumption->block,
                                       b.CreateAlignedLoad(type, at(slot.read), slot.alignment));
    }
    return survivor;
}

} // namespace

Barriers splitAtBarriers(Function &item, Frame &frame, const Passes &passes) {
    if (barriersOf(item).empty())
        return {};
    passes.run(item, vectorizablePipeline);
    const auto groupValues = findGroupValues(item, barriersOf(item));
    Barriers result{.inStep = groupValues.has_value()};
    std::vector<Resumption> resumptions;
    for (CallInst *call : barriersOf(item)) {
        call->getParent()->splitBasicBlock(call->getNextNode());
        resumptions.push_back({call->getParent()->splitBasicBlock(call)});
        call->eraseFromParent();
    }

    // The allocas, which hold nothing from one instruction to the next, stay ahead of every start.
    BasicBlock &entry = item.getEntryBlock();
    const auto values = instructionsOf<Instruction>(item);
    BasicBlock *start = entry.splitBasicBlock(entry.begin());
    std::vector<Survivor> survivors;
    for (Instruction *value : values) {
        if (isa<AllocaInst>(value)) {
            value->moveBefore(entry.getTerminator());
            continue;
        }
        const auto live = liveBlocks(*value);
        SmallVector<Resumption *> crossed;
        for (Resumption &resumption : resumptions)
            if (live.contains(resumption.block))
                crossed.push_back(&resumption);
        const auto takeSlot = [&]() -> Slot {
            if (groupValues && groupValues->contains(value)) {
                const uint64_t offset = 2 * sizeof(uint64_t) * result.groupWords++;
                return {GroupFrameParameter, offset + sizeof(uint64_t), offset, Align(sizeof(uint64_t))};
            }
            const DataLayout &layout = item.getDataLayout();
            const Align alignment = std::min(layout.getABITypeAlign(value->getType()), Align(64));
            const uint64_t offset = frame.reserve(layout.getTypeAllocSize(value->getType()), alignment);
            return {FrameParameter, offset, offset, alignment};
        };
        if (!crossed.empty())
            survivors.push_back(preserve(*value, crossed, takeSlot));
    }

    // Each survivor becomes a variable that is assigned again after its barriers.
    std::vector<AllocaInst *> variables;
    for (const Survivor &survivor : survivors) {
        variables.push_back(DemoteRegToStack(*survivor.value));
        for (const auto &[block, value] : survivor.restored)
            IRBuilder<>(block->getTerminator()).CreateStore(value, variables.back());
    }

    IRBuilder<> b(entry.getTerminator());
    SwitchInst *dispatch = b.CreateSwitch(item.getArg(ResumeParameter), start);
    entry.getTerminator()->eraseFromParent();
    for (const Resumption &resumption : resumptions) {
        Instruction *arrival = resumption.block->getSinglePredecessor()->getTerminator();
        replaceInstruction(*arrival, IRBuilder<>(arrival).CreateRet(b.getInt32(++result.count)));
        dispatch->addCase(b.getInt32(result.count), resumption.block);
    }
    DominatorTree dominators(item);
    PromoteMemToReg(variables, dominators);
    return result;
}

} // namespace nadir::compiler
