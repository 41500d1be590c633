#include "compiler/helper/host/item.h"

#include "compiler/helper/host/services.h"
#include "compiler/helper/lowering/attributes.h"
#include "compiler/helper/lowering/layout.h"
#include "compiler/helper/reject.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicInst.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

void checkRequirements(const backend::KernelInfo &info) {
    const auto &[x, y, z] = info.requiredGroupSize;
    const uint64_t items = SaturatingMultiply<uint64_t>(uint64_t{x} * y, z);
    if (info.requiredGroupSize != backend::Extent{} && (items == 0 || items > hostMaxGroupSize))
        reject("kernel {} requires a group of {} x {} x {}; a group has from 1 to {} work-items",
               quote(info.name), x, y, z, hostMaxGroupSize);
    if (info.requiredSubGroupSize != 0 && !is_contained(hostSubGroupSizes, info.requiredSubGroupSize))
        reject("kernel {} requires sub-groups of {}; the device has {}, {} and {}", quote(info.name),
               info.requiredSubGroupSize, hostSubGroupSizes[0], hostSubGroupSizes[1], hostSubGroupSizes[2]);
}

Function &declareItem(Function &kernel) {
    LLVMContext &context = kernel.getContext();
    SmallVector<Type *> types(FrameParameter, Type::getInt32Ty(context));
    types.append({PointerType::get(context, PrivateSpace), PointerType::get(context, PrivateSpace),
                  PointerType::get(context, LocalSpace), PointerType::get(context, PrivateSpace)});
    append_range(types, kernel.getFunctionType()->params());
    Function &item = *Function::Create(FunctionType::get(Type::getInt32Ty(context), types, false),
                                       GlobalValue::ExternalLinkage, "item", kernel.getParent());
    item.setDoesNotThrow();
    item.setConvergent();
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        limitParameter(*parameterFor(item, Primitive::LocalId, dimension), 0, hostMaxGroupSize - 1);
        limitParameter(*parameterFor(item, Primitive::GroupSize, dimension), 1, hostMaxGroupSize);
    }
    limitParameter(*item.getArg(LaneParameter), 0, hostSubGroupSizes.back() - 1);
    limitParameter(*item.getArg(FirstItemParameter), 0, hostMaxGroupSize - 1);
    for (unsigned index = 0; index < KernelParameters; ++index)
        item.addParamAttr(index, Attribute::NoUndef);
    return item;
}

/// A work-item may write to a structure argument, so it gets a copy. LLVM drops the copy where it does not.
Value *bindArgument(IRBuilder<> &b, const Argument &original, Argument &parameter) {
    if (!original.hasByValAttr())
        return &parameter;
    AllocaInst *copy = b.CreateAlloca(original.getParamByValType());
    copy->setAlignment(std::max(copy->getAlign(), original.getParamAlign().valueOrOne()));
    const uint64_t size = original.getParent()->getDataLayout().getTypeAllocSize(copy->getAllocatedType());
    AttrBuilder promises(b.getContext());
    promises.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
    parameter.addAttrs(promises.addAlignmentAttr(argumentBlockAlignment).addDereferenceableAttr(size));
    b.CreateMemCpy(copy, copy->getAlign(), &parameter, Align(argumentBlockAlignment), size);
    return b.CreatePointerCast(copy, original.getType());
}

} // namespace

void limitParameter(Argument &parameter, uint32_t lowest, uint32_t highest) {
    parameter.removeAttr(Attribute::Range);
    parameter.addAttr(Attribute::get(parameter.getContext(), Attribute::Range,
                                     ConstantRange(APInt(32, lowest), APInt(32, highest + 1))));
}

Item makeItem(const Kernel &kernel) {
    const bool namesSubGroups = kernel.function->hasFnAttribute(subGroupAttribute);
    Function &original = *kernel.function;
    backend::KernelInfo info{.name = kernel.name};
    readAttributes(original, info);
    checkRequirements(info);
    layOutArguments(original, info, hostMaxArgumentBytes);

    Function &item = declareItem(original);
    item.splice(item.end(), &original);
    IRBuilder<> b(&item.getEntryBlock(), item.getEntryBlock().begin());
    for (Argument &argument : original.args())
        argument.replaceAllUsesWith(
            bindArgument(b, argument, *item.getArg(KernelParameters + argument.getArgNo())));
    b.SetInsertPointPastAllocas(&item);
    placeLocalVariables(b, item.getArg(LocalMemoryParameter), info, hostMaxLocalBytes);
    original.eraseFromParent();

    providePrimitives(item);
    for (unsigned dimension = 0; dimension < 3; ++dimension)
        if (const uint32_t size = info.requiredGroupSize[dimension]; size != 0)
            parameterFor(item, Primitive::GroupSize, dimension)->replaceAllUsesWith(b.getInt32(size));
    for (ReturnInst *exit : instructionsOf<ReturnInst>(item))
        replaceInstruction(*exit, IRBuilder<>(exit).CreateRet(b.getInt32(0)));
    return {&item, std::move(info), namesSubGroups};
}

void removeScalarHints(Function &item) {
    for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(item)) {
        const Intrinsic::ID id = call->getIntrinsicID();
        if (id == Intrinsic::trap || (call->isAssumeLikeIntrinsic() && call->use_empty()))
            call->eraseFromParent();
    }
    for (UnreachableInst *end : instructionsOf<UnreachableInst>(item)) {
        IRBuilder<> b(end);
        replaceInstruction(*end, b.CreateRet(b.getInt32(0)));
    }
    // GPUs forgive a vector that is aligned only as its elements are, and libclc's tables have such. Some of
    // x86's moves of 16 bytes and more do not.
    const auto capped = [](MaybeAlign claim) { return std::min(claim.valueOrOne(), Align(8)); };
    for (LoadInst *load : instructionsOf<LoadInst>(item))
        load->setAlignment(capped(load->getAlign()));
    for (StoreInst *store : instructionsOf<StoreInst>(item))
        store->setAlignment(capped(store->getAlign()));
    for (MemIntrinsic *block : instructionsOf<MemIntrinsic>(item))
        block->setDestAlignment(capped(block->getDestAlign()));
    for (MemTransferInst *copy : instructionsOf<MemTransferInst>(item))
        copy->setSourceAlignment(capped(copy->getSourceAlign()));
    // What the optimizer has concluded of the item as a whole will not hold once it has lanes and a frame.
    item.setAttributes(item.getAttributes()
                           .removeFnAttributes(item.getContext())
                           .removeAttributesAtIndex(item.getContext(), AttributeList::ReturnIndex));
    for (unsigned index = FrameParameter; index < item.arg_size(); ++index)
        item.removeParamAttr(index, Attribute::ReadNone);
    item.setDoesNotThrow();
}

} // namespace nadir::compiler
