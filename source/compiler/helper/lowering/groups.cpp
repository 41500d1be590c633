// Reductions, scans, votes and broadcasts over a sub-group or a work-group.

#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/work_items.h"
#include "compiler/helper/reject.h"

#include <llvm/ADT/StringSwitch.h>
#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr unsigned wholeSubGroup = 32;

std::optional<Combination> combinationNamed(StringRef name) {
    return StringSwitch<std::optional<Combination>>(name)
        .Case("IAdd", Combination::Add)
        .Case("IMul", Combination::Mul)
        .Case("SMin", Combination::SMin)
        .Case("UMin", Combination::UMin)
        .Case("SMax", Combination::SMax)
        .Case("UMax", Combination::UMax)
        .Cases("BitwiseAnd", "LogicalAnd", Combination::And)
        .Cases("BitwiseOr", "LogicalOr", Combination::Or)
        .Cases("BitwiseXor", "LogicalXor", Combination::Xor)
        .Case("FAdd", Combination::FAdd)
        .Case("FMul", Combination::FMul)
        .Case("FMin", Combination::FMin)
        .Case("FMax", Combination::FMax)
        .Default(std::nullopt);
}

/// The work-items that an instruction's scope, its first operand, brings together.
class Group {
public:
    explicit Group(const Builtin &builtin) : builtin_(builtin), b_(builtin.builder), position_(b_) {
        const std::optional<uint64_t> scope = builtin.constant(0);
        if (scope != spv::ScopeWorkgroup && scope != spv::ScopeSubgroup)
            reject("Op{} has a scope that is not Workgroup or Subgroup", builtin.name.str());
        isWorkGroup_ = scope == spv::ScopeWorkgroup;
    }

    Value *combine(Value *value, Combination combination, uint64_t operation,
                   uint64_t cluster = wholeSubGroup) {
        if (value->getType()->isFPOrFPVectorTy() != (combination >= Combination::FAdd) ||
            value->getType()->isPtrOrPtrVectorTy() || value->getType()->getScalarSizeInBits() > 64)
            reject("Op{} has an operand of the wrong type", builtin_.name.str());
        return buildElements(b_, value->getType(), [&](unsigned i) {
            return combineScalars(elementOf(b_, value, i), combination, operation, cluster);
        });
    }

    /// Gives an i1.
    Value *combineTruth(Value *value, Combination combination, uint64_t operation,
                        uint64_t cluster = wholeSubGroup) {
        Value *flags = b_.CreateZExt(b_.CreateIsNotNull(value), value->getType()->getWithNewBitWidth(32));
        return b_.CreateTrunc(combine(flags, combination, operation, cluster),
                              value->getType()->getWithNewBitWidth(1));
    }

    Value *any(Value *flag) {
        return isWorkGroup_ ? combineTruth(flag, Combination::Or, spv::GroupOperationReduce)
                            : b_.CreateIsNotNull(callPrimitive(b_, Primitive::Ballot, {flag}));
    }

    /// `id` has an element for each dimension that it names.
    Value *broadcast(Value *value, Value *id) {
        if (!isWorkGroup_)
            return shuffleLanes(b_, value, elementOf(b_, id, 0));
        Value *isSource = b_.getTrue();
        const unsigned dimensions = std::min(elementCount(id->getType()), 3U);
        for (unsigned d = 0; d < dimensions; ++d) {
            Value *own = dimensions == 1 ? position_.scalar("LocalInvocationIndex")
                                         : position_.inDimension("LocalInvocationId", d);
            isSource = b_.CreateAnd(
                isSource, b_.CreateICmpEQ(own, b_.CreateZExtOrTrunc(elementOf(b_, id, d), b_.getInt64Ty())));
        }
        return onBitsOfElements(b_, value, [&](Value *bits) {
            return combine(b_.CreateSelect(isSource, bits, Constant::getNullValue(bits->getType())),
                           Combination::Or, spv::GroupOperationReduce);
        });
    }

private:
    Value *combineScalars(Value *value, Combination combination, uint64_t operation, uint64_t cluster) {
        Value *kind = b_.getInt32(static_cast<uint32_t>(combination));
        const auto total = [&] {
            return callPrimitive(b_, Primitive::Reduce,
                                 {value, kind, b_.getInt32(static_cast<uint32_t>(cluster))});
        };
        if (operation == spv::GroupOperationReduce || operation == spv::GroupOperationClusteredReduce)
            return isWorkGroup_ ? acrossSubGroups(total(), combination, false) : total();
        Value *result = callPrimitive(b_, Primitive::ExclusiveScan, {value, kind});
        if (isWorkGroup_)
            result = combineValues(b_, combination, acrossSubGroups(total(), combination, true), result);
        return operation == spv::GroupOperationInclusiveScan ? combineValues(b_, combination, result, value)
                                                             : result;
    }

