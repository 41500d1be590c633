#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/program.h"
#include "compiler/helper/reject.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Dividing by 0, or the least integer by -1, gives a kernel an unspecified value. It must not trap.
void makeDivisionSafe(BinaryOperator &division) {
    IRBuilder<> builder(&division);
    Value *divisor = builder.CreateFreeze(division.getOperand(1));
    Constant *one = ConstantInt::get(division.getType(), 1);
    Value *traps = builder.CreateIsNull(divisor);
    if (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) {
        Value *minusOne = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(division.getType()));
        traps = builder.CreateOr(traps, minusOne);
        if (division.getOpcode() == Instruction::SDiv) {
            builder.SetInsertPoint(division.getNextNode());
            Value *negated = builder.CreateNeg(&division);
            Value *quotient = builder.CreateSelect(minusOne, negated, &division);
            division.replaceUsesWithIf(
                quotient, [&](Use &use) { return use.getUser() != quotient && use.getUser() != negated; });
            builder.SetInsertPoint(&division);
        }
    }
    division.setOperand(1, builder.CreateSelect(traps, one, divisor));
    division.dropPoisonGeneratingFlags();
}

void makeDivisionsSafe(Function &function) {
    for (BinaryOperator *operation : instructionsOf<BinaryOperator>(function))
        if (operation->isIntDivRem())
            makeDivisionSafe(*operation);
}

/// Hints for other compilers, and the events of copies, which are over when they start.
void removeBookkeeping(Function &function) {
    for (Instruction *instruction : instructionsOf<Instruction>(function)) {
        const auto *call = dyn_cast<IntrinsicInst>(instruction);
        const Intrinsic::ID id = call != nullptr ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
        if (id == Intrinsic::ptr_annotation || id == Intrinsic::annotation)
            replaceInstruction(*instruction, call->getArgOperand(0));
        else if (id == Intrinsic::var_annotation || id == Intrinsic::stacksave ||
                 id == Intrinsic::stackrestore ||
                 (isa<LoadInst, StoreInst>(instruction) && getLoadStoreType(instruction)->isTargetExtTy()))
            replaceInstruction(*instruction, instruction->getType()->isVoidTy()
                                                 ? nullptr
                                                 : PoisonValue::get(instruction->getType()));
    }
}

/// A kernel's body moves into the target's entry, so whoever calls the kernel gets a copy.
void separateFromCallers(Function &kernel) {
    if (kernel.use_empty())
        return;
    ValueToValueMapTy unused;
    Function *copy = CloneFunction(&kernel, unused);
    copy->removeFnAttr(kernelAttribute);
    copy->setLinkage(GlobalValue::InternalLinkage);
    kernel.replaceAllUsesWith(copy);
}

/// The callee makes its own copy of a structure that is passed by value, so that no target needs a rule for
/// it.
void copyValueParameters(Function &function) {
    IRBuilder<> b(&function.getEntryBlock(), function.getEntryBlock().begin());
    for (Argument &parameter : function.args()) {
        if (!parameter.hasByValAttr())
            continue;
        AllocaInst *copy = b.CreateAlloca(parameter.getParamByValType());
        copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
        parameter.replaceAllUsesWith(b.CreatePointerCast(copy, parameter.getType()));
        b.CreateMemCpy(copy, copy->getAlign(), &parameter, parameter.getParamAlign(),
                       function.getDataLayout().getTypeAllocSize(copy->getAllocatedType()));
    }
}

/// What a producer has concluded of one work-item need not hold for a group. LLVM would take `restrict`, for
/// one, to mean that no other work-item writes there during a barrier.
void dropPromises(Function &function, bool keepsNoInline) {
    AttrBuilder kept(function.getContext());
    for (const Attribute attribute : function.getAttributes().getFnAttrs())
        if (attribute.isStringAttribute() ? attribute.getKindAsString().starts_with("nadir-")
                                          : keepsNoInline && attribute.hasAttribute(Attribute::NoInline))
            kept.addAttribute(attribute);
    function.setAttributes(AttributeList::get(function.getContext(), AttributeList::FunctionIndex, kept));
    function.setDoesNotThrow();
}

void normalizeCalls(Function &function, SmallPtrSetImpl<FunctionType *> &calledThroughPointers) {
    for (CallInst *call : instructionsOf<CallInst>(function)) {
        const auto *callee = dyn_cast<Function>(call->getCalledOperand());
        if (callee != nullptr && callee->getFunctionType() != call->getFunctionType())
            reject("a function is imported with another type than it is exported with");
        if (callee == nullptr)
            calledThroughPointers.insert(call->getFunctionType());
        if (callee == nullptr || !callee->isDeclaration()) {
            call->setAttributes({});
            call->setCallingConv(CallingConv::C);
            call->setTailCall(false);
        }
    }
}

} // namespace

void normalizeFunctions(Module &module, const Passes &passes) {
    // An unoptimized build marks every function as not to be inlined, so the mark says nothing there.
    const bool isUnoptimized = any_of(module, [](const Function &function) {
        return isKernel(function) && function.hasFnAttribute(Attribute::NoInline);
    });
    for (Function *function : definedFunctions(module))
        if (isKernel(*function))
            separateFromCallers(*function);
    SmallPtrSet<FunctionType *, 4> calledThroughPointers;
    for (Function *function : definedFunctions(module)) {
        removeBookkeeping(*function);
        makeDivisionsSafe(*function);
        normalizeCalls(*function, calledThroughPointers);
        if (isKernel(*function))
            continue;
        copyValueParameters(*function);
        dropPromises(*function, !isUnoptimized && !function->hasOptNone());
        function->setCallingConv(CallingConv::C);
    }
    // The application may pass a pointer to any export, so those stay until pointers are resolved.
    for (Function *function : definedFunctions(module))
        if (isExported(*function) && calledThroughPointers.contains(function->getFunctionType()))
            function->setLinkage(GlobalValue::ExternalLinkage);
    passes.run(module, "globaldce");
}

} // namespace nadir::compiler
