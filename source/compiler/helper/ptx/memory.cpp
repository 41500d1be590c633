// NVPTX numbers global and local memory as SPIR does, and its generic space as SPIR does the private one.
// SPIR's constant and generic pointers stay as they are, as plain numbers, and get one of those types where
// they are used.

#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/ptx/steps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/ReplaceConstant.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

Type *inPtx(Type *pointer) {
    const unsigned space = pointer->getPointerAddressSpace();
    return PointerType::get(pointer->getContext(), space == GenericSpace    ? unsigned{PrivateSpace}
                                                   : space == ConstantSpace ? unsigned{GlobalSpace}
                                                                            : space);
}

/// If LLVM saw that the number is a pointer's, it could make a cast of it, which NVPTX either refuses or
/// takes for one from constant memory.
Value *retype(IRBuilder<> &b, Value *pointer, Type *type) {
    return pointer->getType() == type
               ? pointer
               : b.CreateIntToPtr(hideFromLlvm(b, b.CreatePtrToInt(pointer, b.getInt64Ty())), type);
}

/// An address in global memory is its own generic address.
void moveToGlobalMemory(GlobalVariable &variable) {
    auto *moved = new GlobalVariable(*variable.getParent(), variable.getValueType(), variable.isConstant(),
                                     variable.getLinkage(),
                                     variable.hasInitializer() ? variable.getInitializer() : nullptr, "",
                                     &variable, GlobalValue::NotThreadLocal, GlobalSpace);
    moved->setAlignment(variable.getAlign());
    moved->takeName(&variable);
    variable.replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantExpr::getPtrToInt(moved, Type::getInt64Ty(variable.getContext())), variable.getType()));
    variable.eraseFromParent();
}

/// The constant's addresses are global ones or null, so a cast leaves their numbers as they are.
Constant *withoutCasts(Constant *constant) {
    if (!isa<ConstantExpr, ConstantAggregate>(constant))
        return constant;
    SmallVector<Constant *> operands;
    for (Value *operand : constant->operands())
        operands.push_back(withoutCasts(cast<Constant>(operand)));
    if (isa<AddrSpaceCastOperator>(constant))
        return ConstantExpr::getIntToPtr(
            ConstantExpr::getPtrToInt(operands[0], Type::getInt64Ty(constant->getContext())),
            constant->getType());
    if (auto *expression = dyn_cast<ConstantExpr>(constant))
        return expression->getWithOperands(operands);
    if (auto *structure = dyn_cast<StructType>(constant->getType()))
        return ConstantStruct::get(structure, operands);
    auto *array = dyn_cast<ArrayType>(constant->getType());
    return array != nullptr ? ConstantArray::get(array, operands) : ConstantVector::get(operands);
}

void adaptCast(AddrSpaceCastInst &cast) {
    IRBuilder<> b(&cast);
    Value *pointer = retype(b, cast.getOperand(0), inPtx(cast.getSrcTy()));
    // There are only casts to and from the generic space.
    if (Type *type = inPtx(cast.getDestTy()); pointer->getType() != type)
        pointer = b.CreatePointerCast(b.CreatePointerCast(pointer, b.getPtrTy()), type);
    replaceInstruction(cast, retype(b, pointer, cast.getDestTy()));
}

void adaptBlock(MemIntrinsic &block) {
    IRBuilder<> b(&block);
    const auto operand = [&](unsigned i) {
        return retype(b, block.getArgOperand(i), inPtx(block.getArgOperand(i)->getType()));
    };
    if (const auto *fill = dyn_cast<MemSetInst>(&block))
        b.CreateMemSet(operand(0), fill->getValue(), fill->getLength(), fill->getDestAlign(),
                       fill->isVolatile());
    else
        b.CreateMemTransferInst(block.getIntrinsicID(), operand(0), block.getDestAlign(), operand(1),
                                cast<MemTransferInst>(block).getSourceAlign(), block.getLength(),
                                block.isVolatile());
    block.eraseFromParent();
}

/// Says that a function's read-modify-writes are to have the scope of the system. It is a comment in PTX.
constexpr StringLiteral systemScopeMark = "// Atomics have the scope of the system.";

Intrinsic::ID fenceFor(SyncScope::ID scope) {
    if (scope == SyncScope::SingleThread)
        return Intrinsic::nvvm_membar_cta;
    return scope == SyncScope::System ? Intrinsic::nvvm_membar_sys : Intrinsic::nvvm_membar_gl;
}

void adaptFence(FenceInst &fence) {
    IRBuilder<> b(&fence);
    b.CreateIntrinsic(b.getVoidTy(), fenceFor(fence.getSyncScopeID()), {});
    fence.eraseFromParent();
}

void markSystemScope(Function &function) {
    if (none_of(instructionsOf<Instruction>(function), [](const Instruction *update) {
            return isa<AtomicRMWInst, AtomicCmpXchgInst>(update) &&
                   getAtomicSyncScopeID(update) == SyncScope::System &&
                   update->getOperand(0)->getType()->getPointerAddressSpace() != LocalSpace;
        }))
        return;
    IRBuilder<> b(&function.getEntryBlock(), function.getEntryBlock().begin());
    b.CreateCall(InlineAsm::get(FunctionType::get(b.getVoidTy(), false), systemScopeMark, "~{memory}", true));
}

