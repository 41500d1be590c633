#include "compiler/helper/lowering/layout.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/program.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/translation/image_types.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/ReplaceConstant.h>

namespace nadir::compiler {

using namespace llvm;
using backend::Parameter;

void layOutArguments(const Function &kernel, backend::KernelInfo &info, uint32_t mostBytes) {
    uint64_t end = 0;
    for (const Argument &argument : kernel.args()) {
        Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
        if (type->isTargetExtTy() || !type->isSized())
            reject("argument {} of kernel {} has an opaque type that is not supported", argument.getArgNo(),
                   quote(info.name));
        auto kind = Parameter::Kind::Value;
        if (argument.getType()->isPointerTy() && !argument.hasByValAttr())
            kind = type->getPointerAddressSpace() == LocalSpace ? Parameter::Kind::Local
                                                                : Parameter::Kind::Pointer;
        const std::optional<ze_image_type_t> imageType = imageTypeOf(argument);
        if (imageType && type->isVectorTy())
            reject("argument {} of kernel {} is a sampled image, which is not supported", argument.getArgNo(),
                   quote(info.name));
        if (imageType || hasAttribute(argument, samplerAttribute))
            kind = imageType ? Parameter::Kind::Image : Parameter::Kind::Sampler;
        const uint64_t size = kernel.getDataLayout().getTypeAllocSize(type);
        const bool isScalar = !argument.hasByValAttr() && size != 0 && size < argumentBlockAlignment;
        const uint64_t offset = alignTo(end, isScalar ? PowerOf2Ceil(size) : argumentBlockAlignment);
        end = SaturatingAdd(offset, size);
        if (end > mostBytes)
            reject("the arguments of kernel {} take more than {} bytes", quote(info.name), mostBytes);
        info.parameters.push_back({.kind = kind,
                                   .offset = static_cast<uint32_t>(offset),
                                   .size = static_cast<uint32_t>(size),
                                   .isInteger = kind == Parameter::Kind::Value && type->isIntegerTy(),
                                   .imageType = static_cast<uint8_t>(imageType.value_or(ZE_IMAGE_TYPE_1D)),
                                   .isWritten = hasAttribute(argument, writtenImageAttribute)});
    }
    info.argumentBytes = static_cast<uint32_t>(end);
}

void placeLocalVariables(IRBuilder<> &b, Value *start, backend::KernelInfo &info, uint32_t mostBytes) {
    Function &kernel = *b.GetInsertBlock()->getParent();
    const auto isHere = [&](const Use &use) {
        const auto *user = dyn_cast<Instruction>(use.getUser());
        return user != nullptr && user->getFunction() == &kernel;
    };
    SetVector<Constant *> reached;
    for (Instruction *instruction : instructionsOf<Instruction>(kernel))
        for (Value *operand : instruction->operands())
            if (isa<GlobalVariable, ConstantExpr, ConstantAggregate>(operand))
                reached.insert(cast<Constant>(operand));
    SmallVector<Constant *> variables;
    for (size_t i = 0; i < reached.size(); ++i) {
        if (!isa<GlobalValue>(reached[i]))
            for (Value *operand : reached[i]->operands())
                reached.insert(cast<Constant>(operand));
        else if (isa<GlobalVariable>(reached[i]) &&
                 reached[i]->getType()->getPointerAddressSpace() == LocalSpace)
            variables.push_back(reached[i]);
    }
    // The builder stays ahead of the instructions that this adds.
    Instruction *anchor = b.CreateAlloca(b.getInt8Ty());
    convertUsersOfConstantsToInstructions(variables, &kernel);
    b.SetInsertPoint(anchor);

    uint64_t end = 0;
    for (Constant *constant : variables) {
        const auto *variable = cast<GlobalVariable>(constant);
        const DataLayout &layout = kernel.getDataLayout();
        // A row that starts a cache line is one vector load, not two.
        const Align alignment = std::max(layout.getPreferredAlign(variable), Align(64));
        const uint64_t offset = alignTo(end, alignment);
        end = SaturatingAdd<uint64_t>(offset, layout.getTypeAllocSize(variable->getValueType()));
        if (end > mostBytes || alignment > mostVariableAlignment)
            reject("kernel {} needs more local memory than the device's {} bytes", quote(info.name),
                   mostBytes);
        constant->replaceUsesWithIf(b.CreateInBoundsPtrAdd(start, b.getInt64(offset)), isHere);
    }
    b.SetInsertPoint(anchor->getNextNode());
    anchor->eraseFromParent();
    info.localBytes = static_cast<uint32_t>(end);
}

void measurePrivateVariables(Function &kernel, backend::KernelInfo &info, uint32_t mostBytes) {
    uint64_t total = 0;
    SmallVector<AllocaInst *> variables;
    for (Function *function : reachableFrom(kernel))
        variables.append(instructionsOf<AllocaInst>(*function));
    for (const AllocaInst *variable : variables) {
        const auto size = variable->getAllocationSize(kernel.getDataLayout());
        if (!size)
            reject("kernel {} has an array of variable length, which is not supported", quote(info.name));
        total = SaturatingAdd(total, alignTo(size->getFixedValue(), variable->getAlign()));
        if (total > mostBytes || variable->getAlign() > mostVariableAlignment)
            reject("kernel {} needs more private memory than the device's {} bytes for a work-item",
                   quote(info.name), mostBytes);
    }
    info.privateBytes = static_cast<uint32_t>(total);
}

} // namespace nadir::compiler
