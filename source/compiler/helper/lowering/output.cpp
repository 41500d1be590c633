// printf, failed assertions and exits. The kernel gathers the values, and the driver makes the text.

#include "common/kernels/kernel_text.h"
#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/reject.h"

namespace nadir::compiler {
namespace {

using namespace llvm;
using backend::PrintValue;

/// A private array of 64-bit words.
Value *storeWords(IRBuilder<> &b, ArrayRef<Value *> words) {
    Value *array = newPrivateVariable(b, ArrayType::get(b.getInt64Ty(), words.size()));
    for (const auto [index, word] : enumerate(words))
        b.CreateStore(word, b.CreateConstInBoundsGEP1_64(b.getInt64Ty(), array, index));
    return array;
}

Value *asWord(IRBuilder<> &b, Value *scalar) {
    Type *type = scalar->getType();
    if (type->isFloatingPointTy())
        return b.CreateBitCast(b.CreateFPCast(scalar, b.getDoubleTy()), b.getInt64Ty());
    if (type->isPointerTy())
        return b.CreatePtrToInt(scalar, b.getInt64Ty());
    if (!type->isIntegerTy())
        reject("printf has an argument that is not a number, a vector or a pointer");
    return b.CreateZExtOrTrunc(scalar, b.getInt64Ty());
}

/// The second word of a PrintValue.
uint64_t describe(const Type *type) {
    static_assert(sizeof(PrintValue) == 2 * sizeof(uint64_t));
    auto kind = type->isFPOrFPVectorTy() ? PrintValue::Kind::Real : PrintValue::Kind::Integer;
    if (type->isPtrOrPtrVectorTy())
        kind = PrintValue::Kind::Pointer;
    const uint64_t bytes = type->isIntOrIntVectorTy() ? divideCeil(type->getScalarSizeInBits(), 8) : 8;
    const auto field = [](uint64_t value, size_t offset) { return value << 8 * (offset - sizeof(uint64_t)); };
    return field(static_cast<uint64_t>(kind), offsetof(PrintValue, kind)) |
           field(std::min<uint64_t>(bytes, 8), offsetof(PrintValue, bytes)) |
           field(elementCount(type), offsetof(PrintValue, elements));
}

} // namespace

Value *lowerPrint(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    Value *format = b.CreatePointerCast(builtin.argument(0), b.getPtrTy());
    SmallVector<Value *> words;
    for (Value *argument : drop_begin(builtin.call.args()))
        for (unsigned i = 0; i < elementCount(argument->getType()); ++i)
            words.append({asWord(b, elementOf(b, argument, i)), b.getInt64(describe(argument->getType()))});
    return callPrimitive(b, Primitive::Print, {format, storeWords(b, words), b.getInt64(words.size() / 2)});
}

/// The operands are the expression, file, line and function, then the global and local ids.
Value *lowerFailedAssertion(const Builtin &builtin) {
    SmallVector<Value *> words;
    for (const unsigned operand : {0U, 1U, 3U, 2U, 4U, 5U, 6U, 7U, 8U, 9U})
        words.push_back(asWord(builtin.builder, builtin.argument(operand)));
    static_assert(sizeof(backend::FailedAssertion) == 10 * sizeof(uint64_t));
    return callPrimitive(builtin.builder, Primitive::FailAssertion, {storeWords(builtin.builder, words)});
}

Value *lowerExit(const Builtin &builtin) {
    return callPrimitive(builtin.builder, Primitive::Exit);
}

} // namespace nadir::compiler