/// Makes it relaxed, between fences if it was not.
template <class Access>
void adaptAccess(Access &access, AtomicOrdering ordering) {
    IRBuilder<> b(&access);
    Use &address = access.getOperandUse(Access::getPointerOperandIndex());
    address = retype(b, address, inPtx(address->getType()));
    if (isStrongerThanMonotonic(ordering)) {
        // Only the group can synchronize through its local memory.
        const auto fence =
            fenceFor(access.getPointerAddressSpace() == LocalSpace ? SyncScope::ID{SyncScope::SingleThread}
                                                                   : access.getSyncScopeID());
        b.CreateIntrinsic(b.getVoidTy(), fence, {});
        IRBuilder<>(access.getNextNode()).CreateIntrinsic(b.getVoidTy(), fence, {});
    }
    if constexpr (std::is_same_v<Access, AtomicCmpXchgInst>) {
        access.setSuccessOrdering(AtomicOrdering::Monotonic);
        access.setFailureOrdering(AtomicOrdering::Monotonic);
        if (access.getPointerAddressSpace() != LocalSpace &&
            access.getCompareOperand()->getType()->isIntegerTy())
            shareCompareExchange(access);
    } else if constexpr (std::is_same_v<Access, AtomicRMWInst>) {
        access.setOrdering(AtomicOrdering::Monotonic);
    } else if (access.isAtomic()) {
        // In PTX, volatile is relaxed at the scope of the system.
        access.setAtomic(AtomicOrdering::NotAtomic);
        access.setVolatile(true);
    }
}

/// NVPTX makes one instruction of a load of 16 bytes whatever their alignment, and the GPU then faults.
void splitUnalignedLoads(Function &function) {
    for (LoadInst *load : instructionsOf<LoadInst>(function)) {
        auto *type = dyn_cast<FixedVectorType>(load->getType());
        if (type == nullptr || !type->getElementType()->isIntegerTy(8) ||
            load->getAlign() >= type->getNumElements())
            continue;
        IRBuilder<> b(load);
        replaceInstruction(*load, buildElements(b, type, [&](unsigned i) {
            return b.CreateAlignedLoad(b.getInt8Ty(),
                                       b.CreatePtrAdd(load->getPointerOperand(), b.getInt64(i)),
                                       commonAlignment(load->getAlign(), i), load->isVolatile());
        }));
    }
}

/// NVPTX takes a pointer into SPIR's generic space for one to constant memory. If it knew that a function
/// writes only through its parameters, it would conclude that the function writes nothing.
void forgetEffects(Function &function) {
    if (function.isDeclaration())
        return;
    function.removeFnAttr(Attribute::Memory);
    for (CallInst *call : callsTo(function))
        call->removeFnAttr(Attribute::Memory);
}

void adaptInstruction(Instruction &instruction) {
    if (auto *load = dyn_cast<LoadInst>(&instruction))
        adaptAccess(*load, load->getOrdering());
    else if (auto *store = dyn_cast<StoreInst>(&instruction))
        adaptAccess(*store, store->getOrdering());
    else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
        adaptAccess(*update, update->getOrdering());
    else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
        adaptAccess(*exchange, exchange->getMergedOrdering());
    else if (auto *cast = dyn_cast<AddrSpaceCastInst>(&instruction))
        adaptCast(*cast);
    else if (auto *block = dyn_cast<MemIntrinsic>(&instruction))
        adaptBlock(*block);
    else if (auto *fence = dyn_cast<FenceInst>(&instruction))
        adaptFence(*fence);
}

} // namespace

void adaptMemoryToPtx(Module &module) {
    SmallVector<Constant *> variables;
    for (GlobalVariable &variable : module.globals()) {
        if (variable.hasInitializer())
            variable.setInitializer(withoutCasts(variable.getInitializer()));
        variables.push_back(&variable);
    }
    convertUsersOfConstantsToInstructions(variables);
    // What is left are casts of null and of numbers.
    for (Function &function : module)
        for (Instruction *instruction : instructionsOf<Instruction>(function))
            for (Use &operand : instruction->operands())
                if (auto *constant = dyn_cast<Constant>(operand))
                    operand = withoutCasts(constant);
    for (GlobalVariable &variable : make_early_inc_range(module.globals()))
        if (!is_contained({GlobalSpace, LocalSpace}, variable.getAddressSpace()))
            moveToGlobalMemory(variable);
    for (Function &function : make_early_inc_range(module)) {
        forgetEffects(function);
        markSystemScope(function);
        splitUnalignedLoads(function);
        for (Instruction *instruction : instructionsOf<Instruction>(function))
            adaptInstruction(*instruction);
    }
}

std::string widenAtomicScopes(StringRef ptx) {
    // In the text, the loops that LLVM makes of the updates that PTX lacks are covered too. A wider scope
    // than was asked for is always right.
    std::string widened;
    bool isMarked = false;
    for (StringRef line : llvm::split(ptx, '\n')) {
        isMarked = line != "}" && (isMarked || line.trim() == systemScopeMark);
        if (isMarked && line.consume_front("\tatom."))
            widened += "\tatom.sys.";
        widened.append(line).push_back('\n');
    }
    widened.pop_back();
    return widened;
}

} // namespace nadir::compiler
