#include "compiler/helper/host/memory_plans.h"

#include "compiler/helper/evolution.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/loops.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr uint64_t lineBytes = 64;

const Value *addressIn(const Instruction &instruction) {
    if (const auto *modify = dyn_cast<AtomicRMWInst>(&instruction))
        return modify->getPointerOperand();
    if (const auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
        return exchange->getPointerOperand();
    return getLoadStorePointerOperand(&instruction);
}

/// Whether it may touch memory that other groups can change.
bool mayTouchGlobal(const Instruction &instruction) {
    if (const Value *address = addressIn(instruction))
        return is_contained({GlobalSpace, GenericSpace}, address->getType()->getPointerAddressSpace());
    const auto *fence = dyn_cast<FenceInst>(&instruction);
    if (fence != nullptr)
        return fence->getSyncScopeID() != SyncScope::SingleThread;
    return instruction.mayReadOrWriteMemory() && !primitiveOf(instruction);
}

/// Whether another group may learn from it how far this one has come.
bool communicates(const Instruction &instruction) {
    return mayTouchGlobal(instruction) && (instruction.isAtomic() || instruction.isVolatile());
}

void mark(Instruction &access, unsigned kind, uint64_t number) {
    LLVMContext &context = access.getContext();
    Constant *value = ConstantInt::get(Type::getInt32Ty(context), std::min<uint64_t>(number, INT32_MAX));
    access.setMetadata(kind, MDNode::get(context, ConstantAsMetadata::get(value)));
}

bool isUnseenAdd(const Instruction &instruction) {
    const auto *add = dyn_cast<AtomicRMWInst>(&instruction);
    return add != nullptr && add->use_empty() && !add->isVolatile() &&
           add->getOrdering() == AtomicOrdering::Monotonic && add->getPointerAddressSpace() == GlobalSpace &&
           is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub}, add->getOperation()) &&
           (add->getType()->isIntegerTy(32) || add->getType()->isIntegerTy(64));
}

} // namespace

uint64_t markStreamingStores(Function &item, unsigned lanes) {
    const auto instructions = instructionsOf<Instruction>(item);
    struct Buffer {
        uint64_t bytes = 0;
        SmallVector<Instruction *, 1> stores;
        bool isWrittenOnce = true;
    };
    const DominatorTree dominators(item);
    const LoopInfo loops(dominators);
    DenseMap<const Value *, Buffer> buffers;
    for (Instruction *access : instructions) {
        if (!isa<LoadInst, StoreInst>(access) || !mayTouchGlobal(*access))
            continue;
        Buffer &buffer = buffers[getUnderlyingObject(addressIn(*access), 0)];
        // The accesses of one buffer are mostly those of neighbouring work-items.
        buffer.bytes =
            std::max<uint64_t>(buffer.bytes, item.getDataLayout().getTypeStoreSize(getLoadStoreType(access)));
        buffer.isWrittenOnce &= isa<StoreInst>(access) && loops.getLoopFor(access->getParent()) == nullptr;
        buffer.isWrittenOnce &=
            lanes > 1 || item.getDataLayout().getTypeStoreSize(getLoadStoreType(access)) % lineBytes == 0;
        buffer.stores.push_back(access);
    }
    // The thread itself sees such a store at once, so a buffer that is read after all only costs time. But
    // other threads may see it after later stores, until the fence at the end of the groups. No work-item of
    // another group may look before then, unless this one tells it to.
    if (reaches(item, communicates))
        return 0;
    uint64_t bytes = 0;
    bool streams = false;
    for (const auto &[start, buffer] : buffers) {
        bytes += buffer.bytes;
        streams = streams || buffer.isWrittenOnce;
        for (Instruction *store : buffer.stores)
            if (buffer.isWrittenOnce)
                mark(*store, LLVMContext::MD_nontemporal, 1);
    }
    return streams ? bytes : 0;
}

void streamWholeLines(Function &item) {
    for (StoreInst *store : instructionsOf<StoreInst>(item)) {
        if (!store->hasMetadata(LLVMContext::MD_nontemporal))
            continue;
        IRBuilder<> b(store);
        Value *offset =
            b.CreateAnd(b.CreatePtrToInt(store->getPointerOperand(), b.getInt64Ty()), lineBytes - 1);
        Instruction *streamed = nullptr;
        Instruction *cached = nullptr;
        SplitBlockAndInsertIfThenElse(
            b.CreateAnd(b.CreateIsNotNull(item.getArg(StreamParameter)), b.CreateIsNull(offset)), store,
            &streamed, &cached);
        // LLVM would join the two stores again. As it is volatile, this one stays.
        auto *copy = cast<StoreInst>(store->clone());
        copy->setAlignment(Align(lineBytes));
        copy->setVolatile(true);
        copy->insertBefore(streamed);
        store->setMetadata(LLVMContext::MD_nontemporal, nullptr);
        store->moveBefore(cached);
    }
}

