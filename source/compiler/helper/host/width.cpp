// One vector at a time leaves the CPU waiting for each result. More lanes keep several in flight, until they
// no longer fit the registers.

#include "compiler/helper/host/width.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/loops.h"
#include "compiler/helper/simd/elementwise.h"
#include "compiler/helper/simd/lanes.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <bit>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// How many times the usual lanes suit an innermost loop. Nothing if it does not care.
std::optional<unsigned> factorFor(const Loop &loop, const Divergence &divergence, const HostIsa &isa) {
    const DataLayout &layout = loop.getHeader()->getDataLayout();
    const auto varies = [&](const Value *value) { return !divergence.shapeOf(value).isLinear(); };
    SmallPtrSet<const Value *, 16> live;
    for (const PHINode &phi : loop.getHeader()->phis())
        if (varies(&phi))
            live.insert(&phi);
    if (live.empty())
        return std::nullopt;
    bool diverges = false;
    for (const BasicBlock *block : loop.blocks()) {
        diverges = diverges || divergence.diverges(block);
        for (const Instruction &instruction : *block) {
            if (primitiveOf(instruction) == Primitive::Barrier)
                return std::nullopt;
            // Lanes that go one by one have nothing to gain.
            if (const Value *address = getLoadStorePointerOperand(&instruction);
                instruction.isAtomic() || (address != nullptr && varies(address)))
                return 1;
            for (const Value *operand : instruction.operands())
                if (llvm::isa<Instruction>(operand) && loop.isLoopInvariant(operand) && varies(operand))
                    live.insert(operand);
        }
    }
    constexpr uint64_t temporaryBytes = 4 * sizeof(float);
    uint64_t bytes = temporaryBytes;
    for (const Value *value : live)
        bytes += layout.getTypeStoreSize(value->getType());
    const auto fitting =
        static_cast<unsigned>(uint64_t{isa.vectorRegisters} * isa.vectorBytes / (bytes * isa.wideLanes));
    // The more lanes, the longer they wait for the last to leave.
    return std::clamp(std::bit_floor(fitting), 1U, diverges ? 2U : hostMostLanes / isa.wideLanes);
}

/// Whether a work-item that shares nothing fills registers by itself. Lanes would only add transpositions.
bool movesWholeVectors(Function &item, const HostIsa &isa) {
    const auto isWhole = [&](Type *type) {
        return type->isVectorTy() && item.getDataLayout().getTypeStoreSize(type) >= isa.vectorBytes;
    };
    const auto stores = instructionsOf<StoreInst>(item);
    return !stores.empty() &&
           all_of(stores, [&](StoreInst *store) { return isWhole(getLoadStoreType(store)); }) &&
           item.getArg(LocalMemoryParameter)->use_empty() && !reaches(item, [&](const Instruction &each) {
               // A built-in function of a vector has been split into its elements.
               const auto *insert = dyn_cast<InsertElementInst>(&each);
               return isBarrier(each) || llvm::isa<ExtractElementInst>(each) ||
                      (insert != nullptr && !llvm::isa<PoisonValue>(insert->getOperand(0)));
           });
}

bool mayTakeLock(const Instruction &attempt) {
    const auto *update = dyn_cast<AtomicRMWInst>(&attempt);
    return !attempt.use_empty() &&
           (isa<AtomicCmpXchgInst>(attempt) ||
            (update != nullptr &&
             is_contained({AtomicRMWInst::Xchg, AtomicRMWInst::Or}, update->getOperation())));
}

} // namespace

bool hasLoop(const Function &item) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
    FindFunctionBackedges(item, edges);
    return !edges.empty();
}

bool mayHaveIndexVectors(Function &function) {
    return any_of(instructionsOf<ExtractElementInst>(function), [](const ExtractElementInst *element) {
        const auto *type = cast<FixedVectorType>(element->getVectorOperandType());
        return llvm::isa<BinaryOperator, IntrinsicInst>(element->getVectorOperand()) &&
               type->isIntOrIntVectorTy() && type->getScalarSizeInBits() >= 32 && type->getNumElements() <= 4;
    });
}

void dropIdleUnrollHints(Function *function) {
    const auto hasVariableIndex = [](const Instruction &instruction) {
        if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
            return !is_contained({GlobalSpace, LocalSpace}, address->getAddressSpace()) ||
                   llvm::isa<GlobalVariable>(getUnderlyingObject(address));
        return llvm::isa<ExtractElementInst, InsertElementInst, SwitchInst>(instruction) ||
               isCollective(primitiveOf(instruction));
    };
    const LoopInfo loops{DominatorTree(*function)};
    for (const Loop *loop : loops.getLoopsInPreorder())
        if (hasUnrollTransformation(loop) == TM_ForcedByUser &&
            none_of(loop->blocks(),
                    [&](const BasicBlock *block) { return any_of(*block, hasVariableIndex); }))
            loop->setLoopID(nullptr);
}

bool takesLock(Function &function) {
    const LoopInfo loops{DominatorTree(function)};
    return any_of(instructionsOf<Instruction>(function), [&](const Instruction *attempt) {
        const Loop *loop = loops.getLoopFor(attempt->getParent());
        Function *callee = definedCallee(*attempt);
        if (loop == nullptr || (callee == nullptr && !mayTakeLock(*attempt)))
            return false;
        while (loop != nullptr && endsByCounting(*loop))
            loop = loop->getParentLoop();
        if (loop == nullptr)
            return false;
        if (callee != nullptr)
            return reaches(*callee, [](const Instruction &each) {
                return mayTakeLock(each) && isa<Constant, Argument>(each.getOperand(1));
            });
        // The operands are the address, and the value to expect or to store.
        return loop->isLoopInvariant(attempt->getOperand(0)) && loop->isLoopInvariant(attempt->getOperand(1));
    });
}

bool onlyStreams(Function &item) {
    const Divergence divergence(item, *parameterFor(item, Primitive::LocalId), 2);
    return divergence.loops().empty() &&
           all_of(instructionsOf<Instruction>(item), [&](const Instruction *access) {
               constexpr int64_t widestStride = 32;
               const Value *address = getLoadStorePointerOperand(access);
               const Shape shape = address != nullptr ? divergence.shapeOf(address) : Shape::uniform();
               return shape.isLinear() && std::abs(shape.stride) <= widestStride;
           });
}

unsigned chooseWidth(Function &item, const HostIsa &isa, bool stridesByGrid) {
    if (item.getParent()->getInstructionCount() > longestWidened)
        return isa.wideLanes;
    if (movesWholeVectors(item, isa))
        return 1;
    // Each round is a visit to another page, which had better fetch several cache lines.
    if (stridesByGrid && hasLoop(item) && item.getInstructionCount() <= longestWidened / 4)
        return hostMostLanes;
    const Divergence divergence(item, *parameterFor(item, Primitive::LocalId), isa.wideLanes);
    std::optional<unsigned> factor;
    for (const Loop *loop : divergence.loops().getLoopsInPreorder())
        if (const auto own = loop->isInnermost() ? factorFor(*loop, divergence, isa) : std::nullopt)
            factor = std::min(*own, factor.value_or(*own));
    const bool callsMath = any_of(instructionsOf<CallInst>(item),
                                  [](const CallInst *call) { return !elementwiseOperation(*call).empty(); });
    return isa.wideLanes * factor.value_or(callsMath ? 2 : 1);
}

} // namespace nadir::compiler
