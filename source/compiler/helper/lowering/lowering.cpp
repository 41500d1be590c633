#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/library.h"
#include "compiler/helper/reject.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Verifier.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Leaves the kernels as the module's only roots, and marks everything for inlining.
std::vector<Kernel> isolateKernels(Module &module) {
    std::vector<Kernel> kernels;
    for (Function &function : module) {
        if (function.isDeclaration())
            continue;
        const bool isKernel = function.getCallingConv() == CallingConv::SPIR_KERNEL;
        if (isKernel)
            kernels.push_back({function.getName().str(), &function});
        function.setName("function");
        function.setComdat(nullptr);
        function.setLinkage(isKernel ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage);
        function.removeFnAttr(Attribute::OptimizeNone);
        function.removeFnAttr(Attribute::NoInline);
        function.addFnAttr(Attribute::AlwaysInline);
        // LLVM would take `restrict` to mean that no other work-item writes there during a barrier.
        for (Argument &argument : function.args())
            argument.removeAttr(Attribute::NoAlias);
        for (CallInst *call : instructionsOf<CallInst>(function)) {
            call->removeFnAttr(Attribute::OptimizeNone);
            call->removeFnAttr(Attribute::NoInline);
        }
    }
    for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
        if (variable.hasAppendingLinkage()) {
            variable.eraseFromParent(); // llvm.used and the like.
        } else if (!variable.isDeclaration()) {
            variable.setName("variable");
            variable.setComdat(nullptr);
            variable.setSection("");
            variable.setLinkage(GlobalValue::InternalLinkage);
        }
    }
    return kernels;
}

/// "_Z15__spirv_ocl_expf" gives "ocl_exp". Empty for a name of another form.
StringRef builtinName(StringRef symbol) {
    if (size_t length = 0; symbol.consume_front("_Z") && !symbol.consumeInteger(10, length))
        symbol = symbol.take_front(length);
    return symbol.consume_front("__spirv_") ? symbol : "";
}

void lowerCall(CallInst &call, const std::string &kernel, Library &library) {
    const Function *callee = call.getCalledFunction();
    if (callee == nullptr)
        reject("kernel {} calls through a function pointer, which is not supported", quote(kernel));
    if (!callee->isDeclaration())
        reject("kernel {} is recursive, which SPIR-V for Level Zero does not allow", quote(kernel));
    if (callee->isIntrinsic())
        return;

    IRBuilder<> builder(&call);
    const Builtin builtin{call, builtinName(callee->getName()), builder};
    if (builtin.name.empty())
        reject("kernel {} calls {}, which the module does not define", quote(kernel),
               quote(demangle(callee->getName())));
    Value *result = nullptr;
    for (const auto family :
         {lowerWorkItemQuery, lowerSynchronization, lowerConversion, lowerRelational, lowerVectorData})
        result = result != nullptr ? result : family(builtin);
    result = result != nullptr ? result : library.lower(builtin);
    if (result == nullptr) {
        const bool extended = builtin.name.starts_with("ocl_");
        reject("kernel {} uses {}{}, which is not supported", quote(kernel), extended ? "OpenCL.std " : "Op",
               builtin.name.drop_front(extended ? 4 : 0).str());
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

} // namespace

Value *Builtin::argument(unsigned index) const {
    if (index >= call.arg_size())
        reject("{} has too few operands", quote(name));
    return call.getArgOperand(index);
}

std::optional<uint64_t> Builtin::constant(unsigned index) const {
    const auto *value = dyn_cast<ConstantInt>(argument(index));
    return value != nullptr ? std::optional(value->getLimitedValue()) : std::nullopt;
}

std::vector<Kernel> lower(Module &module, const Passes &passes) {
    const std::vector<Kernel> kernels = isolateKernels(module);
    for (Function &function : module)
        makeDivisionsSafe(function);
    // Scopes and address spaces often become known only once everything is inlined.
    passes.run(module,
               "globaldce,function(sroa),always-inline,globaldce,function(sroa,early-cse,simplifycfg,sroa)");

    Library library(module);
    for (const Kernel &kernel : kernels) {
        passes.inferAddressSpaces(*kernel.function, GenericSpace);
        for (CallInst *call : instructionsOf<CallInst>(*kernel.function))
            lowerCall(*call, kernel.name, library);
    }
    if (verifyModule(module, &errs()))
        reject("the module uses an instruction with operands of the wrong type");
    library.link();
    passes.run(module, "always-inline,globaldce");

    for (const GlobalVariable &variable : module.globals())
        if (variable.isDeclaration())
            reject("the module uses the variable {}, which it does not define", quote(variable.getName()));
    return kernels;
}

} // namespace nadir::compiler
