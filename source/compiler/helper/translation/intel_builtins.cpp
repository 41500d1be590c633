// The functions that only Intel's OpenCL C has, and that it leaves in SPIR-V as imports.

#include "compiler/helper/reject.h"
#include "compiler/helper/translation/steps.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>

#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Replaces the calls of the import, if it takes so many pointers and nothing else, and returns a pointer or
/// nothing as stated.
void replaceIntelImport(Module &module, StringRef name, unsigned pointers, bool returnsPointer,
                        function_ref<Value *(IRBuilder<> &, CallInst &)> emit) {
    Function *import = module.getFunction(name);
    if (import == nullptr || !import->isDeclaration() || import->arg_size() != pointers ||
        !all_of(import->args(), [](const Argument &argument) { return argument.getType()->isPointerTy(); }) ||
        !(returnsPointer ? import->getReturnType()->isPointerTy() : import->getReturnType()->isVoidTy()))
        return;
    for (CallInst *call : directCallsOf(*import)) {
        IRBuilder<> b(call);
        call->replaceAllUsesWith(emit(b, *call));
        call->eraseFromParent();
    }
    if (import->use_empty())
        import->eraseFromParent();
}

Value *callAsSpirFunction(IRBuilder<> &b, FunctionCallee callee, ArrayRef<Value *> arguments) {
    CallInst *call = b.CreateCall(callee, arguments);
    call->setCallingConv(CallingConv::SPIR_FUNC);
    return call;
}

/// Between all groups of a cooperative launch.
Value *emitGlobalBarrier(IRBuilder<> &b, CallInst &call) {
    const uint32_t semantics =
        spv::MemorySemanticsSequentiallyConsistentMask | spv::MemorySemanticsCrossWorkgroupMemoryMask;
    FunctionCallee barrier = call.getModule()->getOrInsertFunction(
        "_Z22__spirv_ControlBarrieriii", b.getVoidTy(), b.getInt32Ty(), b.getInt32Ty(), b.getInt32Ty());
    auto &declaration = *cast<Function>(barrier.getCallee());
    declaration.setCallingConv(CallingConv::SPIR_FUNC);
    declaration.setConvergent();
    Value *scope = b.getInt32(spv::ScopeDevice);
    return callAsSpirFunction(b, barrier, {scope, scope, b.getInt32(semantics)});
}

/// These programs keep a function's address in a pointer to data.
Value *reinterpretPointer(IRBuilder<> &b, Value *pointer, Type *type) {
    return b.CreateIntToPtr(b.CreatePtrToInt(pointer, b.getInt64Ty()), type);
}

Value *emitFunctionAddress(IRBuilder<> &b, CallInst &call) {
    StringRef name;
    if (!getConstantStringInfo(call.getArgOperand(0), name))
        reject("__builtin_IB_get_function_pointer needs a string literal");
    Function *function = call.getModule()->getFunction(name);
    if (function == nullptr)
        reject("__builtin_IB_get_function_pointer names {}, which is no function of the module", quote(name));
    return reinterpretPointer(b, function, call.getType());
}

Value *emitCallThroughPointer(IRBuilder<> &b, CallInst &call) {
    Value *argument = call.getArgOperand(1);
    Value *function = reinterpretPointer(b, call.getArgOperand(0), call.getFunction()->getType());
    return callAsSpirFunction(b, {FunctionType::get(b.getVoidTy(), {argument->getType()}, false), function},
                              argument);
}

} // namespace

void replaceIntelBuiltins(Module &module) {
    replaceIntelImport(module, "global_barrier", 0, false, emitGlobalBarrier);
    replaceIntelImport(module, "__builtin_IB_get_function_pointer", 1, true, emitFunctionAddress);
    replaceIntelImport(module, "__builtin_IB_call_function_pointer", 2, false, emitCallThroughPointer);
}

} // namespace nadir::compiler
