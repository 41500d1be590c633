#include "compiler/helper/translation/image_types.h"

#include "compiler/helper/reject.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <spirv/unified1/spirv.hpp>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *imageTypeAttribute = "nadir-image-type";

/// The numbers in the type of an image, which are operands of OpTypeImage.
enum ImageTypeOperand : uint8_t { ImageDim, ImageArrayed = 2, ImageMultisampled, ImageAccess = 6 };

bool isOpaque(const Type *type, StringRef name) {
    return type->isTargetExtTy() && type->getTargetExtName() == name;
}

std::optional<ze_image_type_t> imageTypeFor(const Type *type) {
    if (!isOpaque(type, "spirv.Image") && !isOpaque(type, "spirv.SampledImage"))
        return std::nullopt;
    const ArrayRef<unsigned> operands = cast<TargetExtType>(type)->int_params();
    if (operands.size() <= ImageAccess || operands[ImageMultisampled] != 0)
        return std::nullopt;
    const bool isArray = operands[ImageArrayed] != 0;
    switch (operands[ImageDim]) {
    case spv::Dim1D:
        return isArray ? ZE_IMAGE_TYPE_1DARRAY : ZE_IMAGE_TYPE_1D;
    case spv::Dim2D:
        return isArray ? ZE_IMAGE_TYPE_2DARRAY : ZE_IMAGE_TYPE_2D;
    case spv::Dim3D:
        return ZE_IMAGE_TYPE_3D;
    case spv::DimBuffer:
        return ZE_IMAGE_TYPE_BUFFER;
    default:
        return std::nullopt;
    }
}

Type *plainTypeFor(Type *type) {
    if (auto *signature = dyn_cast<FunctionType>(type))
        return FunctionType::get(plainTypeFor(signature->getReturnType()),
                                 to_vector(map_range(signature->params(), plainTypeFor)),
                                 signature->isVarArg());
    if (!imageTypeFor(type) && !isOpaque(type, "spirv.Sampler"))
        return type;
    Type *word = Type::getInt64Ty(type->getContext());
    return isOpaque(type, "spirv.SampledImage") ? FixedVectorType::get(word, 2) : word;
}

void markAsImage(Argument &parameter, Type *type) {
    AttrBuilder marks(parameter.getContext());
    if (const auto imageType = imageTypeFor(type)) {
        marks.addAttribute(imageTypeAttribute, std::to_string(*imageType));
        if (cast<TargetExtType>(type)->getIntParameter(ImageAccess) != spv::AccessQualifierReadOnly)
            marks.addAttribute(writtenImageAttribute);
    } else if (isOpaque(type, "spirv.Sampler")) {
        marks.addAttribute(samplerAttribute);
    }
    parameter.addAttrs(marks);
}

void replaceSignature(Function &function) {
    auto *type = cast<FunctionType>(plainTypeFor(function.getFunctionType()));
    if (type == function.getFunctionType())
        return;
    Function &plain = *Function::Create(type, function.getLinkage(), function.getAddressSpace());
    function.getParent()->getFunctionList().insert(function.getIterator(), &plain);
    plain.copyAttributesFrom(&function);
    plain.copyMetadata(&function, 0);
    plain.addFnAttr(takesImagesAttribute);
    plain.takeName(&function);
    plain.splice(plain.end(), &function);
    for (const auto [old, parameter] : zip_equal(function.args(), plain.args())) {
        markAsImage(parameter, old.getType());
        old.mutateType(parameter.getType());
        old.replaceAllUsesWith(&parameter);
    }
    function.replaceAllUsesWith(&plain);
    function.eraseFromParent();
}

/// A sampled image grows, so only a variable of its own has room for it.
void checkSampledImageAccess(Instruction &instruction) {
    if (!isa<LoadInst, StoreInst>(instruction) ||
        !isOpaque(getLoadStoreType(&instruction), "spirv.SampledImage"))
        return;
    const auto *variable =
        dyn_cast<AllocaInst>(getUnderlyingObject(getLoadStorePointerOperand(&instruction)));
    if (variable != nullptr && variable->getAllocatedType()->isAggregateType())
        reject("the module keeps a sampled image in a structure or an array, which is not supported");
}

void replaceTypesOf(Instruction &instruction) {
    for (Use &operand : instruction.operands())
        if (isa<ConstantData>(operand) && plainTypeFor(operand->getType()) != operand->getType())
            operand = Constant::getNullValue(plainTypeFor(operand->getType()));
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
        variable->setAllocatedType(plainTypeFor(variable->getAllocatedType()));
    else if (auto *call = dyn_cast<CallInst>(&instruction))
        call->mutateFunctionType(cast<FunctionType>(plainTypeFor(call->getFunctionType())));
    else
        instruction.mutateType(plainTypeFor(instruction.getType()));
}

} // namespace

void replaceImageTypes(Module &module) {
    // The translator's name for OpConstantSampler would be taken for an import.
    if (Function *constant = module.getFunction("__translate_sampler_initializer");
        constant != nullptr && constant->isDeclaration())
        constant->setName("__spirv_ConstantSampler");
    for (Function &function : module)
        for_each(instructions(function), checkSampledImageAccess);
    for (Function &function : module)
        for_each(instructions(function), replaceTypesOf);
    for_each(make_early_inc_range(module), replaceSignature);
}

std::optional<ze_image_type_t> imageTypeOf(const Argument &parameter) {
    const Attribute mark =
        parameter.getParent()->getAttributes().getParamAttr(parameter.getArgNo(), imageTypeAttribute);
    unsigned type = 0;
    if (!mark.isValid() || mark.getValueAsString().getAsInteger(10, type))
        return std::nullopt;
    return static_cast<ze_image_type_t>(type);
}

} // namespace nadir::compiler
