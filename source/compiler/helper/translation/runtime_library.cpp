#include "compiler/helper/reject.h"
#include "compiler/helper/translation/steps.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Code generators expand these or call what the host device has (devices/host/kernels/imports.cpp), or else
/// the lowering takes them to the library of built-in functions. A name stands for all that start with it and
/// a dot.
constexpr StringRef supportedIntrinsics =
    "abs acos annotation arithmetic.fence asin assume atan bitreverse bswap ceil copysign cos "
    "cosh "
    "ctlz ctpop cttz dbg debugtrap donothing exp exp10 exp2 expect experimental.noalias fabs floor fma "
    "fmuladd "
    "fptosi.sat fptoui.sat fshl fshr invariant is.constant is.fpclass lifetime log log10 log2 masked.gather "
    "masked.load masked.scatter masked.store maximum maxnum memcpy memmove memset minimum minnum objectsize "
    "pow "
    "prefetch ptr.annotation ptrmask readcyclecounter rint round sadd scmp sideeffect sin sinh smax smin "
    "smul.with "
    "sqrt sshl ssub stackrestore stacksave tan tanh trap trunc uadd ucmp umax umin umul.with ushl usub "
    "var.annotation vector.reduce";

bool isSupported(const Function &intrinsic) {
    return intrinsic.getIntrinsicID() != Intrinsic::not_intrinsic &&
           any_of(llvm::split(supportedIntrinsics, ' '), [&](StringRef supported) {
               StringRef name = intrinsic.getName().drop_front(strlen("llvm."));
               return name.consume_front(supported) && (name.empty() || name.front() == '.');
           });
}

/// Modules carry whole libraries, so what nothing can reach must not fail the build.
bool canRun(Function &function) {
    SetVector<User *> users;
    users.insert(&function);
    for (size_t i = 0; i < users.size(); ++i) {
        if (const auto *value = dyn_cast<GlobalValue>(users[i]);
            value != nullptr && value->hasExternalLinkage())
            return true;
        for (User *user : users[i]->users())
            users.insert(isa<Instruction>(user) ? cast<Instruction>(user)->getFunction() : user);
    }
    return false;
}

/// Calls an instruction of OpenCL.std. Its name needs only to differ from those for other types.
Value *callStandard(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments) {
    const std::string base = "__spirv_ocl_" + operation.str();
    std::string name = text("_Z{}{}", base.size(), base);
    SmallVector<Type *> types;
    for (const Value *argument : arguments) {
        types.push_back(argument->getType());
        raw_string_ostream(name) << '.' << *argument->getType();
    }
    FunctionCallee callee =
        b.GetInsertBlock()->getModule()->getOrInsertFunction(name, FunctionType::get(types[0], types, false));
    cast<Function>(callee.getCallee())->setDoesNotAccessMemory();
    return b.CreateCall(callee, arguments);
}

/// Any exponent beyond 32 bits overflows or underflows as the nearest one within them does.
Value *exponentIn32Bits(IRBuilder<> &b, Value *exponent) {
    Type *type = exponent->getType();
    if (type->getScalarSizeInBits() > 32) {
        exponent =
            b.CreateBinaryIntrinsic(Intrinsic::smax, exponent, ConstantInt::getSigned(type, INT32_MIN));
        exponent = b.CreateBinaryIntrinsic(Intrinsic::smin, exponent, ConstantInt::get(type, INT32_MAX));
    }
    return b.CreateSExtOrTrunc(exponent, type->getWithNewBitWidth(32));
}

