// The translator is well tried on what clang's front end emits, and not on what its optimizer makes of that.
// So OpenCL C is not optimized until it reaches a device's compiler, and only these few things need changing.

#include "compiler/helper/passes.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/translation/steps.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// The translator takes the operands of barriers and fences to be constants. One that is not becomes the
/// strongest that it could be.
void strengthenFences(Function &builtin) {
    // CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst and memory_scope_all_svm_devices.
    constexpr uint64_t flags = 3;
    constexpr uint64_t order = 5;
    constexpr uint64_t scope = 3;
    const StringRef name = unmangled(builtin.getName());
    SmallVector<uint64_t> strongest;
    if (name == "atomic_work_item_fence")
        strongest = {flags, order, scope};
    else if (is_contained({"barrier", "work_group_barrier", "sub_group_barrier",
                           "intel_work_group_barrier_arrive", "intel_work_group_barrier_wait", "mem_fence",
                           "read_mem_fence", "write_mem_fence"},
                          name))
        strongest = {flags, scope};
    for (CallInst *call : directCallsOf(builtin))
        for (const auto [operand, value] : zip(call->args(), strongest))
            if (!isa<ConstantInt>(operand) && operand->getType()->isIntegerTy())
                operand = ConstantInt::get(operand->getType(), value);
}

/// cl_intel_subgroups_short and its kin have their own names for cl_khr_subgroups's functions. The translator
/// knows only the latter.
void useKhronosName(Function &builtin) {
    const StringRef intelName = unmangled(builtin.getName());
    StringRef name = intelName;
    if (!builtin.getName().starts_with("_Z") || !name.consume_front("intel_") ||
        (name != "sub_group_broadcast" && !name.starts_with("sub_group_reduce_") &&
         !name.starts_with("sub_group_scan_")))
        return;
    const StringRef parameters = builtin.getName().split(intelName).second;
    Value *callee = builtin.getParent()
                        ->getOrInsertFunction(text("_Z{}{}{}", name.size(), name.str(), parameters.str()),
                                              builtin.getFunctionType(), builtin.getAttributes())
                        .getCallee();
    if (auto *function = dyn_cast<Function>(callee))
        function->setCallingConv(builtin.getCallingConv());
    builtin.replaceAllUsesWith(callee);
}

/// The translator takes only the unsigned forms of __builtin_add_overflow and its kin.
void expandSignedOverflow(WithOverflowInst &call) {
    IRBuilder<> b(&call);
    Value *x = call.getLHS();
    Value *y = call.getRHS();
    Value *result = b.CreateBinOp(call.getBinaryOp(), x, y);
    Value *signsDiffer = b.CreateIsNeg(b.CreateXor(x, y));
    Value *overflows = nullptr;
    if (call.getBinaryOp() == Instruction::Mul) {
        const auto magnitude = [&](Value *value) {
            return b.CreateSelect(b.CreateIsNeg(value), b.CreateNeg(value), value);
        };
        Value *most = b.CreateAdd(
            ConstantInt::get(x->getType(), APInt::getSignedMaxValue(x->getType()->getScalarSizeInBits())),
            b.CreateZExt(signsDiffer, x->getType()));
        Value *divisor = b.CreateSelect(b.CreateIsNull(y), ConstantInt::get(y->getType(), 1), magnitude(y));
        overflows =
            b.CreateAnd(b.CreateIsNotNull(y), b.CreateICmpUGT(magnitude(x), b.CreateUDiv(most, divisor)));
    } else {
        overflows =
            b.CreateAnd(call.getBinaryOp() == Instruction::Sub ? signsDiffer : b.CreateNot(signsDiffer),
                        b.CreateIsNeg(b.CreateXor(result, x)));
    }
    // clang only takes the pair apart.
    for (User *user : make_early_inc_range(call.users())) {
        if (auto *part = dyn_cast<ExtractValueInst>(user)) {
            part->replaceAllUsesWith(part->getIndices()[0] == 0 ? result : overflows);
            part->eraseFromParent();
        }
    }
    if (call.use_empty())
        call.eraseFromParent();
}

