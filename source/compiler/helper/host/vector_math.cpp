#include "compiler/helper/host/vector_math.h"

#include "base/text.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/simd/elementwise.h"

#include <llvm/Analysis/VectorUtils.h>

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

} // namespace

Value *emitHostMath(IRBuilder<> &b, StringRef operation, ArrayRef<Value *> arguments, bool mayBeRough) {
    Type *type = arguments.front()->getType();
    if (!type->isFloatTy() && !type->isDoubleTy())
        return nullptr;
    const auto widened = [&](size_t i) { return b.CreateFPExt(arguments[i], b.getDoubleTy()); };
    // Its definition, which gives every special case by itself.
    if (operation == "powr" && type->isFloatTy())
        return b.CreateFPTrunc(
            callElementwise(b, "exp2", b.CreateFMul(widened(1), callElementwise(b, "log2", widened(0)))),
            type);
    // Of all floats, the worst result is 2.93 ulps off, where OpenCL allows 3.
    if (operation == "exp" && type->isFloatTy())
        return callElementwise(b, operation, arguments);
    if (is_contained(alwaysAccurate, operation) ||
        (is_contained(accurateInDouble, operation) && (mayBeRough || type->isDoubleTy())))
        return callElementwise(b, operation, arguments);
    if (is_contained(quickerInDouble, operation) && type->isFloatTy())
        return b.CreateFPTrunc(callElementwise(b, operation, widened(0)), type);
    return nullptr;
}

void callVectorLibrary(Function &function, const HostIsa &isa) {
    for (CallInst *call : instructionsOf<CallInst>(function))
        if (const StringRef operation = elementwiseOperation(*call); !operation.empty())
            replaceWithLibrary(*call, operation, isa);
}

} // namespace nadir::compiler