    /// Combines a value from each sub-group: from all, or only from those before this one. A sub-group
    /// touches only its own slot outside the barriers, so the next collective can use the slots at once.
    Value *acrossSubGroups(Value *value, Combination combination, bool onlyEarlier) {
        Type *type = value->getType();
        Value *slots = callPrimitive(b_, Primitive::GroupSlots);
        const auto slot = [&](Value *index) { return b_.CreateInBoundsGEP(b_.getInt64Ty(), slots, index); };
        b_.CreateStore(value, slot(position_.scalar("SubgroupId")));
        callPrimitive(b_, Primitive::Barrier);
        inFirstItem(b_, [&] {
            Value *count = position_.scalar("NumSubgroups");
            AllocaInst *sum = newPrivateVariable(b_, type);
            b_.CreateStore(identityOf(combination, type), sum);
            forEach(b_, b_.getInt64(0), count, b_.getInt64(1), [&](Value *index) {
                Value *earlier = b_.CreateLoad(type, sum);
                b_.CreateStore(combineValues(b_, combination, earlier, b_.CreateLoad(type, slot(index))),
                               sum);
                if (onlyEarlier)
                    b_.CreateStore(earlier, slot(index));
            });
            if (!onlyEarlier)
                forEach(b_, b_.getInt64(0), count, b_.getInt64(1),
                        [&](Value *index) { b_.CreateStore(b_.CreateLoad(type, sum), slot(index)); });
        });
        callPrimitive(b_, Primitive::Barrier);
        return b_.CreateLoad(type, slot(position_.scalar("SubgroupId")));
    }

    const Builtin &builtin_;
    IRBuilder<> &b_;
    Position position_;
    bool isWorkGroup_ = false;
};

/// The operands are a scope, a GroupOperation, a value and perhaps a cluster's size.
Value *lowerArithmetic(const Builtin &builtin, StringRef name, Combination combination) {
    const uint64_t operation = builtin.constant(1).value_or(UINT64_MAX);
    const uint64_t cluster =
        operation == spv::GroupOperationClusteredReduce ? builtin.constant(3).value_or(0) : wholeSubGroup;
    if (operation > spv::GroupOperationClusteredReduce || !isPowerOf2_64(cluster))
        reject("Op{} has an invalid operation or cluster size", builtin.name.str());
    Group group(builtin);
    const uint64_t lanes = std::min<uint64_t>(cluster, wholeSubGroup);
    if (!name.starts_with("Logical"))
        return group.combine(builtin.argument(2), combination, operation, lanes);
    return builtin.builder.CreateZExt(group.combineTruth(builtin.argument(2), combination, operation, lanes),
                                      builtin.type());
}

} // namespace

Value *lowerGroupOperation(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    StringRef name = builtin.name;
    if (!name.consume_front("Group"))
        return nullptr;
    name.consume_front("NonUniform");
    name.consume_back("KHR");
    if (const auto combination = combinationNamed(name))
        return lowerArithmetic(builtin, name, *combination);
    if (name == "Any")
        return b.CreateZExt(Group(builtin).any(b.CreateIsNotNull(builtin.argument(1))), builtin.type());
    if (name == "All")
        return b.CreateZExt(b.CreateNot(Group(builtin).any(b.CreateIsNull(builtin.argument(1)))),
                            builtin.type());
    return name == "Broadcast" ? Group(builtin).broadcast(builtin.argument(1), builtin.argument(2)) : nullptr;
}

} // namespace nadir::compiler
