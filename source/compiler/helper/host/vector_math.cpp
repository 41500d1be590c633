#include "compiler/helper/host/vector_math.h"

#include "base/text.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/simd/elementwise.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// libmvec promises 4 ulps, and OpenCL allows these at least that.
constexpr std::array alwaysAccurate{"acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos",
                                    "cosh", "erf",   "erfc", "pow",   "sin",  "sinh",  "tan",   "tanh"};
/// OpenCL allows these 3 ulps, which only the forms for double keep to.
constexpr std::array accurateInDouble{"exp2", "exp10", "log", "log2", "log10"};
/// For floats, these are quicker in double than libclc's, which reads tables.
constexpr std::array quickerInDouble{"cbrt", "expm1", "log", "log1p", "log2", "log10"};

/// Gives its first argument, or its second where that is a NaN.
constexpr const char *fallback = "fallback";

/// The name in the vector function ABI: for example _ZGVeN16vv_powf.
std::string libraryFunction(StringRef operation, const FixedVectorType &type, size_t arguments,
                            const HostIsa &isa) {
    return text("_ZGV{}N{}{}_{}{}",
                isa.vectorBytes == 64   ? 'e'
                : isa.vectorBytes == 32 ? 'd'
                                        : 'b',
                type.getNumElements(), std::string(arguments, 'v'), operation.str(),
                type.getElementType()->isFloatTy() ? "f" : "");
}

void replaceWithLibrary(CallInst &call, StringRef operation, const HostIsa &isa) {
    IRBuilder<> b(&call);
    const bool isScalar = !call.getType()->isVectorTy();
    const unsigned lanes = isScalar ? 1 : cast<FixedVectorType>(call.getType())->getNumElements();
    const unsigned width = 8 * isa.vectorBytes / call.getType()->getScalarSizeInBits();
    auto *type = FixedVectorType::get(call.getType()->getScalarType(), width);
    const FunctionCallee function = call.getModule()->getOrInsertFunction(
        libraryFunction(operation, *type, call.arg_size(), isa),
        FunctionType::get(type, SmallVector<Type *>(call.arg_size(), type), false));
    SmallVector<Value *> parts;
    for (unsigned first = 0; first < lanes; first += width) {
        SmallVector<int> sources;
        while (sources.size() < width)
            sources.push_back(static_cast<int>((first + sources.size()) % lanes));
        SmallVector<Value *> arguments;
        for (Value *argument : call.args())
            arguments.push_back(isScalar ? b.CreateVectorSplat(width, argument)
                                         : b.CreateShuffleVector(argument, sources));
        parts.push_back(b.CreateCall(function, arguments));
    }
    Value *whole = parts.size() == 1 ? parts[0] : concatenateVectors(b, parts);
    replaceInstruction(call, isScalar ? b.CreateExtractElement(whole, uint64_t{0})
                                      : b.CreateShuffleVector(whole, createSequentialMask(0, lanes, 0)));
}

Value *isBelow(IRBuilder<> &b, Value *x, double limit) {
    return b.CreateFCmpOLT(x, ConstantFP::get(x->getType(), limit));
}

// libmvec handles a logarithm of zero and an underflow lane by lane, many times slower. Kernels meet both
// all the time, in empty bins and in the tails of a Gaussian, so the next two keep them from it.

Value *emitCall(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments) {
    if (operation == "pow") {
        // It gives a NaN for a signalling one, whatever the other argument is.
        Constant *one = ConstantFP::get(arguments[0]->getType(), 1);
        Value *isOne = b.CreateOr(b.CreateFCmpOEQ(arguments[0], one),
                                  b.CreateFCmpOEQ(arguments[1], ConstantFP::getZero(one->getType())));
        return b.CreateSelect(isOne, one, callElementwise(b, operation, arguments));
    }
    if (!is_contained({"log", "log2", "log10"}, operation))
        return callElementwise(b, operation, arguments);
    Type *type = arguments[0]->getType();
    Value *isZero = b.CreateFCmpOEQ(arguments[0], ConstantFP::getZero(type));
    Value *result =
        callElementwise(b, operation, b.CreateSelect(isZero, ConstantFP::get(type, 1), arguments[0]));
    return b.CreateSelect(isZero, ConstantFP::getInfinity(type, true), result);
}

/// Of all floats, libmvec's worst result is 2.93 ulps off, where OpenCL allows 3.
Value *emitFloatExp(IRBuilder<> &b, Value *x) {
    const auto constant = [&](double value) { return ConstantFP::get(x->getType(), value); };
    constexpr double shift = 64;
    Value *isDenormal = isBelow(b, x, -88);
    Value *isZero = isBelow(b, x, -104);
    Value *shifted = b.CreateSelect(isZero, constant(0), b.CreateFAdd(x, constant(shift)));
    Value *scale = b.CreateSelect(isZero, constant(0), constant(std::exp(-shift)));
    return b.CreateFMul(callElementwise(b, "exp", b.CreateSelect(isDenormal, shifted, x)),
                        b.CreateSelect(isDenormal, scale, constant(1)));
}

/// Its definition, in double, which gives every special case by itself.
Value *emitFloatPowr(IRBuilder<> &b, Value *x, Value *y) {
    Type *wide = b.getDoubleTy();
    constexpr double roundsToZero = -200;
    Value *exponent = b.CreateFMul(b.CreateFPExt(y, wide), emitCall(b, "log2", b.CreateFPExt(x, wide)));
    exponent =
        b.CreateSelect(isBelow(b, exponent, roundsToZero), ConstantFP::get(wide, roundsToZero), exponent);
    return b.CreateFPTrunc(callElementwise(b, "exp2", exponent), x->getType());
}

