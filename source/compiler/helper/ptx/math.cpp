// Math for NVIDIA's GPUs: an instruction where one is exact enough, else libdevice's function, else libclc's.

#include "compiler/helper/ptx/steps.h"
#include "compiler/helper/reject.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Transforms/IPO/Internalize.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// A DeviceMath. The hardware's reciprocal root is within OpenCL's 2 ulps.
Value *emitInstruction(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments, bool mayBeRough) {
    const auto instruction = StringSwitch<Intrinsic::ID>(operation)
                                 .Case("rsqrt", Intrinsic::nvvm_rsqrt_approx_f)
                                 .Case("sqrt", Intrinsic::nvvm_sqrt_approx_f)
                                 .Case("exp2", Intrinsic::nvvm_ex2_approx_f)
                                 .Case("log2", Intrinsic::nvvm_lg2_approx_f)
                                 .Case("divide", Intrinsic::nvvm_div_approx_f)
                                 .Default(Intrinsic::not_intrinsic);
    const bool suits = instruction != Intrinsic::not_intrinsic && arguments.front()->getType()->isFloatTy() &&
                       (mayBeRough || operation == "rsqrt");
    return suits ? b.CreateIntrinsic(b.getFloatTy(), instruction, arguments) : nullptr;
}

/// A DeviceMath. These functions are within OpenCL's bounds, and have C's special cases.
Value *emitInstructionOrCall(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments,
                             bool mayBeRough) {
    if (Value *instruction = emitInstruction(b, operation, arguments, mayBeRough))
        return instruction;
    Type *type = arguments.front()->getType();
    if (!is_contained({"acos", "acosh", "asin", "asinh",     "atan", "atan2", "atanh",
                       "cbrt", "cos",   "cosh", "erf",       "erfc", "exp",   "exp10",
                       "exp2", "expm1", "fmod", "remainder", "log",  "log10", "log1p",
                       "log2", "pow",   "sin",  "sinh",      "tan",  "tanh",  "tgamma"},
                      operation))
        return nullptr;
    const FunctionCallee function = b.GetInsertBlock()->getModule()->getOrInsertFunction(
        text("__nv_{}{}", operation.str(), type->isFloatTy() ? "f" : ""),
        FunctionType::get(type, SmallVector<Type *>(arguments.size(), type), false));
    return b.CreateCall(function, arguments);
}

} // namespace

DeviceMath ptxMath(bool hasLibdevice) {
    return hasLibdevice ? emitInstructionOrCall : emitInstruction;
}

void linkLibdevice(Module &module, MemoryBufferRef file) {
    auto library = getLazyBitcodeModule(file, module.getContext());
    if (!library)
        reject("{} is damaged: {}", quote(file.getBufferIdentifier()), toString(library.takeError()));
    (*library)->setTargetTriple(module.getTargetTriple());
    (*library)->setDataLayout(module.getDataLayout());
    const auto internalize = [](Module &linked, const StringSet<> &names) {
        internalizeModule(linked, [&](const GlobalValue &value) { return !names.contains(value.getName()); });
    };
    if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded, internalize))
        reject("the module clashes with libdevice");
}

void replaceRemainders(Module &module) {
    for (Function &function : module) {
        for (BinaryOperator *operation : instructionsOf<BinaryOperator>(function)) {
            if (operation->getOpcode() != Instruction::FRem)
                continue;
            Type *type = operation->getType();
            std::string name;
            raw_string_ostream(name) << "_Z16__spirv_ocl_fmod." << *type;
            replaceInstruction(*operation, IRBuilder<>(operation).CreateCall(
                                               module.getOrInsertFunction(name, type, type, type),
                                               {operation->getOperand(0), operation->getOperand(1)}));
        }
    }
}

void allowInexactDivision() {
    setLlvmOption("nvptx-prec-divf32", "1");
    setLlvmOption("nvptx-prec-sqrtf32", "false");
}

} // namespace nadir::compiler
