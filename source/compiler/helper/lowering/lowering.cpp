#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/inlining.h"
#include "compiler/helper/lowering/library.h"
#include "compiler/helper/reject.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// "_Z15__spirv_ocl_expf" gives "ocl_exp". Empty for a name of another form.
StringRef builtinName(StringRef symbol) {
    if (size_t length = 0; symbol.consume_front("_Z") && !symbol.consumeInteger(10, length))
        symbol = symbol.take_front(length);
    return symbol.consume_front("__spirv_") ? symbol : "";
}

/// "llvm.sin.f32" gives "ocl_sin", for the intrinsics that LLVM would leave to a C library. Empty for others.
std::string libraryName(const Function &intrinsic) {
    const StringRef name = intrinsic.getName().split('.').second.split('.').first;
    const bool inLibrary = is_contained({"acos", "asin", "atan", "cos", "cosh", "exp", "exp10", "exp2", "log",
                                         "log10", "log2", "pow", "sin", "sinh", "tan", "tanh"},
                                        name);
    return inLibrary ? "ocl_" + name.str() : "";
}

void lowerCall(CallInst &call, const std::string &kernel, Library &library) {
    const Function *callee = call.getCalledFunction();
    if (!callee->isDeclaration())
        reject("kernel {} is recursive, which SPIR-V for Level Zero does not allow", quote(kernel));
    const bool isIntrinsic = callee->isIntrinsic();
    const std::string name = isIntrinsic ? libraryName(*callee) : builtinName(callee->getName()).str();
    if ((isIntrinsic && name.empty()) || primitiveOf(call))
        return;

    IRBuilder<> builder(&call);
    const Builtin builtin{call, name, builder};
    if (builtin.name.empty())
        reject("kernel {} calls {}, which the module does not define", quote(kernel),
               quote(demangle(callee->getName())));
    if (builtin.name.contains("Subgroup") ||
        (builtin.name.starts_with("Group") && !call.arg_empty() && builtin.constant(0) == spv::ScopeSubgroup))
        call.getFunction()->addFnAttr(subGroupAttribute);
    Value *result = nullptr;
    for (const auto family :
         {lowerSubGroupOperation, lowerWorkItemQuery, lowerSynchronization, lowerConversion, lowerRelational,
          lowerVectorData, lowerGroupOperation, lowerMemory, lowerInteger, lowerOutput})
        result = result != nullptr ? result : family(builtin);
    result = result != nullptr ? result : library.lower(builtin);
    if (result == nullptr) {
        const bool extended = builtin.name.starts_with("ocl_");
        reject("kernel {} uses {}{}, which is not supported", quote(kernel), extended ? "OpenCL.std " : "Op",
               builtin.name.split("_R").first.drop_front(extended ? 4 : 0).str());
    }
    if (!call.getType()->isVoidTy() && result->getType() != call.getType())
        reject("kernel {} uses {} with a wrong type", quote(kernel), quote(builtin.name));
    replaceInstruction(call, result);
}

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

} // namespace

void lower(const Program &program, const Passes &passes, DeviceMath deviceMath) {
    Module &module = *program.module;
    for (Function &function : module) {
        removeBookkeeping(function);
        makeDivisionsSafe(function);
    }
    inlineEverything(program, passes);

    Library library(module, deviceMath);
    for (const Kernel &kernel : program.kernels) {
        passes.inferAddressSpaces(*kernel.function, GenericSpace);
        for (CallInst *call : instructionsOf<CallInst>(*kernel.function))
            lowerCall(*call, kernel.name, library);
    }
    if (verifyModule(module, &errs()))
        reject("the module uses an instruction with operands of the wrong type");
    library.link();
    passes.run(module, "always-inline,globaldce");

    for (const GlobalVariable &variable : module.globals())
        if (const StringRef name = builtinName(variable.getName()); !name.empty())
            reject("the module uses {}, which is not supported", quote(name));
}

} // namespace nadir::compiler
