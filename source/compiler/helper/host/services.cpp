#include "compiler/helper/host/services.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

Value *callDriver(IRBuilder<> &b, CallInst &call, StringRef name) {
    SmallVector<Value *> arguments{call.getFunction()->getArg(LaunchParameter)};
    append_range(arguments, call.args());
    const auto types = to_vector(map_range(arguments, [](Value *value) { return value->getType(); }));
    CallInst *result = b.CreateCall(
        call.getModule()->getOrInsertFunction(name, FunctionType::get(call.getType(), types, false)),
        arguments);
    result->setDoesNotThrow();
    return result;
}

/// Local memory and the frames lie side by side.
Value *spaceOf(IRBuilder<> &b, Function &item, Value *pointer) {
    Value *offset = b.CreateSub(b.CreatePtrToInt(pointer, b.getInt64Ty()),
                                b.CreatePtrToInt(item.getArg(LocalMemoryParameter), b.getInt64Ty()));
    const auto isBelow = [&](size_t field) {
        return b.CreateICmpULT(
            offset,
            b.CreateLoad(b.getInt64Ty(), b.CreatePtrAdd(item.getArg(LaunchParameter), b.getInt64(field))));
    };
    return b.CreateSelect(isBelow(offsetof(HostLaunch, framesOffset)), b.getInt32(LocalSpace),
                          b.CreateSelect(isBelow(offsetof(HostLaunch, framesEnd)), b.getInt32(PrivateSpace),
                                         b.getInt32(GlobalSpace)));
}

Value *provide(CallInst &call, Primitive primitive) {
    Function &item = *call.getFunction();
    IRBuilder<> b(&call);
    switch (primitive) {
    case Primitive::GroupSlots:
        return b.CreatePtrAdd(item.getArg(LocalMemoryParameter), b.getInt64(-uint64_t{hostGroupSlotBytes}));
    case Primitive::SpaceOf:
        return spaceOf(b, item, call.getArgOperand(0));
    case Primitive::Print:
        return callDriver(b, call, hostPrintName);
    case Primitive::FailAssertion:
        return callDriver(b, call, hostFailAssertionName);
    case Primitive::Complain:
        return callDriver(b, call, hostComplainName);
    case Primitive::AwaitAllGroups:
        return callDriver(b, call, hostAwaitAllGroupsName);
    default:
        return parameterFor(item, primitive);
    }
}

} // namespace

void providePrimitives(Function &item) {
    for (CallInst *call : instructionsOf<CallInst>(item))
        if (const auto primitive = primitiveOf(*call);
            primitive && primitive != Primitive::Barrier && !isCollective(primitive))
            replaceInstruction(*call, provide(*call, *primitive));
}

void removeCollectives(Function &item) {
    for (CallInst *call : instructionsOf<CallInst>(item)) {
        const auto primitive = primitiveOf(*call);
        if (primitive == Primitive::ExclusiveScan)
            replaceInstruction(*call, identityOf(combinationOf(*call), call->getType()));
        else if (isCollective(primitive))
            replaceInstruction(*call, IRBuilder<>(call).CreateZExt(call->getArgOperand(0), call->getType()));
    }
}

void deferAdds(IRBuilder<> &b, Value *addresses, Value *values, Value *bits) {
    Function &item = *b.GetInsertBlock()->getParent();
    const auto inMemory = [&](Value *vector) {
        Value *slot =
            IRBuilder<>(&item.getEntryBlock(), item.getEntryBlock().begin()).CreateAlloca(vector->getType());
        b.CreateStore(vector, slot);
        return slot;
    };
    const std::array<Value *, 5> arguments{
        b.CreatePtrAdd(item.getArg(LocalMemoryParameter), b.getInt64(-uint64_t{hostScratchPrefixBytes})),
        inMemory(addresses), inMemory(b.CreateZExt(values, values->getType()->getWithNewBitWidth(64))),
        b.CreateZExt(bits, b.getInt64Ty()), b.getInt32(values->getType()->getScalarSizeInBits() / 8)};
    const auto types = to_vector(map_range(arguments, [](Value *value) { return value->getType(); }));
    b.CreateCall(item.getParent()->getOrInsertFunction(hostDeferAddsName,
                                                       FunctionType::get(b.getVoidTy(), types, false)),
                 arguments)
        ->setDoesNotThrow();
}

SmallVector<CallInst *> barriersOf(Function &item) {
    SmallVector<CallInst *> calls = instructionsOf<CallInst>(item);
    erase_if(calls, [](const CallInst *call) { return primitiveOf(*call) != Primitive::Barrier; });
    return calls;
}

bool seesSubGroups(Function &item) {
    return any_of(std::array{Primitive::SubGroupSize, Primitive::Lane, Primitive::FirstItem},
                  [&](Primitive primitive) { return !parameterFor(item, primitive)->use_empty(); }) ||
           any_of(instructionsOf<CallInst>(item),
                  [](const CallInst *call) { return isCollective(primitiveOf(*call)); });
}

} // namespace nadir::compiler
