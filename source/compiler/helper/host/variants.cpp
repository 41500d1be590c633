// No model of costs holds for every CPU and every input, so these are only guesses at what is worth timing.

#include "compiler/helper/host/variants.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/host/memory_plans.h"
#include "compiler/helper/host/width.h"
#include "compiler/helper/loops.h"
#include "compiler/helper/simd/divergence.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

bool testsForEdges(Function &item, const Plan &plan) {
    const std::array<Value *, 3> places{
        parameterFor(item, plan.merged ? Primitive::LocalId : Primitive::GroupId),
        parameterFor(item, Primitive::GroupId, 1), parameterFor(item, Primitive::GroupId, 2)};
    return any_of(instructions(item), [&](const Instruction &test) {
        return (isa<ICmpInst, MinMaxIntrinsic>(test) || test.getOpcode() == Instruction::URem ||
                test.getOpcode() == Instruction::SRem) &&
               any_of(places, [&](const Value *place) { return followsFrom(test.getOperand(0), place); });
    });
}

} // namespace

bool mayBeTuned(Function &item) {
    return !reaches(item, [](const Instruction &each) { return each.isVolatile() && isa<StoreInst>(each); });
}

std::vector<HostVariant> suggestVariants(Function &item, const Plan &plan, const HostIsa &isa) {
    const uint32_t lanes = plan.layout.lanes;
    const Divergence divergence(item, *parameterFor(item, Primitive::LocalId), std::max(lanes, 2U));
    bool gathers = false;
    bool isScattered = false;
    for (Instruction &access : instructions(item)) {
        const Value *address = getLoadStorePointerOperand(&access);
        const Shape shape = address != nullptr ? divergence.shapeOf(address) : Shape::uniform();
        constexpr int64_t widestStride = 16;
        gathers = gathers || !shape.isLinear();
        isScattered =
            isScattered || !shape.isLinear() || std::abs(shape.stride) > widestStride || access.isAtomic();
    }

    std::vector<HostVariant> suggestions;
    const uint32_t size = plan.shape.groupSize[0];
    const bool hasTail = plan.merged && uint64_t{size} * plan.groupCount[0] % lanes != 0;
    if (plan.groupCount[0] != 0 && (hasTail || testsForEdges(item, plan)))
        suggestions.push_back({.isInterior = true});
    if (lanes == 1 &&
        (plan.fixedLanes != 0 || takesLock(item) || item.getParent()->getInstructionCount() > longestWidened))
        return suggestions;
    if (!plan.stridesByGrid && !longStepsOf(item, false).empty())
        suggestions.push_back({.prefetches = true});
    // Work-items that share nothing cannot tell how many run in step.
    const bool isFree = plan.fixedLanes == 0 && plan.layout.kind != HostLayout::Kind::Flat;
    const bool sharesNothing = !reaches(item, isBarrier) && item.getArg(LocalMemoryParameter)->use_empty();
    if (isFree && lanes > 1 && sharesNothing && isScattered)
        suggestions.push_back({.lanes = 1});
    if (gathers && lanes > 1 && isa.maskedElementBytes != 0)
        suggestions.push_back({.avoidsGathers = true});
    if (isFree && item.getParent()->getInstructionCount() <= longestWidened)
        for (uint32_t other = hostMostLanes; other >= isa.narrowLanes; other /= 2)
            if (other != lanes && (plan.merged || size % other == 0) &&
                other * sizeof(float) >= isa.vectorBytes)
                suggestions.push_back({.lanes = other});
    return suggestions;
}

} // namespace nadir::compiler