void markPrefetches(Function &item, uint32_t groupItems) {
    if (groupItems == 0)
        return;
    auto loads = instructionsOf<LoadInst>(item);
    erase_if(loads, [](const LoadInst *load) { return !mayTouchGlobal(*load); });
    DenseMap<const Value *, uint64_t> bytes;
    for (const LoadInst *load : loads)
        bytes[getUnderlyingObject(load->getPointerOperand(), 0)] +=
            item.getDataLayout().getTypeStoreSize(load->getType());
    for (LoadInst *load : loads)
        mark(*load, item.getContext().getMDKindID(prefetchMark),
             bytes[getUnderlyingObject(load->getPointerOperand(), 0)] * groupItems);
}

bool stridesByGrid(Function &item) {
    const LoopInfo loops{DominatorTree(item)};
    return any_of(instructionsOf<BinaryOperator>(item), [&](const BinaryOperator *sum) {
        const Loop *loop = loops.getLoopFor(sum->getParent());
        return loop != nullptr && sum->getOpcode() == Instruction::Add &&
               any_of(std::array{0U, 1U}, [&](unsigned side) {
                   const auto isCounter = [&](const PHINode &phi) {
                       return followsFrom(sum->getOperand(side), &phi);
                   };
                   return followsFrom(sum->getOperand(1 - side), parameterFor(item, Primitive::GroupCount)) &&
                          any_of(loop->getHeader()->phis(), [&](const PHINode &phi) {
                              return isCounter(phi) && any_of(phi.incoming_values(), [&](const Value *next) {
                                         return followsFrom(next, sum);
                                     });
                          });
               });
    });
}

SmallVector<Instruction *> longStepsOf(Function &item, bool includesUnknown) {
    constexpr int64_t shortestStep = 1024;
    Evolution evolution(item);
    SmallVector<Instruction *> accesses = instructionsOf<Instruction>(item);
    erase_if(accesses, [&](Instruction *access) {
        const Loop *loop = evolution.loops.getLoopFor(access->getParent());
        return loop == nullptr || !isa<LoadInst, StoreInst>(access) || !mayTouchGlobal(*access) ||
               loop->isLoopInvariant(addressIn(*access)) ||
               evolution.stepOf(*access).value_or(includesUnknown ? shortestStep : 0) < shortestStep;
    });
    return accesses;
}

void markLongSteps(Function &item, bool includesUnknown) {
    for (Instruction *access : longStepsOf(item, includesUnknown))
        mark(*access, item.getContext().getMDKindID(longStepMark), 1);
}

bool markDeferrableAdds(Function &item) {
    // Additions commute, and a relaxed one orders nothing. So it may come late if its result is not used,
    // nobody waits for it, and no access that is ordered after it can see it. Only an atomic, a volatile
    // access or a fence can wait, or order another group's accesses. Those of its own group follow it in the
    // control flow, as any barrier between them does.
    if (reaches(item, [](const Instruction &each) { return communicates(each) && !isUnseenAdd(each); }))
        return false;
    // Any other access that may follow an addition might be to the same place.
    const auto mayNotice = [](const Instruction &each) { return mayTouchGlobal(each) && !isUnseenAdd(each); };
    df_iterator_default_set<const BasicBlock *> leadingToAccess;
    for (const BasicBlock &block : item)
        if (any_of(block, mayNotice))
            for ([[maybe_unused]] const BasicBlock *earlier :
                 inverse_depth_first_ext(&block, leadingToAccess)) {
            }
    bool found = false;
    for (BasicBlock &block : item) {
        bool isFollowed = any_of(successors(&block),
                                 [&](const BasicBlock *next) { return leadingToAccess.contains(next); });
        for (Instruction &instruction : reverse(block)) {
            isFollowed = isFollowed || mayNotice(instruction);
            if (isFollowed || !isUnseenAdd(instruction))
                continue;
            mark(instruction, item.getContext().getMDKindID(deferrableMark), 1);
            found = true;
        }
    }
    return found;
}

} // namespace nadir::compiler
