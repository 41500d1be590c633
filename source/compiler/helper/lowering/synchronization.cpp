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

Value *fence(IRBuilder<> &builder, std::optional<uint64_t> scope) {
    FenceInst *fence = builder.CreateFence(strongest, reachesOtherGroups(scope) ? SyncScope::System
                                                                                : SyncScope::SingleThread);
    if (scope == spv::ScopeDevice)
        fence->setMetadata(withinDeviceMark, MDNode::get(builder.getContext(), {}));
    return fence;
}

/// The operands are a pointer, a scope and semantics, then values.
Value *lowerAtomic(const Builtin &builtin, StringRef operation) {
    IRBuilder<> &b = builtin.builder;
    Value *pointer = builtin.argument(0);
    const AtomicOrdering ordering = orderingOf(builtin.constant(2));
    const auto modify = [&](AtomicRMWInst::BinOp kind, Value *value) {
        return b.CreateAtomicRMW(kind, pointer, value, std::nullopt, ordering);
    };
    const auto naturalAlignment = [&](Type *type) {
        return Align(builtin.call.getDataLayout().getTypeStoreSize(type));
    };

    if (operation == "Load") {
        LoadInst *load = b.CreateAlignedLoad(builtin.type(), pointer, naturalAlignment(builtin.type()));
        load->setAtomic(ordering);
        return load;
    }
    if (operation == "Store" || operation == "FlagClear") {
        Value *value = operation == "Store" ? builtin.argument(3) : b.getInt32(0);
        StoreInst *store = b.CreateAlignedStore(value, pointer, naturalAlignment(value->getType()));
        store->setAtomic(ordering);
        return store;
    }
    if (operation == "CompareExchange" || operation == "CompareExchangeWeak")
        return b.CreateExtractValue(b.CreateAtomicCmpXchg(pointer, builtin.argument(5), builtin.argument(4),
                                                          std::nullopt, ordering, ordering),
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

/// The operands are the scope that waits, and the scope and semantics of the fence.
Value *lowerBarrier(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const uint64_t scope = builtin.constant(0).value_or(spv::ScopeWorkgroup);
    // A sub-group's lanes are in step already, and need only the fence.
    if (scope > spv::ScopeWorkgroup)
        return fence(b, builtin.constant(1));
    if (reachesOtherGroups(builtin.constant(1)))
        fence(b, builtin.constant(1));
    if (reachesOtherGroups(scope)) {
        callPrimitive(b, Primitive::Barrier);
        inFirstItem(b, [&] { callPrimitive(b, Primitive::AwaitAllGroups); });
    }
    return callPrimitive(b, Primitive::Barrier);
}

Value *readClock(IRBuilder<> &b, Type *type) {
    return b.CreateBitCast(b.CreateIntrinsic(b.getInt64Ty(), Intrinsic::readcyclecounter, {}), type);
}

} // namespace

Value *lowerSynchronization(const Builtin &builtin) {
    if (builtin.name == "MemoryBarrier")
        return fence(builtin.builder, builtin.constant(0));
    // All of a split barrier's waiting may be done in its second half.
    if (builtin.name == "ControlBarrierArriveINTEL")
        return fence(builtin.builder, builtin.constant(1));
    if (builtin.name == "ControlBarrier" || builtin.name == "ControlBarrierWaitINTEL")
        return lowerBarrier(builtin);
    if (builtin.name.starts_with("ReadClockKHR"))
        return readClock(builtin.builder, builtin.type());
    StringRef operation = builtin.name;
    return operation.consume_front("Atomic") ? lowerAtomic(builtin, operation) : nullptr;
}

} // namespace nadir::compiler
