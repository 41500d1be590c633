// SPIR-V's instructions for images become primitives. translation/image_types.h says what their operands are.

#include "compiler/helper/lowering/images.h"

#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/translation/image_types.h"

#include <llvm/Analysis/VectorUtils.h>
#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

Value *queryImage(IRBuilder<> &b, Value *image, ImageFact fact) {
    return callPrimitive(b, Primitive::QueryImage, {image, b.getInt32(static_cast<uint32_t>(fact))});
}

Value *sampledImageOf(IRBuilder<> &b, Value *image, Value *sampler) {
    return buildElements(b, FixedVectorType::get(b.getInt64Ty(), 2),
                         [&](unsigned i) { return i == 0 ? image : b.CreateZExt(sampler, b.getInt64Ty()); });
}

/// 0 is the image, and 1 the sampler.
Value *partOfSampled(IRBuilder<> &b, Value *sampled, unsigned part) {
    Value *known = sampled->getType()->isVectorTy() ? findScalarElement(sampled, part) : sampled;
    return known != nullptr ? known : b.CreateExtractElement(sampled, part);
}

/// Four elements of 32 bits. Narrower integers are extended by their sign where `isSigned` holds.
Value *widenToFour(IRBuilder<> &b, Value *value, Value *isSigned) {
    Type *type = value->getType()->isFPOrFPVectorTy() ? b.getFloatTy() : b.getInt32Ty();
    return buildElements(b, FixedVectorType::get(type, 4), [&](unsigned i) -> Value * {
        if (i >= elementCount(value->getType()))
            return Constant::getNullValue(type);
        Value *element = elementOf(b, value, i);
        if (type->isFloatTy())
            return b.CreateFPCast(element, type);
        return element->getType()->getIntegerBitWidth() >= 32
                   ? b.CreateTrunc(element, type)
                   : b.CreateSelect(isSigned, b.CreateSExt(element, type), b.CreateZExt(element, type));
    });
}

Value *narrowTexel(IRBuilder<> &b, Value *words, Type *type) {
    Type *element = type->getScalarType();
    return buildElements(b, type, [&](unsigned i) {
        Value *word = b.CreateExtractElement(words, i);
        return element->isIntegerTy() ? b.CreateZExtOrTrunc(word, element)
                                      : b.CreateFPCast(b.CreateBitCast(word, b.getFloatTy()), element);
    });
}

bool isUpToFourNumbers(const Type *type) {
    return (type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy()) && elementCount(type) <= 4;
}

std::optional<ze_image_type_t> typeOfFirstOperand(const Builtin &builtin) {
    const Function &callee = *builtin.call.getCalledFunction();
    return callee.arg_empty() ? std::nullopt : imageTypeOf(*callee.getArg(0));
}

/// Images have one level, so a level or a gradient changes nothing. Offsets and samples are not supported.
bool hasPlainImageOperands(const Builtin &builtin, unsigned position) {
    const uint64_t idle = spv::ImageOperandsLodMask | spv::ImageOperandsGradMask |
                          spv::ImageOperandsSignExtendMask | spv::ImageOperandsZeroExtendMask |
                          spv::ImageOperandsNontemporalMask;
    return position >= builtin.call.arg_size() || (builtin.constant(position).value_or(~idle) & ~idle) == 0;
}

} // namespace

ImageCall::ImageCall(const CallInst &call)
    : primitive(primitiveOf(call).value_or(Primitive::QueryImage)), image(call.getArgOperand(0)) {
    const auto constant = [&](unsigned i) {
        return cast<ConstantInt>(call.getArgOperand(i))->getZExtValue();
    };
    if (primitive == Primitive::QueryImage) {
        fact = static_cast<ImageFact>(constant(1));
        return;
    }
    type = static_cast<ze_image_type_t>(constant(1));
    isFloat = constant(2) != 0;
    at = call.getArgOperand(3);
    if (primitive != Primitive::ReadImage)
        (primitive == Primitive::SampleImage ? sampler : words) = call.getArgOperand(4);
}

unsigned ImageCall::dimensions() const {
    if (type == ZE_IMAGE_TYPE_3D)
        return 3;
    return type == ZE_IMAGE_TYPE_2D || type == ZE_IMAGE_TYPE_2DARRAY ? 2 : 1;
}

Value *lowerImageHandle(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const StringRef operation = builtin.name.split('_').first;
    Value *first = builtin.argument(0);
    if (!first->getType()->isIntOrIntVectorTy())
        return nullptr;
    if (operation == "Image")
        return partOfSampled(b, first, 0);
    Value *handle = b.CreateZExt(first, b.getInt64Ty());
    if (operation == "SampledImage")
        return sampledImageOf(b, handle, builtin.argument(1));
    if (operation == "ConvertHandleToSampledImageINTEL")
        return sampledImageOf(b, handle, queryImage(b, handle, ImageFact::Sampler));
    return handle;
}

Value *lowerImageAccess(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    const bool writes = builtin.name.starts_with("ImageWrite");
    const bool samples = builtin.name.starts_with("ImageSample");
    const auto type = typeOfFirstOperand(builtin);
    Type *texel = writes ? builtin.argument(2)->getType() : builtin.type();
    Type *point = builtin.argument(1)->getType();
    if (!type || !isUpToFourNumbers(texel) || !isUpToFourNumbers(point) ||
        (point->isFPOrFPVectorTy() && !samples) || !hasPlainImageOperands(builtin, writes ? 3 : 2))
        return nullptr;
    Value *image = partOfSampled(b, builtin.argument(0), 0);
    SmallVector<Value *> operands{image, b.getInt32(*type), b.getInt1(texel->isFPOrFPVectorTy()),
                                  widenToFour(b, builtin.argument(1), b.getTrue())};
    if (writes) {
        // SPIR-V's integers have no sign, so the image's format gives it.
        Value *isSigned = b.CreateICmpULT(b.CreateSub(queryImage(b, image, ImageFact::ChannelType),
                                                      b.getInt32(spv::ImageChannelDataTypeSignedInt8)),
                                          b.getInt32(3));
        operands.push_back(b.CreateBitCast(widenToFour(b, builtin.argument(2), isSigned),
                                           FixedVectorType::get(b.getInt32Ty(), 4)));
        return callPrimitive(b, Primitive::WriteImage, operands);
    }
    if (samples)
        operands.push_back(b.CreateTrunc(partOfSampled(b, builtin.argument(0), 1), b.getInt32Ty()));
    return narrowTexel(b, callPrimitive(b, samples ? Primitive::SampleImage : Primitive::ReadImage, operands),
                       texel);
}

Value *lowerImageQuery(const Builtin &builtin) {
    IRBuilder<> &b = builtin.builder;
    if (!typeOfFirstOperand(builtin) || !builtin.type()->isIntOrIntVectorTy() ||
        elementCount(builtin.type()) > 3)
        return nullptr;
    if (builtin.name.starts_with("ImageQueryLevels"))
        return ConstantInt::get(builtin.type(), 1);
    return buildElements(b, builtin.type(), [&](unsigned dimension) {
        auto fact = builtin.name.starts_with("ImageQueryOrder") ? ImageFact::Order : ImageFact::ChannelType;
        if (builtin.name.starts_with("ImageQuerySize"))
            fact = static_cast<ImageFact>(dimension);
        return b.CreateZExtOrTrunc(queryImage(b, partOfSampled(b, builtin.argument(0), 0), fact),
                                   builtin.type()->getScalarType());
    });
}

} // namespace nadir::compiler
