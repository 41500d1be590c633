// OpenCL.std's loads, stores and shuffles of vectors.

#include "compiler/helper/lowering/builtins.h"

#include <llvm/Analysis/VectorUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

struct Place {
    Type *type;
    Value *address;
    Align alignment;
};

/// Where a vload or vstore called `name` finds the `offset`th value of `type`.
Place locate(IRBuilder<> &b, StringRef name, Type *type, Value *offset, Value *base) {
    if (name.contains("_half"))
        type = type->getWithNewType(b.getHalfTy());
    const bool padded = name.contains("a_half") && elementCount(type) == 3;
    Value *index = b.CreateMul(offset, ConstantInt::get(offset->getType(), padded ? 4 : elementCount(type)));
    return {type, b.CreateGEP(type->getScalarType(), base, index), Align(type->getScalarSizeInBits() / 8)};
}

Value *shuffle(IRBuilder<> &b, Value *source, Value *mask, Type *type) {
    Value *indices = b.CreateAnd(mask, elementCount(source->getType()) - 1);
    return buildElements(
        b, type, [&](unsigned i) { return b.CreateExtractElement(source, elementOf(b, indices, i)); });
}

} // namespace

Value *lowerVectorData(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const StringRef name = builtin.name.split("_R").first; // "ocl_vloadn_Rfloat4"
    if (name.starts_with("ocl_vload")) {
        const Place place = locate(b, name, builtin.type(), builtin.argument(0), builtin.argument(1));
        Value *value = b.CreateAlignedLoad(place.type, place.address, place.alignment);
        return place.type == builtin.type() ? value : b.CreateFPExt(value, builtin.type());
    }
    if (name.starts_with("ocl_vstore")) {
        Value *value = builtin.argument(0);
        const Place place = locate(b, name, value->getType(), builtin.argument(1), builtin.argument(2));
        if (place.type != value->getType()) {
            const uint64_t mode = name.ends_with("_r") ? builtin.constant(3).value_or(0) : 0;
            value = convertFloat(b, value, place.type, static_cast<Rounding>(mode & 3));
        }
        return b.CreateAlignedStore(value, place.address, place.alignment);
    }
    if (name == "ocl_shuffle")
        return shuffle(b, builtin.argument(0), builtin.argument(1), builtin.type());
    if (name == "ocl_shuffle2")
        return shuffle(b, concatenateVectors(b, {builtin.argument(0), builtin.argument(1)}),
                       builtin.argument(2), builtin.type());
    return name == "ocl_prefetch" ? builtin.argument(0) : nullptr; // Only a hint.
}

} // namespace nadir::compiler