/// The translator writes only 32 bits of each case, unless the selector has exactly 64. So any other wide
/// switch selects by the number of the case.
void numberCases(SwitchInst &choice) {
    Value *selector = choice.getCondition();
    if (const unsigned bits = selector->getType()->getIntegerBitWidth(); bits <= 32 || bits == 64)
        return;
    IRBuilder<> b(&choice);
    Value *chosen = b.getInt32(0);
    for (const auto &option : choice.cases()) {
        ConstantInt *number = b.getInt32(option.getCaseIndex() + 1);
        chosen = b.CreateSelect(b.CreateICmpEQ(selector, option.getCaseValue()), number, chosen);
        option.setValue(number);
    }
    choice.setCondition(chosen);
}

/// SPIR-V defines each variable before its uses, and the translator overflows its stack where that cannot be.
void refuseCycles(const Constant &value, SmallPtrSetImpl<const Constant *> &open,
                  SmallPtrSetImpl<const Constant *> &done) {
    if (isa<Function, ConstantData>(value) || done.contains(&value))
        return;
    if (isa<GlobalVariable>(value) && !open.insert(&value).second)
        reject("the initializer of {} leads back to it, which SPIR-V cannot express; set that pointer in a "
               "kernel",
               quote(value.getName()));
    for (const Value *operand : value.operands())
        if (const auto *constant = dyn_cast<Constant>(operand))
            refuseCycles(*constant, open, done);
    done.insert(&value);
}

/// `extern int table[];` has no elements here, and an array of SPIR-V's needs one. Linking brings the true
/// size.
void giveSize(GlobalVariable &variable) {
    auto *empty = dyn_cast<ArrayType>(variable.getValueType());
    if (!variable.isDeclaration() || empty == nullptr || empty->getNumElements() != 0)
        return;
    Module &module = *variable.getParent();
    ArrayType *type = ArrayType::get(empty->getElementType(), 1);
    auto *sized = new GlobalVariable(module, type, variable.isConstant(), variable.getLinkage(), nullptr, "",
                                     &variable, variable.getThreadLocalMode(), variable.getAddressSpace());
    sized->copyAttributesFrom(&variable);
    sized->takeName(&variable);
    variable.replaceAllUsesWith(sized);
    variable.eraseFromParent();
    convertUsersOfConstantsToInstructions({sized});
    for (Function &function : module)
        for (GetElementPtrInst *element : instructionsOf<GetElementPtrInst>(function))
            if (element->getSourceElementType() == empty)
                element->setSourceElementType(type);
}

} // namespace

void prepareOpenClC(Module &module) {
    if (module.getNamedGlobal("llvm.global_ctors") != nullptr)
        reject("a variable at program scope needs code to initialize it, which Level Zero would not run; "
               "give it a constant initializer or a constexpr constructor");
    // SPIR-V has one linkage for what C++ lets several sources define.
    for (GlobalObject &value : module.global_objects())
        if (value.hasWeakODRLinkage())
            value.setLinkage(GlobalValue::LinkOnceODRLinkage);
    for_each(make_early_inc_range(module.globals()), giveSize);
    SmallPtrSet<const Constant *, 8> open;
    SmallPtrSet<const Constant *, 8> done;
    for (const GlobalVariable &variable : module.globals())
        refuseCycles(variable, open, done);
    for (Function &function : module) {
        if (function.isDeclaration())
            continue;
        // As in C99, a function that is only `inline` has no external definition. It would become an import.
        if (function.hasAvailableExternallyLinkage())
            function.setLinkage(GlobalValue::InternalLinkage);
        removeUnreachableBlocks(function);
        promoteVariables(function);
        for (BasicBlock &block : function)
            if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
                numberCases(*choice);
    }
    for (Function &function : make_early_inc_range(module)) {
        if (!function.isDeclaration())
            continue;
        strengthenFences(function);
        useKhronosName(function);
        for (CallInst *call : directCallsOf(function))
            if (auto *checked = dyn_cast<WithOverflowInst>(call); checked != nullptr && checked->isSigned())
                expandSignedOverflow(*checked);
        if (function.use_empty())
            function.eraseFromParent();
    }
}

} // namespace nadir::compiler
