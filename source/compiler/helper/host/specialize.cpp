#include "compiler/helper/host/specialize.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/host/services.h"
#include "compiler/helper/host/width.h"

#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <bit>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Masks and vectors that live through more blocks than this keep the register allocator busy for a minute.
/// Such kernels format text, as with sycl::stream, and gain nothing from lanes.
constexpr size_t mostVectorizedBlocks = 1000;

/// Rows that are shorter than this would leave most of a vector idle.
constexpr uint32_t shortestRow = 4;

/// Whether `value` is `parameter`, which is small, in some type of 32 bits or more.
bool isCastOf(const Value *value, const Argument *parameter) {
    while (isa<ZExtInst, SExtInst, TruncInst>(value) && value->getType()->getScalarSizeInBits() >= 32)
        value = cast<CastInst>(value)->getOperand(0);
    return value == parameter;
}

/// Whether it is the group's id times `size`, plus the local id. A size of 0 stands for the parameter.
bool isGlobalX(BinaryOperator &sum, uint32_t size) {
    using namespace PatternMatch;
    Function &item = *sum.getFunction();
    const auto isGroupStart = [&](Value *value) {
        Value *group = value;
        if (Value *factor = nullptr; size == 0)
            return match(value, m_Mul(m_Value(group), m_Value(factor))) &&
                   isCastOf(group, parameterFor(item, Primitive::GroupId)) &&
                   isCastOf(factor, parameterFor(item, Primitive::GroupSize));
        return (size == 1 || match(value, m_c_Mul(m_Value(group), m_SpecificInt(size))) ||
                (isPowerOf2_32(size) && match(value, m_Shl(m_Value(group), m_SpecificInt(Log2_32(size)))))) &&
               isCastOf(group, parameterFor(item, Primitive::GroupId));
    };
    return match(&sum, m_AddLike(m_Value(), m_Value())) && any_of(std::array{0U, 1U}, [&](unsigned local) {
               return isCastOf(sum.getOperand(local), parameterFor(item, Primitive::LocalId)) &&
                      isGroupStart(sum.getOperand(1 - local));
           });
}

/// Whether an id is used for nothing but these sums.
bool onlyFeeds(const Value &id, ArrayRef<BinaryOperator *> sums) {
    return all_of(id.users(), [&](const User *user) {
        return is_contained(sums, user) ||
               (isa<CastInst, MulOperator, ShlOperator>(user) && onlyFeeds(*user, sums));
    });
}

void mergeGroups(Function &item, const Plan &plan, ArrayRef<BinaryOperator *> sums) {
    const uint32_t size = plan.shape.groupSize[0];
    Argument *x = parameterFor(item, Primitive::LocalId);
    IRBuilder<> b(item.getContext());
    b.SetInsertPointPastAllocas(&item);
    Value *divisor = size != 0 ? cast<Value>(b.getInt32(size)) : parameterFor(item, Primitive::GroupSize);
    Value *local = b.CreateURem(x, divisor);
    x->replaceUsesWithIf(local, [&](const Use &use) { return use.getUser() != local; });
    parameterFor(item, Primitive::GroupId)->replaceAllUsesWith(b.CreateUDiv(x, divisor));
    for (BinaryOperator *sum : sums)
        replaceInstruction(*sum, b.CreateZExt(x, sum->getType()));
    limitParameter(*x, plan.groups.first[0] * size,
                   (plan.groups.end[0] != 0 ? plan.groups.end[0] * size : HostShape::mostItems) - 1);
}

/// Lets only the lanes for which `active` holds go on from the builder's place, at the end of its block.
void skipUnless(IRBuilder<> &b, Value *active) {
    auto *onward = cast<BranchInst>(&*b.GetInsertPoint());
    BasicBlock *idle = BasicBlock::Create(b.getContext(), "", onward->getFunction());
    IRBuilder<>(idle).CreateRet(b.getInt32(0));
    b.CreateCondBr(active, onward->getSuccessor(0), idle);
    onward->eraseFromParent();
}

