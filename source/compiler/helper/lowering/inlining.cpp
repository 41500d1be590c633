#include "compiler/helper/lowering/inlining.h"

#include "compiler/helper/reject.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CallGraph.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// How many calls through pointers may be under way at once. Each level multiplies the code.
constexpr unsigned maxPointerDepth = 3;

/// Inlining doubles the code with each function that calls the next one twice.
void checkInlinedSizes(const Program &program) {
    constexpr uint64_t mostInstructions = 1 << 25;
    const CallGraph calls(*program.module);
    DenseMap<const CallGraphNode *, uint64_t> sizes;
    SmallPtrSet<const CallGraphNode *, 32> seen;
    for (const Kernel &kernel : program.kernels) {
        for (const CallGraphNode *node : post_order_ext(calls[kernel.function], seen)) {
            uint64_t size = node->getFunction() != nullptr ? node->getFunction()->getInstructionCount() : 0;
            for (const auto &[call, callee] : *node)
                size = SaturatingAdd(size, sizes.lookup(callee));
            sizes[node] = size;
        }
        if (sizes.lookup(calls[kernel.function]) > mostInstructions)
            reject("kernel {} has more than {} instructions once its calls are inlined", quote(kernel.name),
                   mostInstructions);
    }
}

void markForInlining(Function &function) {
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::AlwaysInline);
    // LLVM would take `restrict` to mean that no other work-item writes there during a barrier.
    for (Argument &argument : function.args())
        argument.removeAttr(Attribute::NoAlias);
    for (CallInst *call : instructionsOf<CallInst>(function)) {
        call->removeFnAttr(Attribute::OptimizeNone);
        call->removeFnAttr(Attribute::NoInline);
        const auto *callee = dyn_cast<Function>(call->getCalledOperand());
        if (callee != nullptr && callee->getFunctionType() != call->getFunctionType())
            reject("a function is imported with another type than it is exported with");
    }
}

/// Makes each use of a function, other than to call it, its address. Returns whether there was one.
bool replacePointersTo(Function &function) {
    const auto isPointer = [](const Use &use) {
        const auto *call = dyn_cast<CallInst>(use.getUser());
        return call == nullptr || !call->isCallee(&use);
    };
    function.removeDeadConstantUsers();
    if (none_of(function.uses(), isPointer))
        return false;
    Constant *address = ConstantInt::get(Type::getInt64Ty(function.getContext()), addressOf(function));
    function.replaceUsesWithIf(ConstantExpr::getIntToPtr(address, function.getType()), isPointer);
    return true;
}

void chooseAmong(CallInst &call, ArrayRef<Function *> targets, const std::string &complaint) {
    BasicBlock *before = call.getParent();
    BasicBlock *after = before->splitBasicBlock(&call);
    before->getTerminator()->eraseFromParent();
    IRBuilder<> b(&call);
    PHINode *result = call.getType()->isVoidTy() ? nullptr : b.CreatePHI(call.getType(), 2);
    const auto addArm = [&](function_ref<Value *()> body) {
        b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", before->getParent(), after));
        Value *value = body();
        if (result != nullptr)
            result->addIncoming(value, b.GetInsertBlock());
        return b.CreateBr(after)->getParent();
    };

    BasicBlock *unknown = addArm([&] {
        callPrimitive(b, Primitive::Complain, {b.CreateGlobalString(complaint)});
        return result != nullptr ? Constant::getNullValue(call.getType()) : nullptr;
    });
    b.SetInsertPoint(before);
    SwitchInst *choice = b.CreateSwitch(b.CreatePtrToInt(call.getCalledOperand(), b.getInt64Ty()), unknown);
    for (Function *target : targets) {
        ConstantInt *address = b.getInt64(addressOf(*target));
        if (target->getFunctionType() != call.getFunctionType() ||
            choice->findCaseValue(address) != choice->case_default())
            continue;
        choice->addCase(address, addArm([&] {
                            CallInst *direct = b.CreateCall(target, SmallVector<Value *>(call.args()));
                            direct->setCallingConv(target->getCallingConv());
                            direct->setAttributes(call.getAttributes());
                            return direct;
                        }));
    }
    replaceInstruction(call, result);
}

/// Returns whether the kernel had a call through a pointer.
bool resolvePointerCalls(const Kernel &kernel, ArrayRef<Function *> targets) {
    const std::string complaint = text(
        "kernel {} skipped a call through a pointer: it is to no function of that type in the module or in "
        "those linked with it, or lies inside {} other such calls",
        quote(kernel.name), maxPointerDepth);
    bool found = false;
    for (CallInst *call : instructionsOf<CallInst>(*kernel.function)) {
        if (call->isInlineAsm())
            reject("kernel {} uses OpAsmCallINTEL, which is not supported", quote(kernel.name));
        if (call->getCalledFunction() == nullptr) {
            chooseAmong(*call, targets, complaint);
            found = true;
        }
    }
    return found;
}

} // namespace

void inlineEverything(const Program &program, const Passes &passes) {
    Module &module = *program.module;
    SmallVector<Function *> targets;
    bool callsPointers = false;
    for (Function &function : module) {
        if ((replacePointersTo(function) || isExported(function)) && !function.isDeclaration())
            targets.push_back(&function);
        if (function.isDeclaration())
            continue;
        markForInlining(function);
        callsPointers = callsPointers || any_of(instructionsOf<CallInst>(function), [](const CallInst *call) {
                            return call->getCalledFunction() == nullptr;
                        });
    }
    if (!callsPointers)
        targets.clear();
    const auto keep = [](Function *function) { function->setLinkage(GlobalValue::ExternalLinkage); };
    for_each(targets, keep);
    for (const Kernel &kernel : program.kernels)
        keep(kernel.function);

    for (unsigned depth = 0; true; ++depth) {
        checkInlinedSizes(program);
        // Scopes and address spaces often become known only once everything is inlined.
        passes.run(module, "globaldce,function(sroa),always-inline,globaldce,"
                           "function(sroa,early-cse,simplifycfg,sroa)");
        bool found = false;
        for (const Kernel &kernel : program.kernels)
            found |= resolvePointerCalls(kernel, depth < maxPointerDepth ? targets : ArrayRef<Function *>{});
        if (!found)
            break;
    }
    for (Function *target : targets)
        target->setLinkage(GlobalValue::InternalLinkage);
    for (const Kernel &kernel : program.kernels)
        keep(kernel.function);
}

} // namespace nadir::compiler
