#include "compiler/helper/lowering/attributes.h"

#include "base/text.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/images.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/translation/image_types.h"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Metadata.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

uint32_t numberIn(const MDNode *node, unsigned index) {
    if (node == nullptr || index >= node->getNumOperands())
        return 0;
    const auto *number = mdconst::dyn_extract<ConstantInt>(node->getOperand(index));
    return number != nullptr ? static_cast<uint32_t>(number->getLimitedValue(UINT32_MAX)) : 0;
}

/// SPIR-V does not say whether an integer is signed.
std::string nameOf(const Type *type) {
    const unsigned bytes = type->getScalarSizeInBits() / 8;
    constexpr std::array integers{"char", "short", "int", "long"};
    constexpr std::array reals{"", "half", "float", "double"};
    const auto *vector = dyn_cast<FixedVectorType>(type);
    return (type->isFPOrFPVectorTy() ? reals : integers)[Log2_32(std::clamp(bytes, 1U, 8U))] +
           (vector != nullptr ? std::to_string(vector->getNumElements()) : "");
}

void checkRequirements(const backend::KernelInfo &info, const Target::Limits &limits) {
    const auto &[x, y, z] = info.requiredGroupSize;
    const uint64_t items = SaturatingMultiply<uint64_t>(uint64_t{x} * y, z);
    if (info.requiredGroupSize != backend::Extent{} && (items == 0 || items > limits.groupSize))
        reject("kernel {} requires a group of {} x {} x {}; a group has from 1 to {} work-items",
               quote(info.name), x, y, z, limits.groupSize);
    if (info.requiredSubGroupSize != 0 && !is_contained(limits.subGroupSizes, info.requiredSubGroupSize))
        reject("kernel {} requires sub-groups of {}; the device has {}", quote(info.name),
               info.requiredSubGroupSize, fmt::join(limits.subGroupSizes, ", "));
}

bool holdsPointer(Type *type) {
    return type->isPtrOrPtrVectorTy() || any_of(type->subtypes(), holdsPointer);
}

/// Whether the instruction makes a pointer that need not come from the kernel's arguments.
bool makesForeignPointer(const Instruction &instruction) {
    if (const auto *load = dyn_cast<LoadInst>(&instruction);
        load != nullptr && holdsPointer(load->getType())) {
        const auto *argument = dyn_cast<Argument>(getUnderlyingObject(load->getPointerOperand()));
        return argument == nullptr || !argument->hasByValAttr() || !isKernel(*argument->getParent()) ||
               load->getAlign() < sizeof(void *);
    }
    return isa<IntToPtrInst>(instruction) ||
           (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && holdsPointer(instruction.getType()));
}

/// Whether it may use an image that is no parameter of the kernel, as a bindless one is not.
bool usesForeignImage(const Instruction &instruction) {
    if (!isImagePrimitive(primitiveOf(instruction)))
        return false;
    const auto *parameter = dyn_cast<Argument>(instruction.getOperand(0));
    return parameter == nullptr || !imageTypeOf(*parameter);
}

} // namespace

void readAttributes(Function &kernel, const Target::Limits &limits, backend::KernelInfo &info) {
    for (unsigned dimension = 0; dimension < 3; ++dimension)
        info.requiredGroupSize[dimension] = numberIn(kernel.getMetadata("reqd_work_group_size"), dimension);
    info.followsPointers = reaches(kernel, makesForeignPointer) || reaches(kernel, usesForeignImage);
    info.requiredSubGroupSize = numberIn(kernel.getMetadata("intel_reqd_sub_group_size"), 0);
    checkRequirements(info, limits);

    std::string attributes;
    for (const char *name : {"reqd_work_group_size", "work_group_size_hint"})
        if (const MDNode *size = kernel.getMetadata(name))
            attributes +=
                text("{}({},{},{}) ", name, numberIn(size, 0), numberIn(size, 1), numberIn(size, 2));
    if (const MDNode *hint = kernel.getMetadata("vec_type_hint");
        hint != nullptr && hint->getNumOperands() != 0)
        if (const auto *example = mdconst::dyn_extract<Constant>(hint->getOperand(0)))
            attributes += text("vec_type_hint({}) ", nameOf(example->getType()));
    if (info.requiredSubGroupSize != 0)
        attributes += text("intel_reqd_sub_group_size({})", info.requiredSubGroupSize);
    info.attributes = trim(attributes);
}

} // namespace nadir::compiler