/// Null where the instruction can stay.
Value *withoutRuntimeCall(IRBuilder<> &b, Instruction &instruction) {
    const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
    // PTX has no remainder, and LLVM's stand-in is wrong for large quotients.
    if (instruction.getOpcode() == Instruction::FRem)
        return callStandard(b, "fmod", {operand(0), operand(1)});
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    switch (call != nullptr ? call->getIntrinsicID() : Intrinsic::not_intrinsic) {
    case Intrinsic::powi:
        return callStandard(b, "pown", {operand(0), exponentIn32Bits(b, operand(1))});
    case Intrinsic::ldexp:
        return callStandard(b, "ldexp", {operand(0), exponentIn32Bits(b, operand(1))});
    // A kernel always rounds to nearest even.
    case Intrinsic::nearbyint:
    case Intrinsic::roundeven:
        return b.CreateUnaryIntrinsic(Intrinsic::rint, operand(0));
    case Intrinsic::lrint:
    case Intrinsic::llrint:
        return b.CreateFPToSI(b.CreateUnaryIntrinsic(Intrinsic::rint, operand(0)), instruction.getType());
    case Intrinsic::lround:
    case Intrinsic::llround:
        return b.CreateFPToSI(b.CreateUnaryIntrinsic(Intrinsic::round, operand(0)), instruction.getType());
    default:
        return nullptr;
    }
}

bool isBfloat(const Value *value) {
    return value->getType()->getScalarType()->isBFloatTy();
}

/// Neither the library nor the code generators have every function of bfloat16, so they are computed in
/// float. Null where the instruction can stay.
Value *inSinglePrecision(IRBuilder<> &b, Instruction &instruction) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || call->arg_empty() || !isBfloat(call) ||
        call->getArgOperand(0)->getType() != call->getType())
        return nullptr;
    StringRef operation = unmangled(callee->getName());
    const bool isStandard = operation.consume_front("__spirv_ocl_");
    // These four only move bits.
    if (isStandard ? is_contained({"bitselect", "select", "shuffle", "shuffle2"}, operation)
                   : !isSupported(*callee))
        return nullptr;
    if ((operation == "nextafter" ||
         any_of(call->args(), [](const Use &use) { return use->getType()->isPointerTy(); })) &&
        canRun(*call->getFunction()))
        reject("the module uses OpenCL.std {} of bfloat16, which is not supported", operation.str());
    SmallVector<Value *> arguments;
    for (Value *argument : call->args())
        arguments.push_back(isBfloat(argument)
                                ? b.CreateFPExt(argument, argument->getType()->getWithNewType(b.getFloatTy()))
                                : argument);
    Value *result = isStandard
                        ? callStandard(b, operation, arguments)
                        : b.CreateIntrinsic(arguments[0]->getType(), callee->getIntrinsicID(), arguments);
    return b.CreateFPTrunc(result, call->getType());
}

void checkAtomic(CallInst &call) {
    // Only a store has no result, and its value comes last.
    Type *type = call.getType()->isVoidTy() && !call.arg_empty()
                     ? call.getArgOperand(call.arg_size() - 1)->getType()
                     : call.getType();
    if (type->isPointerTy() || type->isVoidTy() ||
        unmangled(call.getCalledFunction()->getName()).contains("Flag"))
        return;
    const uint64_t bits = type->getPrimitiveSizeInBits();
    if ((type->isVectorTy() || !is_contained({8U, 16U, 32U, 64U}, bits)) && canRun(*call.getFunction()))
        reject("the module has an atomic operation on {} bits{}; the device has them for numbers of 8, 16, "
               "32 and 64",
               bits, type->isVectorTy() ? " in a vector" : "");
}

} // namespace

void avoidRuntimeLibrary(Module &module) {
    for (const auto rewrite : {withoutRuntimeCall, inSinglePrecision}) {
        for (Function &function : module) {
            for (Instruction &instruction : make_early_inc_range(instructions(function))) {
                IRBuilder<> b(&instruction);
                if (Value *result = rewrite(b, instruction)) {
                    instruction.replaceAllUsesWith(result);
                    instruction.eraseFromParent();
                }
            }
        }
    }
    for (Function &function : module) {
        const bool isAtomic =
            function.isDeclaration() && unmangled(function.getName()).starts_with("__spirv_Atomic");
        if (!isAtomic && (!function.isIntrinsic() || isSupported(function)))
            continue;
        for (CallInst *call : directCallsOf(function)) {
            if (isAtomic)
                checkAtomic(*call);
            else if (canRun(*call->getFunction()))
                reject("the module uses {}, which is not supported", quote(function.getName()));
        }
    }
}

} // namespace nadir::compiler
