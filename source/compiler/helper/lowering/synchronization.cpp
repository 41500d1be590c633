// Barriers, fences, atomics and the clock.

#include "compiler/helper/lowering/builtins.h"

#include <llvm/ADT/StringSwitch.h>
#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr auto strongest = AtomicOrdering::SequentiallyConsistent;

/// A scope that is not a constant is taken to be the widest.
bool reachesOtherGroups(std::optional<uint64_t> scope) {
    return scope.value_or(spv::ScopeCrossDevice) <= spv::ScopeDevice;
}

AtomicOrdering orderingOf(std::optional<uint64_t> semantics) {
    const uint64_t ordered = spv::MemorySemanticsAcquireMask | spv::MemorySemanticsReleaseMask |
                             spv::MemorySemanticsAcquireReleaseMask |
                             spv::MemorySemanticsSequentiallyConsistentMask;
    return (semantics.value_or(ordered) & ordered) != 0 ? strongest : AtomicOrdering::Monotonic;
}

/// An atomic is never narrower than the device: producers give OpenCL C 1.2's atomics the scope of a group,
/// though programs use them across groups.
SyncScope::ID atomicScope(LLVMContext &context, std::optional<uint64_t> scope) {
    return scope.value_or(spv::ScopeCrossDevice) == spv::ScopeCrossDevice ? SyncScope::ID{SyncScope::System}
                                                                          : deviceScope(context);
}

Value *fence(IRBuilder<> &builder, std::optional<uint64_t> scope) {
    return builder.CreateFence(strongest, reachesOtherGroups(scope) ? atomicScope(builder.getContext(), scope)
                                                                    : SyncScope::ID{SyncScope::SingleThread});
}

} // namespace

/// The operands are a pointer, a scope and semantics, then values.
Value *lowerAtomic(const Builtin &builtin) {
    const StringRef operation = builtin.name.drop_front(StringRef("Atomic").size());
    IRBuilder<> &b = builtin.builder;
    Value *pointer = builtin.argument(0);
    const AtomicOrdering ordering = orderingOf(builtin.constant(2));
    const SyncScope::ID scope = atomicScope(b.getContext(), builtin.constant(1));
    const auto modify = [&](AtomicRMWInst::BinOp kind, Value *value) {
        return b.CreateAtomicRMW(kind, pointer, value, std::nullopt, ordering, scope);
    };
    const auto naturalAlignment = [&](Type *type) {
        return Align(builtin.call.getDataLayout().getTypeStoreSize(type));
    };

    if (operation == "Load") {
        LoadInst *load = b.CreateAlignedLoad(builtin.type(), pointer, naturalAlignment(builtin.type()));
        load->setAtomic(ordering, scope);
        return load;
    }
    if (operation == "Store" || operation == "FlagClear") {
        Value *value = operation == "Store" ? builtin.argument(3) : b.getInt32(0);
        StoreInst *store = b.CreateAlignedStore(value, pointer, naturalAlignment(value->getType()));
        store->setAtomic(ordering, scope);
        return store;
    }
    if (operation == "CompareExchange" || operation == "CompareExchangeWeak")
        return b.CreateExtractValue(b.CreateAtomicCmpXchg(pointer, builtin.argument(5), builtin.argument(4),
                                                          std::nullopt, ordering, ordering, scope),
                                    0);
    if (operation == "FlagTestAndSet")
        return b.CreateZExt(b.CreateIsNotNull(modify(AtomicRMWInst::Xchg, b.getInt32(1))), builtin.type());
    if (operation == "IIncrement" || operation == "IDecrement")
        return modify(operation == "IIncrement" ? AtomicRMWInst::Add : AtomicRMWInst::Sub,
                      ConstantInt::get(builtin.type(), 1));

    const auto kind = StringSwitch<AtomicRMWInst::BinOp>(operation)
                          .Case("Exchange", AtomicRMWInst::Xchg)
                          .Case("IAdd", AtomicRMWInst::Add)
                          .Case("ISub", AtomicRMWInst::Sub)
                          .Case("SMin", AtomicRMWInst::Min)
                          .Case("UMin", AtomicRMWInst::UMin)
                          .Case("SMax", AtomicRMWInst::Max)
                          .Case("UMax", AtomicRMWInst::UMax)
                          .Case("And", AtomicRMWInst::And)
                          .Case("Or", AtomicRMWInst::Or)
                          .Case("Xor", AtomicRMWInst::Xor)
                          .Case("FAddEXT", AtomicRMWInst::FAdd)
                          .Case("FMinEXT", AtomicRMWInst::FMin)
                          .Case("FMaxEXT", AtomicRMWInst::FMax)
                          .Default(AtomicRMWInst::BAD_BINOP);
    return kind != AtomicRMWInst::BAD_BINOP ? modify(kind, builtin.argument(3)) : nullptr;
}

Value *lowerControlBarrier(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const uint64_t scope = builtin.constant(0).value_or(spv::ScopeWorkgroup);
    if (scope > spv::ScopeSubgroup)
        return fence(b, builtin.constant(1));
    // The barriers order memory within the group. Beyond it, one fence releases and another acquires.
    const bool needsFences = reachesOtherGroups(builtin.constant(1));
    if (needsFences)
        fence(b, builtin.constant(1));
    if (reachesOtherGroups(scope)) {
        callPrimitive(b, Primitive::Barrier);
        inFirstItem(b, [&] { callPrimitive(b, Primitive::AwaitAllGroups); });
    }
    Value *barrier =
        callPrimitive(b, scope == spv::ScopeSubgroup ? Primitive::SubGroupBarrier : Primitive::Barrier);
    return needsFences ? fence(b, builtin.constant(1)) : barrier;
}

Value *lowerBarrierArrival(const Builtin &builtin) {
    // All of a split barrier's waiting may be done in its second half.
    return fence(builtin.builder, builtin.constant(1));
}

Value *lowerMemoryBarrier(const Builtin &builtin) {
    // SYCL's barrier for a part of a sub-group is only this, as it takes the lanes to be in step.
    return builtin.constant(0) == spv::ScopeSubgroup
               ? callPrimitive(builtin.builder, Primitive::SubGroupBarrier)
               : fence(builtin.builder, builtin.constant(0));
}

Value *lowerClock(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    return b.CreateBitCast(b.CreateIntrinsic(b.getInt64Ty(), Intrinsic::readcyclecounter, {}),
                           builtin.type());
}

} // namespace nadir::compiler
