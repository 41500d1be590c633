// A lane cannot leave the vector's stack by itself. So a function that may end its work-item also returns
// whether it has, and its callers then return too.

#include "compiler/helper/functions.h"
#include "compiler/helper/host/item.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

bool isExit(const Instruction &instruction) {
    return primitiveOf(instruction) == Primitive::Exit;
}

/// The flag comes first in the result, and the function's own value after it.
void addExitFlag(Function &old) {
    LLVMContext &context = old.getContext();
    SmallVector<Type *> fields{Type::getInt1Ty(context)};
    const bool hasValue = !old.getReturnType()->isVoidTy();
    if (hasValue)
        fields.push_back(old.getReturnType());
    Type *type = StructType::get(context, fields);
    Function &function = changeResult(old, type, [&](IRBuilder<> &b, CallInst &call) {
        Value *value = hasValue ? b.CreateExtractValue(&call, 1) : nullptr;
        Value *hasEnded = b.CreateExtractValue(&call, 0);
        b.SetInsertPoint(SplitBlockAndInsertIfThen(hasEnded, b.GetInsertPoint(), false));
        callPrimitive(b, Primitive::Exit);
        return value;
    });
    for (ReturnInst *exit : instructionsOf<ReturnInst>(function)) {
        IRBuilder<> b(exit);
        Value *result = Constant::getNullValue(type);
        replaceInstruction(
            *exit, b.CreateRet(hasValue ? b.CreateInsertValue(result, exit->getReturnValue(), 1) : result));
    }
}

void returnAtExits(Function &function) {
    Type *type = function.getReturnType();
    for (CallInst *call : instructionsOf<CallInst>(function)) {
        if (!isExit(*call))
            continue;
        BasicBlock *block = call->getParent();
        block->splitBasicBlock(call);
        block->getTerminator()->eraseFromParent();
        IRBuilder<> b(block);
        b.CreateRet(isKernel(function) ? nullptr
                                       : b.CreateInsertValue(Constant::getNullValue(type), b.getTrue(), 0));
    }
    EliminateUnreachableBlocks(function);
}

} // namespace

void returnExits(Module &module) {
    for (Function *function : functionsReaching(module, isExit))
        if (!isKernel(*function))
            addExitFlag(*function);
    for (Function *function : functionsReaching(module, isExit))
        returnAtExits(*function);
}

} // namespace nadir::compiler
