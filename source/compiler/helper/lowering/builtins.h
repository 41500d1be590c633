// The families of SPIR-V instructions that the translator leaves as calls.
#pragma once

#include "compiler/helper/lowering/primitives.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/program.h"

namespace nadir::compiler {

/// One such call. The builder inserts before it.
struct Builtin {
    llvm::CallInst &call;
    /// Without mangling and without "__spirv_": "AtomicIAdd", "ocl_exp", "ConvertFToS_Rint_sat".
    llvm::StringRef name;
    llvm::IRBuilder<> &builder;

    /// Rejects the module if there are not so many.
    llvm::Value *argument(unsigned index) const;
    /// Empty unless it is a constant.
    std::optional<uint64_t> constant(unsigned index) const;
    llvm::Type *type() const { return call.getType(); }
};

// Each emits code for a call that builtin_table.cpp has sent it, and returns its result (for a void call,
// anything but null). It returns null for a form that is not supported.
llvm::Value *lowerWorkItemQuery(const Builtin &builtin);
llvm::Value *lowerAtomic(const Builtin &builtin);
llvm::Value *lowerControlBarrier(const Builtin &builtin);
llvm::Value *lowerBarrierArrival(const Builtin &builtin);
llvm::Value *lowerMemoryBarrier(const Builtin &builtin);
llvm::Value *lowerClock(const Builtin &builtin);
llvm::Value *lowerConversion(const Builtin &builtin);
llvm::Value *lowerRelational(const Builtin &builtin);
llvm::Value *lowerVectorData(const Builtin &builtin);
llvm::Value *lowerGroupOperation(const Builtin &builtin);
llvm::Value *lowerSubGroupOperation(const Builtin &builtin);
llvm::Value *lowerAsyncCopy(const Builtin &builtin);
llvm::Value *lowerWaitForCopies(const Builtin &builtin);
llvm::Value *lowerGenericPointer(const Builtin &builtin);
llvm::Value *lowerInteger(const Builtin &builtin);
llvm::Value *lowerImageHandle(const Builtin &builtin);
llvm::Value *lowerImageAccess(const Builtin &builtin);
llvm::Value *lowerImageQuery(const Builtin &builtin);
llvm::Value *lowerPrint(const Builtin &builtin);
llvm::Value *lowerFailedAssertion(const Builtin &builtin);
llvm::Value *lowerExit(const Builtin &builtin);

/// Another lane's value, which may be a vector. The lane's number wraps around.
llvm::Value *shuffleLanes(llvm::IRBuilder<> &builder, llvm::Value *value, llvm::Value *lane);

/// Applies `operation` to each element of a value, taken as an integer of 8, 16, 32 or 64 bits.
llvm::Value *onBitsOfElements(llvm::IRBuilder<> &builder, llvm::Value *value,
                              llvm::function_ref<llvm::Value *(llvm::Value *)> operation);

llvm::AllocaInst *newPrivateVariable(llvm::IRBuilder<> &builder, llvm::Type *type);

// These emit control flow. The builder must be before an instruction, and is there again afterwards.
/// Only the first work-item of the group runs `body`.
void inFirstItem(llvm::IRBuilder<> &builder, llvm::function_ref<void()> body);
void forEach(llvm::IRBuilder<> &builder, llvm::Value *first, llvm::Value *end, llvm::Value *step,
             llvm::function_ref<void(llvm::Value *)> body);

/// SPIR-V's FPRoundingMode.
enum class Rounding : uint8_t { NearestEven, TowardZero, Up, Down };

/// Converts between floating-point types.
llvm::Value *convertFloat(llvm::IRBuilder<> &builder, llvm::Value *value, llvm::Type *type,
                          Rounding rounding);

/// 1 for a scalar.
inline unsigned elementCount(const llvm::Type *type) {
    const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    return vector != nullptr ? vector->getNumElements() : 1;
}

/// A scalar stands for each of its would-be elements.
inline llvm::Value *elementOf(llvm::IRBuilder<> &builder, llvm::Value *value, unsigned index) {
    return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, index) : value;
}

/// A vector or scalar of `type`, whose elements are `element(index)`.
inline llvm::Value *buildElements(llvm::IRBuilder<> &builder, llvm::Type *type,
                                  llvm::function_ref<llvm::Value *(unsigned)> element) {
    if (!type->isVectorTy())
        return element(0);
    llvm::Value *result = llvm::PoisonValue::get(type);
    for (unsigned i = 0; i < elementCount(type); ++i)
        result = builder.CreateInsertElement(result, element(i), i);
    return result;
}

} // namespace nadir::compiler