void assignFlat(IRBuilder<> &b, Function &item, const backend::Extent &known) {
    const auto size = [&](unsigned dimension) -> Value * {
        return known[dimension] != 0 ? cast<Value>(b.getInt32(known[dimension]))
                                     : parameterFor(item, Primitive::GroupSize, dimension);
    };
    Value *index = b.CreateAdd(item.getArg(FirstItemParameter), item.getArg(LaneParameter));
    Value *row = b.CreateUDiv(index, size(0));
    std::array<Value *, 3> ids{b.CreateURem(index, size(0)), b.CreateURem(row, size(1)),
                               b.CreateUDiv(row, size(1))};
    if (known[1] * known[2] == 1)
        ids = {index, b.getInt32(0), b.getInt32(0)};
    for (unsigned dimension = 0; dimension < 3; ++dimension)
        parameterFor(item, Primitive::LocalId, dimension)->replaceAllUsesWith(ids[dimension]);
    skipUnless(b, b.CreateICmpULT(index, b.CreateMul(b.CreateMul(size(0), size(1)), size(2))));
}

} // namespace

bool mayWaitForOthers(Function &item) {
    const auto seesOthers = [](const Instruction &each) {
        const auto *update = dyn_cast<AtomicRMWInst>(&each);
        const bool isGroupsOwn = update != nullptr && update->getPointerAddressSpace() == LocalSpace;
        return !isGroupsOwn && (each.isVolatile() || (each.isAtomic() && !each.use_empty()));
    };
    if (any_of(drop_begin(reachableFrom(item)),
               [&](Function *callee) { return any_of(instructions(*callee), seesOthers); }))
        return true;
    // Waiting takes a loop, which may have several entries.
    CycleInfo cycles;
    cycles.compute(item);
    return any_of(instructionsOf<Instruction>(item), [&](const Instruction *each) {
        return seesOthers(*each) && cycles.getCycle(each->getParent()) != nullptr;
    });
}

bool mayMerge(Function &item, const backend::KernelInfo &info) {
    // Groups that have no barrier and no local memory share nothing, so it does not matter which work-items
    // run side by side. But one that waits for another group's would never let a lane beside it go on.
    return item.getArg(LocalMemoryParameter)->use_empty() &&
           !is_contained(map_range(info.parameters, std::mem_fn(&backend::Parameter::kind)),
                         backend::Parameter::Kind::Local) &&
           !reaches(item, isBarrier) && !mayWaitForOthers(item);
}

void specialize(Function &item, Plan &plan, const HostIsa &isa, const Passes &passes) {
    const HostShape &shape = plan.shape;
    if (plan.fixedLanes != 0)
        parameterFor(item, Primitive::SubGroupSize)
            ->replaceAllUsesWith(ConstantInt::get(Type::getInt32Ty(item.getContext()), plan.fixedLanes));
    if (!shape.isExact())
        return;
    IRBuilder<> b(item.getContext());
    for (const auto [dimension, size] : enumerate(shape.groupSize)) {
        const auto parameter = [&, d = dimension](Primitive primitive) {
            return parameterFor(item, primitive, d);
        };
        parameter(Primitive::GlobalOffset)->replaceAllUsesWith(b.getInt32(0));
        const uint32_t most = HostShape::mostItems / std::max(size, 1U);
        const uint32_t end = plan.groups.end[dimension];
        limitParameter(*parameter(Primitive::GroupId), plan.groups.first[dimension],
                       (end != 0 ? end : most) - 1);
        limitParameter(*parameter(Primitive::GroupCount), 1, most);
        if (const uint32_t count = plan.groupCount[dimension]; count != 0)
            parameter(Primitive::GroupCount)->replaceAllUsesWith(b.getInt32(count));
        if (size == 0)
            continue;
        parameter(Primitive::GroupSize)->replaceAllUsesWith(b.getInt32(size));
        limitParameter(*parameter(Primitive::LocalId), 0, size - 1);
    }
    if (shape.kind != HostShape::Kind::Merged)
        return;
    passes.run(item, "instsimplify,adce");
    const uint32_t size = shape.groupSize[0];
    auto sums = instructionsOf<BinaryOperator>(item);
    erase_if(sums, [&](BinaryOperator *sum) { return !isGlobalX(*sum, size); });
    // Rows that fill a vector lose if a group's id comes to differ within it. They gain where a loop has use
    // for a wider one, or where memory is then read in fewer streams.
    const bool gains =
        hasLoop(item) ? size % hostMostLanes != 0 : shape.groupSize[1] * shape.groupSize[2] > 1;
    if (size != 0 && size % isa.wideLanes == 0 &&
        !(gains && onlyFeeds(*parameterFor(item, Primitive::LocalId), sums) &&
          onlyFeeds(*parameterFor(item, Primitive::GroupId), sums)))
        return;
    mergeGroups(item, plan, sums);
    plan.merged = true;
}

