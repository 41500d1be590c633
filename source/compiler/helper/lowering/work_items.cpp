// The built-in variables: where a work-item is in its launch.

#include "compiler/helper/lowering/work_items.h"

#include "compiler/helper/lowering/builtins.h"

namespace nadir::compiler {

using namespace llvm;

Value *Position::get(Primitive primitive, unsigned dimension) {
    return b_.CreateZExt(callPrimitive(b_, compiler::inDimension(primitive, dimension)), b_.getInt64Ty());
}

Value *Position::globalIdWithoutOffset(unsigned dimension) {
    return add(multiply(get(Primitive::GroupId, dimension), get(Primitive::GroupSize, dimension)),
               get(Primitive::LocalId, dimension));
}

Value *Position::linearId(function_ref<Value *(unsigned)> id, StringRef size) {
    Value *row = add(multiply(id(2), inDimension(size, 1)), id(1));
    return add(multiply(row, inDimension(size, 0)), id(0));
}

Value *Position::itemsInGroup() {
    return multiply(multiply(get(Primitive::GroupSize, 0), get(Primitive::GroupSize, 1)),
                    get(Primitive::GroupSize, 2));
}

Value *Position::inDimension(StringRef name, unsigned dimension) {
    if (name == "LocalInvocationId")
        return get(Primitive::LocalId, dimension);
    if (name == "WorkgroupId")
        return get(Primitive::GroupId, dimension);
    if (name == "WorkgroupSize" || name == "EnqueuedWorkgroupSize")
        return get(Primitive::GroupSize, dimension);
    if (name == "NumWorkgroups")
        return get(Primitive::GroupCount, dimension);
    if (name == "GlobalSize")
        return multiply(get(Primitive::GroupCount, dimension), get(Primitive::GroupSize, dimension));
    if (name == "GlobalInvocationId")
        return add(globalIdWithoutOffset(dimension), get(Primitive::GlobalOffset, dimension));
    return name == "GlobalOffset" ? get(Primitive::GlobalOffset, dimension) : nullptr;
}

Value *Position::scalar(StringRef name) {
    if (name == "LocalInvocationIndex")
        return linearId([&](unsigned d) { return get(Primitive::LocalId, d); }, "WorkgroupSize");
    if (name == "GlobalLinearId")
        return linearId([&](unsigned d) { return globalIdWithoutOffset(d); }, "GlobalSize");
    if (name == "WorkDim") {
        const auto used = [&](unsigned d) {
            return b_.CreateICmpUGT(inDimension("GlobalSize", d), b_.getInt64(1));
        };
        Value *last = b_.CreateSelect(used(2), b_.getInt64(3),
                                      b_.CreateSelect(used(1), b_.getInt64(2), b_.getInt64(1)));
        return b_.CreateBinaryIntrinsic(Intrinsic::umax, last, get(Primitive::LeastDimensions));
    }
    Value *lanes = get(Primitive::SubGroupSize);
    if (name == "SubgroupMaxSize")
        return lanes;
    if (name == "SubgroupId")
        return b_.CreateUDiv(get(Primitive::FirstItem), lanes);
    if (name == "SubgroupLocalInvocationId")
        return get(Primitive::Lane);
    if (name == "NumSubgroups" || name == "NumEnqueuedSubgroups")
        return add(b_.CreateUDiv(b_.CreateSub(itemsInGroup(), b_.getInt64(1)), lanes), b_.getInt64(1));
    if (name == "SubgroupSize")
        return b_.CreateBinaryIntrinsic(Intrinsic::umin, lanes,
                                        b_.CreateSub(itemsInGroup(), get(Primitive::FirstItem)));
    return nullptr;
}

Value *lowerWorkItemQuery(const Builtin &builtin) {
    StringRef name = builtin.name;
    if (!name.consume_front("BuiltIn") || !builtin.type()->isIntegerTy())
        return nullptr;
    Position position(builtin.builder);
    IRBuilder<> &b = builtin.builder;
    Value *value = builtin.call.arg_empty() ? position.scalar(name) : nullptr;
    if (!builtin.call.arg_empty() && position.inDimension(name, 0) != nullptr) {
        // Past the third dimension, sizes are 1 and ids are 0.
        value = b.getInt64(name.ends_with("Size") || name == "NumWorkgroups" ? 1 : 0);
        Value *dimension = b.CreateZExt(builtin.argument(0), b.getInt64Ty());
        for (unsigned d = 0; d < 3; ++d)
            if (builtin.constant(0).value_or(d) == d)
                value = b.CreateSelect(b.CreateICmpEQ(dimension, b.getInt64(d)),
                                       position.inDimension(name, d), value);
    }
    return value != nullptr ? builtin.builder.CreateZExtOrTrunc(value, builtin.type()) : nullptr;
}

} // namespace nadir::compiler