/// So few products are within the 16 ulps that a power may be off, and have its special cases.
Value *emitSmallPower(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments) {
    if (operation != "pow" && operation != "pown")
        return nullptr;
    const auto *real = dyn_cast<ConstantFP>(arguments[1]);
    const auto *whole = dyn_cast<ConstantInt>(arguments[1]);
    const double power = real != nullptr    ? real->getValue().convertToDouble()
                         : whole != nullptr ? static_cast<double>(whole->getSExtValue())
                                            : 0;
    if (power == 0 || power != std::trunc(power) || power < -6 || power > 12)
        return nullptr;
    Value *x =
        power < 0 ? b.CreateFDiv(ConstantFP::get(arguments[0]->getType(), 1), arguments[0]) : arguments[0];
    Value *product = nullptr;
    for (auto factors = static_cast<unsigned>(std::abs(power)); factors != 0;
         factors /= 2, x = b.CreateFMul(x, x))
        if (factors % 2 != 0)
            product = product != nullptr ? b.CreateFMul(product, x) : x;
    return product;
}

Value *emitWithoutFma(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments, bool mayBeRough) {
    Type *type = arguments.front()->getType();
    if (Value *product = emitSmallPower(b, operation, arguments))
        return product;
    if (operation == "powr" && type->isFloatTy())
        return emitFloatPowr(b, arguments[0], arguments[1]);
    if (operation == "exp" && type->isFloatTy())
        return emitFloatExp(b, arguments[0]);
    if (is_contained(alwaysAccurate, operation) ||
        (is_contained(accurateInDouble, operation) && (mayBeRough || type->isDoubleTy())))
        return emitCall(b, operation, arguments);
    if (is_contained(quickerInDouble, operation) && type->isFloatTy())
        return b.CreateFPTrunc(emitCall(b, operation, b.CreateFPExt(arguments[0], b.getDoubleTy())), type);
    return nullptr;
}

/// Prefers lowering/library/vector.cl. A call would spill every vector that is live.
Value *emitWithFma(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments, bool mayBeRough) {
    Type *type = arguments.front()->getType();
    const auto inlined = [&](StringRef name, ArrayRef<Value *> values) -> Value * {
        const auto types = to_vector(map_range(values, std::mem_fn(&Value::getType)));
        return b.CreateCall(b.GetInsertBlock()->getModule()->getOrInsertFunction(
                                text("nadir_vector_{}_f{}", name.str(), type->getScalarSizeInBits()),
                                FunctionType::get(type, types, false)),
                            values);
    };
    const auto quickOr = [&](StringRef name, Value *full) {
        return callElementwise(b, fallback, {inlined(name, arguments), full});
    };
    if (Value *product = emitSmallPower(b, operation, arguments))
        return product;
    if (is_contained({"exp", "exp2", "log", "fmod"}, operation))
        return inlined(operation, arguments);
    if (type->isFloatTy()) {
        if (is_contained({"exp10", "expm1", "log2", "log10", "pown"}, operation))
            return inlined(operation, arguments);
        if (operation == "pow" || operation == "powr")
            return quickOr("quick_pow", inlined(operation, arguments));
        if (operation == "sin" || operation == "cos")
            return quickOr("quick_" + operation.str(), emitCall(b, operation, arguments));
    } else if (operation == "pow") {
        return quickOr("quick_pow", emitCall(b, operation, arguments));
    } else if (operation == "pown") {
        return emitWithFma(b, "pow", {arguments[0], b.CreateSIToFP(arguments[1], type)}, false);
    }
    return emitWithoutFma(b, operation, arguments, mayBeRough);
}

} // namespace

DeviceMath hostMath(const HostIsa &isa) {
    return isa.fusedMultiplyAdd ? emitWithFma : emitWithoutFma;
}

void branchToFallbacks(Function &function) {
    for (CallInst *call : instructionsOf<CallInst>(function)) {
        if (elementwiseOperation(*call) != fallback)
            continue;
        IRBuilder<> b(call);
        Value *quick = call->getArgOperand(0);
        Value *hasFailed = b.CreateFCmpUNO(quick, quick);
        // What an inactive lane has computed may be poison.
        Value *isNeeded = b.CreateFreeze(hasFailed);
        if (isNeeded->getType()->isVectorTy())
            isNeeded = b.CreateOrReduce(isNeeded);
        BasicBlock *before = call->getParent();
        b.SetInsertPoint(SplitBlockAndInsertIfThen(isNeeded, call, false,
                                                   MDBuilder(b.getContext()).createUnlikelyBranchWeights()));
        Value *mended = b.CreateSelect(hasFailed, call->getArgOperand(1), quick);
        PHINode *result = IRBuilder<>(call).CreatePHI(call->getType(), 2);
        result->addIncoming(quick, before);
        result->addIncoming(mended, b.GetInsertBlock());
        replaceInstruction(*call, result);
    }
}

void callVectorLibrary(Function &function, const HostIsa &isa) {
    for (CallInst *call : instructionsOf<CallInst>(function))
        if (const StringRef operation = elementwiseOperation(*call); !operation.empty())
            replaceWithLibrary(*call, operation, isa);
}

} // namespace nadir::compiler
