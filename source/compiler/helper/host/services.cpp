#include "compiler/helper/host/services.h"

#include "compiler/helper/functions.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

Value *callDriver(IRBuilder<> &b, CallInst &call, StringRef name) {
    CallInst *result = b.CreateCall(call.getModule()->getOrInsertFunction(name, call.getFunctionType()),
                                    SmallVector<Value *>(call.args()));
    result->setDoesNotThrow();
    return result;
}

Value *launchField(IRBuilder<> &b, Value *launch, size_t offset) {
    return b.CreateLoad(b.getInt64Ty(), b.CreatePtrAdd(launch, b.getInt64(offset)));
}

Value *numberOf(IRBuilder<> &b, Value *pointer) {
    return b.CreatePtrToInt(pointer, b.getInt64Ty());
}

/// Local memory and the frames lie side by side.
Value *spaceOf(IRBuilder<> &b, Value *launch, Value *localMemory, Value *pointer) {
    Value *address = numberOf(b, pointer);
    Value *offset = b.CreateSub(address, numberOf(b, localMemory));
    Value *isLocal = b.CreateICmpULT(offset, launchField(b, launch, offsetof(HostLaunch, framesOffset)));
    Value *isPrivate = b.CreateICmpULT(offset, launchField(b, launch, offsetof(HostLaunch, framesEnd)));
    return b.CreateSelect(isLocal, b.getInt32(LocalSpace),
                          b.CreateSelect(isPrivate, b.getInt32(PrivateSpace), b.getInt32(GlobalSpace)));
}

Value *placeOnThreadStack(IRBuilder<> &b) {
    return numberOf(b, b.CreateIntrinsic(b.getPtrTy(), Intrinsic::addressofreturnaddress, {}));
}

/// The lowest address of the thread's stack at which a function may be called, and the kernel's frame.
Value *stackLimit(IRBuilder<> &b, Function &item, Type *type) {
    Value *room = launchField(b, item.getArg(LaunchParameter), offsetof(HostLaunch, stackBytes));
    Value *limit = b.CreateInsertElement(type, b.CreateSub(placeOnThreadStack(b), room), uint64_t{0});
    return b.CreateInsertElement(limit, numberOf(b, item.getArg(FrameParameter)), 1);
}

} // namespace

Value *provideOnHost(CallInst &call, Primitive primitive) {
    Function &item = *call.getFunction();
    IRBuilder<> b(&call);
    switch (primitive) {
    case Primitive::Launch:
        return item.getArg(LaunchParameter);
    case Primitive::LocalMemory:
        return item.getArg(LocalMemoryParameter);
    case Primitive::GroupSlots:
        return b.CreatePtrAdd(item.getArg(LocalMemoryParameter), b.getInt64(-uint64_t{hostGroupSlotBytes}));
    case Primitive::StackLimit:
        return stackLimit(b, item, call.getType());
    case Primitive::SpaceOf:
        return spaceOf(b, call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2));
    case Primitive::LeastDimensions:
        return b.CreateTrunc(launchField(b, call.getArgOperand(0), offsetof(HostLaunch, leastDimensions)),
                             call.getType());
    case Primitive::Print:
        return callDriver(b, call, hostPrintName);
    case Primitive::FailAssertion:
        return callDriver(b, call, hostFailAssertionName);
    case Primitive::ReportFault:
        return callDriver(b, call, hostReportFaultName);
    case Primitive::FaultSoFar:
        return callDriver(b, call, hostFaultSoFarName);
    case Primitive::AwaitAllGroups:
        return callDriver(b, call, hostAwaitAllGroupsName);
    default:
        return isAmbient(primitive) ? parameterFor(item, primitive) : nullptr;
    }
}

Value *isPastStackLimit(IRBuilder<> &b, Value *limit, Value *frame, uint64_t frameBytes) {
    Value *lowest = b.CreateExtractElement(limit, uint64_t{0});
    Value *isPast = b.CreateICmpULT(placeOnThreadStack(b), lowest);
    if (frame == nullptr)
        return isPast;
    Value *first = b.CreateExtractElement(limit, 1);
    return b.CreateOr(isPast,
                      b.CreateICmpUGT(b.CreateSub(numberOf(b, frame), first), b.getInt64(frameBytes)));
}

void widenFences(Function &function) {
    for (FenceInst *fence : instructionsOf<FenceInst>(function))
        if (fence->getSyncScopeID() != SyncScope::SingleThread)
            fence->setSyncScopeID(SyncScope::System);
}

void removeCollectives(Function &function) {
    for (CallInst *call : instructionsOf<CallInst>(function)) {
        const auto primitive = primitiveOf(*call);
        if (primitive == Primitive::SubGroupBarrier)
            call->eraseFromParent();
        else if (primitive == Primitive::ExclusiveScan)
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

bool seesSubGroups(Function &item) {
    return any_of(std::array{Primitive::SubGroupSize, Primitive::Lane, Primitive::FirstItem},
                  [&](Primitive primitive) { return !parameterFor(item, primitive)->use_empty(); }) ||
           reaches(item, joinsLanes);
}

} // namespace nadir::compiler