HostLayout chooseLayout(Function &item, const Plan &plan, const HostIsa &isa) {
    using enum HostLayout::Kind;
    const HostShape &shape = plan.shape;
    const bool merged = plan.merged;
    const auto [x, y, z] = shape.groupSize;
    if (const uint32_t lanes = plan.fixedLanes) {
        const bool fills = shape.isExact() ? x % lanes == 0 : shape.kind == HostShape::Kind::Rows;
        return {fills || lanes == 1 ? Rows : Flat, lanes};
    }
    if (any_of(reachableFrom(item), [](Function *function) {
            return function->size() > mostVectorizedBlocks || takesLock(*function);
        }))
        return {merged ? Merged : Rows, 1};
    if (!shape.isExact())
        return shape.kind == HostShape::Kind::Rows ? HostLayout{Rows, isa.wideLanes}
                                                   : HostLayout{Flat, isa.narrowLanes};
    uint32_t lanes =
        plan.variant.lanes != 0 ? plan.variant.lanes : chooseWidth(item, isa, plan.stridesByGrid);
    if (lanes == 1)
        return {merged ? Merged : Rows, 1};
    if (merged)
        return {Merged, lanes};
    while (lanes > isa.wideLanes && x % lanes != 0)
        lanes /= 2;
    if (x >= shortestRow)
        return {Rows, std::min(lanes, std::bit_ceil(x))};
    return {x * y * z == 1 ? Rows : Flat, std::min(isa.narrowLanes, std::bit_ceil(x * y * z))};
}

void assignLanes(Function &item, const Plan &plan) {
    const HostLayout &layout = plan.layout;
    const HostShape &shape = plan.shape;
    const uint32_t lanes = layout.lanes;
    BasicBlock &entry = item.getEntryBlock();
    entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
    IRBuilder<> b(entry.getTerminator());
    parameterFor(item, Primitive::SubGroupSize)->replaceAllUsesWith(b.getInt32(lanes));
    if (lanes == 1) {
        for_each(*item.getParent(), removeCollectives);
        return;
    }
    Argument *lane = item.getArg(LaneParameter);
    limitParameter(*lane, 0, lanes - 1);
    if (layout.kind == HostLayout::Kind::Flat) {
        assignFlat(b, item, shape.groupSize);
        return;
    }
    const bool merged = layout.kind == HostLayout::Kind::Merged;
    Argument *firstX = parameterFor(item, Primitive::LocalId);
    Value *first =
        b.CreateAnd(firstX, ((merged ? HostShape::mostItems : hostMaxGroupSize) - 1) & ~(lanes - 1));
    Value *x = b.CreateAdd(first, lane);
    firstX->replaceUsesWithIf(x, [&](const Use &use) { return use.getUser() != first; });
    const uint64_t row = uint64_t{shape.groupSize[0]} * (merged ? std::max(plan.groupCount[0], 1U) : 1);
    if (merged ? row == 0 || (row % lanes != 0 && !plan.variant.isInterior) : row % lanes != 0) {
        skipUnless(b, b.CreateICmpULT(x, item.getArg(RowEndParameter)));
    }
}

} // namespace nadir::compiler
