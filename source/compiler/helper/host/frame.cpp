#include "compiler/helper/host/frame.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/host/services.h"
#include "compiler/helper/simd/linear.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *frameBytesAttribute = "nadir-frame-bytes";
constexpr const char *frameAlignmentAttribute = "nadir-frame-alignment";
/// Stands for the end of the caller's frame until that is known.
constexpr const char *nextFrameName = "nadir.next_frame";

uint64_t frameBytesOf(const Function &function) {
    return function.getFnAttributeAsParsedInteger(frameBytesAttribute);
}

Align frameAlignmentOf(const Function &function) {
    return Align(function.getFnAttributeAsParsedInteger(frameAlignmentAttribute, sizeof(uint32_t)));
}

Value *emitNextFrame(CallInst &call) {
    Argument *frame = parameterWith(*call.getFunction(), frameAttribute);
    auto *next = cast<Function>(
        call.getModule()->getOrInsertFunction(nextFrameName, frame->getType(), frame->getType()).getCallee());
    next->setDoesNotAccessMemory();
    next->setDoesNotThrow();
    next->setWillReturn();
    next->setSpeculatable();
    return IRBuilder<>(&call).CreateCall(next, frame);
}

} // namespace

uint64_t reserveInFrame(Function &function, uint64_t bytes, Align alignment) {
    const uint64_t offset = alignTo(std::max<uint64_t>(frameBytesOf(function), sizeof(uint32_t)), alignment);
    function.addFnAttr(frameBytesAttribute, std::to_string(offset + bytes));
    function.addFnAttr(frameAlignmentAttribute,
                       std::to_string(std::max(frameAlignmentOf(function), alignment).value()));
    return offset;
}

void addFrameParameters(Module &module) {
    const Argument *lane = parameterWith(kernelOf(module), laneAttribute);
    SmallVector<Function *> callees;
    for (Function *old : definedFunctions(module)) {
        if (isKernel(*old))
            continue;
        const unsigned first = old->arg_size();
        Function &callee =
            appendParameters(*old, {PointerType::get(module.getContext(), 0), lane->getType()});
        callee.addParamAttr(first, Attribute::get(module.getContext(), frameAttribute));
        callee.addParamAttrs(first + 1,
                             AttrBuilder(module.getContext(),
                                         lane->getParent()->getAttributes().getParamAttrs(lane->getArgNo())));
        callees.push_back(&callee);
    }
    for (Function *callee : callees) {
        for (CallInst *call : callsTo(*callee)) {
            call->setArgOperand(call->arg_size() - 2, emitNextFrame(*call));
            call->setArgOperand(call->arg_size() - 1, parameterWith(*call->getFunction(), laneAttribute));
        }
    }
}

void linkFrames(Module &module, Plan &plan) {
    const CallOrder order = orderByCalls(module);
    Align alignment;
    for (const Function *function : order.calleesFirst)
        alignment = std::max(alignment, frameAlignmentOf(*function));
    const auto bytesOf = [&](const Function *function) {
        return alignTo(frameBytesOf(*function), alignment);
    };

    // Only recursive functions check the stack. Past the last check each function is called at most once, so
    // the allowance and one frame of each are enough.
    const uint64_t allowance =
        any_of(order.recursive, bytesOf)
            ? uint64_t{plan.layout.lanes} *
                  (plan.barriers != 0 ? hostRecursionBytesWithBarriers : hostRecursionBytes)
            : 0;
    uint64_t once = 0;
    for (const Function *function : order.calleesFirst)
        once += bytesOf(function);
    plan.frameBytes = static_cast<uint32_t>(allowance + once);

    for (Function *function : order.calleesFirst) {
        for (CallInst *call : instructionsOf<CallInst>(*function)) {
            IRBuilder<> b(call);
            if (call->getCalledOperand()->getName() == nextFrameName)
                replaceInstruction(*call,
                                   b.CreatePtrAdd(call->getArgOperand(0), b.getInt64(bytesOf(function))));
            else if (primitiveOf(*call) == Primitive::StackIsFull)
                replaceInstruction(
                    *call,
                    isPastStackLimit(b, call->getArgOperand(0),
                                     allowance != 0 ? parameterWith(*function, frameAttribute) : nullptr,
                                     allowance + bytesOf(&kernelOf(module))));
        }
    }
}

} // namespace nadir::compiler
