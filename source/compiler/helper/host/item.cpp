#include "compiler/helper/host/item.h"

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/host/frame.h"
#include "compiler/helper/lowering/attributes.h"
#include "compiler/helper/lowering/layout.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/source_lines.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicInst.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *slotKindAttribute = "nadir-slot-kind";
constexpr const char *slotOffsetAttribute = "nadir-slot-offset";

void markParameter(Argument &parameter, StringRef attribute, StringRef value = "") {
    parameter.addAttr(Attribute::get(parameter.getContext(), attribute, value));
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
    item.addFnAttr(kernel.getFnAttribute(kernelAttribute));
    markParameter(*item.getArg(LaneParameter), laneAttribute);
    markParameter(*item.getArg(LaneParameter), variesAttribute);
    markParameter(*item.getArg(FrameParameter), frameAttribute);
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        markParameter(*parameterFor(item, Primitive::LocalId, dimension), variesAttribute);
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

/// What the optimizer has concluded of a function as a whole will not hold once it has lanes and a frame, and
/// returns at its barriers.
void dropConclusions(Function &function) {
    LLVMContext &context = function.getContext();
    AttrBuilder kept(context);
    for (const Attribute attribute : function.getAttributes().getFnAttrs())
        if (attribute.isStringAttribute() ||
            is_contained({Attribute::NoInline, Attribute::Convergent}, attribute.getKindAsEnum()))
            kept.addAttribute(attribute);
    SmallVector<AttributeSet> parameters;
    for (unsigned index = 0; isKernel(function) && index < function.arg_size(); ++index)
        parameters.push_back(
            function.getAttributes().getParamAttrs(index).removeAttribute(context, Attribute::ReadNone));
    function.setAttributes(AttributeList::get(context, AttributeSet::get(context, kept), {}, parameters));
    function.setDoesNotThrow();
    for (CallInst *call : callsTo(function)) {
        call->setAttributes({});
        call->setTailCall(false);
    }
}

} // namespace

void limitParameter(Argument &parameter, uint32_t lowest, uint32_t highest) {
    parameter.removeAttr(Attribute::Range);
    parameter.addAttr(Attribute::get(parameter.getContext(), Attribute::Range,
                                     ConstantRange(APInt(32, lowest), APInt(32, highest + 1))));
}

Item makeItem(const Kernel &kernel, const Target &target) {
    Function &original = *kernel.function;
    const bool namesSubGroups = any_of(reachableFrom(original), [](const Function *function) {
        return function->hasFnAttribute(subGroupAttribute);
    });
    backend::KernelInfo info{.name = kernel.name};
    readAttributes(original, target.limits(), info);
    layOutArguments(original, info, target.limits().argumentBytes);

    Function &item = declareItem(original);
    item.splice(item.end(), &original);
    IRBuilder<> b(&item.getEntryBlock(), item.getEntryBlock().begin());
    for (const auto [argument, slot] : zip_equal(original.args(), info.parameters)) {
        Argument &parameter = *item.getArg(KernelParameters + argument.getArgNo());
        markParameter(parameter, slotKindAttribute, std::to_string(static_cast<unsigned>(slot.kind)));
        markParameter(parameter, slotOffsetAttribute, std::to_string(slot.offset));
        argument.replaceAllUsesWith(bindArgument(b, argument, parameter));
    }
    b.SetInsertPointPastAllocas(&item);
    placeLocalVariables(b, item.getArg(LocalMemoryParameter), info, target.limits().localBytes);
    setDeclaration(item, declarationOf(original));
    original.eraseFromParent();

    target.providePrimitives(item);
    for (unsigned dimension = 0; dimension < 3; ++dimension)
        if (const uint32_t size = info.requiredGroupSize[dimension]; size != 0)
            parameterFor(item, Primitive::GroupSize, dimension)->replaceAllUsesWith(b.getInt32(size));
    for (ReturnInst *exit : instructionsOf<ReturnInst>(item))
        replaceInstruction(*exit, IRBuilder<>(exit).CreateRet(b.getInt32(0)));
    return {&item, std::move(info), namesSubGroups};
}

backend::Parameter slotOf(const Argument &parameter) {
    const auto number = [&](StringRef attribute) {
        uint32_t value = 0;
        parameter.getParent()
            ->getAttributes()
            .getParamAttr(parameter.getArgNo(), attribute)
            .getValueAsString()
            .getAsInteger(10, value);
        return value;
    };
    return {static_cast<backend::Parameter::Kind>(number(slotKindAttribute)), number(slotOffsetAttribute)};
}

void removeScalarHints(Function &function) {
    for (IntrinsicInst *call : instructionsOf<IntrinsicInst>(function)) {
        const Intrinsic::ID id = call->getIntrinsicID();
        if (id == Intrinsic::trap || (call->isAssumeLikeIntrinsic() && call->use_empty()))
            call->eraseFromParent();
    }
    Type *result = function.getReturnType();
    for (UnreachableInst *end : instructionsOf<UnreachableInst>(function)) {
        IRBuilder<> b(end);
        replaceInstruction(*end, b.CreateRet(result->isVoidTy() ? nullptr : Constant::getNullValue(result)));
    }
    // GPUs forgive a vector that is aligned only as its elements are, and libclc's tables have such. Some of
    // x86's moves of 16 bytes and more do not.
    const auto capped = [](MaybeAlign claim) { return std::min(claim.valueOrOne(), Align(8)); };
    for (LoadInst *load : instructionsOf<LoadInst>(function))
        load->setAlignment(capped(load->getAlign()));
    for (StoreInst *store : instructionsOf<StoreInst>(function)) {
        store->setAlignment(capped(store->getAlign()));
        // Only markStreamingStores() knows when that is safe.
        store->setMetadata(LLVMContext::MD_nontemporal, nullptr);
    }
    for (MemIntrinsic *block : instructionsOf<MemIntrinsic>(function))
        block->setDestAlignment(capped(block->getDestAlign()));
    for (MemTransferInst *copy : instructionsOf<MemTransferInst>(function))
        copy->setSourceAlignment(capped(copy->getSourceAlign()));
    dropConclusions(function);
}

} // namespace nadir::compiler
