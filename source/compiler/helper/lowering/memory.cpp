// Copies by a whole group, and the casts that test a generic pointer.

#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/work_items.h"
#include "compiler/helper/reject.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Regex.h>
#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// What the first pointer among the operands points to. Only the callee's mangled name still says.
Type *pointeeOf(const Builtin &builtin) {
    SmallVector<StringRef> parts;
    if (!Regex("PU3AS[0-9][VK]*(Dv([0-9]+)_)?(Dh|DF16_|[bcahstijlmxyfd])")
             .match(builtin.call.getCalledFunction()->getName(), &parts))
        reject("Op{} copies elements that are not numbers or vectors", builtin.name.str());
    const unsigned bits = StringSwitch<unsigned>(parts[3])
                              .Cases("b", "c", "a", "h", 8)
                              .Cases("s", "t", "Dh", "DF16_", 16)
                              .Cases("i", "j", "f", 32)
                              .Default(64);
    Type *type = builtin.builder.getIntNTy(bits);
    unsigned elements = 0;
    return parts[2].getAsInteger(10, elements) ? type : FixedVectorType::get(type, bit_ceil(elements));
}

Value *isIn(IRBuilder<> &b, Value *pointer, unsigned space) {
    // Where inlining has shown where it came from, the test costs nothing.
    const auto *cast = dyn_cast<AddrSpaceCastOperator>(pointer);
    const unsigned known = cast != nullptr ? cast->getSrcAddressSpace() : unsigned{GenericSpace};
    if (known != GenericSpace)
        return b.getInt1(known == space);
    return b.CreateICmpEQ(callPrimitive(b, Primitive::SpaceOf, {pointer}), b.getInt32(space));
}

} // namespace

/// The work-items share the copying out at once. Waiting for it is then a barrier.
Value *lowerAsyncCopy(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    Position position(b);
    const bool wholeGroup = builtin.constant(0) != spv::ScopeSubgroup;
    Type *type = pointeeOf(builtin);
    const Align alignment(type->getScalarSizeInBits() / 8);
    Value *to = builtin.argument(1);
    Value *count = b.CreateZExt(builtin.argument(3), b.getInt64Ty());
    Value *stride = b.CreateZExt(builtin.argument(4), b.getInt64Ty());
    // The stride is in global memory.
    const bool toLocal = to->getType()->getPointerAddressSpace() == LocalSpace;
    forEach(b, position.scalar(wholeGroup ? "LocalInvocationIndex" : "SubgroupLocalInvocationId"), count,
            wholeGroup ? position.itemsInGroup() : position.scalar("SubgroupSize"), [&](Value *index) {
                Value *strided = b.CreateMul(index, stride);
                Value *element = b.CreateAlignedLoad(
                    type, b.CreateGEP(type, builtin.argument(2), toLocal ? strided : index), alignment);
                b.CreateAlignedStore(element, b.CreateGEP(type, to, toLocal ? index : strided), alignment);
            });
    return Constant::getNullValue(builtin.type());
}

Value *lowerWaitForCopies(const Builtin &builtin) {
    return callPrimitive(builtin.builder, builtin.constant(0) == spv::ScopeSubgroup
                                              ? Primitive::SubGroupBarrier
                                              : Primitive::Barrier);
}

Value *lowerGenericPointer(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    if (builtin.name.starts_with("GenericCastToPtr") && builtin.type()->isPointerTy()) {
        Value *pointer = builtin.argument(0);
        Value *cast = b.CreatePointerCast(pointer, builtin.type());
        if (!builtin.name.starts_with("GenericCastToPtrExplicit"))
            return cast;
        return b.CreateSelect(isIn(b, pointer, builtin.type()->getPointerAddressSpace()), cast,
                              Constant::getNullValue(builtin.type()));
    }
    if (builtin.name == "GenericPtrMemSemantics")
        return b.CreateSelect(isIn(b, builtin.argument(0), LocalSpace),
                              b.getInt32(spv::MemorySemanticsWorkgroupMemoryMask),
                              b.getInt32(spv::MemorySemanticsCrossWorkgroupMemoryMask));
    return nullptr;
}

} // namespace nadir::compiler
