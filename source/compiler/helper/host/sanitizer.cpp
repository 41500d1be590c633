// The sanitizer takes the host for a GPU. Three of its assumptions do not hold here.
//
// It lets a bad access go ahead, and the host prints the report when the launch has ended. Here, the access
// would hit the application's own memory, and the process might not live that long. So a report that is not
// to be recovered from stops the launch.
//
// It gives each group a shadow for local memory and each sub-group one for private memory, and checks nothing
// beyond the first 8,192 groups and 256 sub-groups. Here, a sanitized launch runs its groups one after
// another, in the same memory. So all use the first shadow of each kind, and all are checked. The library
// then no longer asks for sub-groups, which leaves the compiler free to run one work-item at a time.
//
// It takes a variable of the kernel's for the lowest private address. Here, that is the start of the frames.

#include "compiler/helper/host/sanitizer.h"

#include "common/kernels/kernel_text.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/builtin_table.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/translation/sanitizer.h"
#include "compiler/host_image.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

Value *addressInLaunch(IRBuilder<> &b, size_t offset) {
    return b.CreatePtrAdd(callPrimitive(b, Primitive::Launch), b.getInt64(offset));
}

Value *isSetInLaunch(IRBuilder<> &b, size_t offset) {
    return b.CreateIsNotNull(b.CreateLoad(b.getInt32Ty(), addressInLaunch(b, offset)));
}

Instruction *startOf(Function &function) {
    return &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
}

/// The library, and what only it calls. Reports are left out, as they need the true ids.
Functions findShadowCode(Module &module) {
    Functions library;
    Functions others;
    for (Function *function : definedFunctions(module)) {
        const auto role = sanitizerRoleOf(*function);
        if (role && role != SanitizerRole::Report)
            library.set_union(reachableFrom(*function));
        else if (role || isKernel(*function) || function->hasAddressTaken())
            others.insert(function);
    }
    for (size_t i = 0; i < others.size(); ++i)
        for (const CallInst *call : instructionsOf<CallInst>(*others[i]))
            if (Function *callee = definedCallee(*call); callee != nullptr && !sanitizerRoleOf(*callee))
                others.insert(callee);
    library.set_subtract(others);
    return library;
}

void useFirstShadows(Function &function) {
    for (CallInst *call : instructionsOf<CallInst>(function)) {
        const Function *callee = call->getCalledFunction();
        const std::string name = callee != nullptr && callee->isDeclaration() ? builtinName(*callee) : "";
        Type *type = call->getType();
        if (name == "ControlBarrier" && findBuiltin(name)->namesSubGroups(*call)) {
            call->eraseFromParent(); // It waits for the first lane to set the base, which now all lanes do.
        } else if (!type->isIntegerTy()) {
            continue;
        } else if (name == "BuiltInSubgroupId" || name == "BuiltInSubgroupLocalInvocationId") {
            replaceInstruction(*call, ConstantInt::get(type, 0));
        } else if (name == "BuiltInNumSubgroups") {
            replaceInstruction(*call, ConstantInt::get(type, 1));
        } else if (name == "BuiltInWorkgroupId") {
            IRBuilder<> b(call);
            Value *ownsShadows = isSetInLaunch(b, offsetof(HostLaunch, groupsOwnShadows));
            replaceInstruction(
                *call, b.CreateSelect(ownsShadows, b.Insert(call->clone()), ConstantInt::get(type, 0)));
        }
    }
}

void countFromFrames(Function &setPrivateBase) {
    IRBuilder<> b(startOf(setPrivateBase));
    Value *offset = b.CreateLoad(b.getInt64Ty(), addressInLaunch(b, offsetof(HostLaunch, framesOffset)));
    Value *frames =
        b.CreateAdd(b.CreatePtrToInt(callPrimitive(b, Primitive::LocalMemory), b.getInt64Ty()), offset);
    Argument *base = setPrivateBase.getArg(0);
    base->replaceAllUsesWith(b.CreateIntToPtr(frames, base->getType()));
}

void skipWhereShadowIsTooShort(Function &poisonLocal) {
    IRBuilder<> b(startOf(poisonLocal));
    Value *skips = isSetInLaunch(b, offsetof(HostLaunch, outgrowsLocalShadow));
    Instruction *end = SplitBlockAndInsertIfThen(skips, b.GetInsertPoint(), true);
    replaceInstruction(*end, IRBuilder<>(end).CreateRetVoid());
}

void stopLaunchUnlessRecovering(Function &report) {
    IRBuilder<> b(startOf(report));
    Value *stops = b.CreateNot(report.getArg(2));
    b.SetInsertPoint(SplitBlockAndInsertIfThen(stops, b.GetInsertPoint(), false));
    b.CreateStore(b.getInt32(1), addressInLaunch(b, offsetof(HostLaunch, hasReport)));
    callPrimitive(b, Primitive::ReportFault,
                  {b.getInt32(static_cast<uint32_t>(backend::KernelFault::SanitizerReport))});
}

/// The test lies in a function around this one. All lanes have come back from the call by then, so none can
/// pass before another has reported.
void exitAfterReports(Function &function) {
    Function *outer = Function::Create(function.getFunctionType(), GlobalValue::InternalLinkage,
                                       function.getAddressSpace(), "nadir.check", function.getParent());
    outer->addFnAttr(keepsCallsAttribute);
    for (CallInst *call : callsTo(function))
        call->setCalledFunction(outer);
    IRBuilder<> b(BasicBlock::Create(function.getContext(), "", outer));
    b.CreateCall(&function, SmallVector<Value *>(make_pointer_range(outer->args())));
    Value *hasReport = isSetInLaunch(b, offsetof(HostLaunch, hasReport));
    b.SetInsertPoint(SplitBlockAndInsertIfThen(hasReport, b.CreateRetVoid(), false));
    callPrimitive(b, Primitive::Exit);
}

} // namespace

void adaptSanitizer(Module &module) {
    for (Function *function : findShadowCode(module))
        useFirstShadows(*function);
    for (Function *function : definedFunctions(module)) {
        const auto role = sanitizerRoleOf(*function);
        if (!role)
            continue;
        // An unoptimized kernel has hundreds of these calls.
        function->addFnAttr(keepsCallsAttribute);
        if (role == SanitizerRole::SetPrivateBase)
            countFromFrames(*function);
        if (role == SanitizerRole::PoisonLocal)
            skipWhereShadowIsTooShort(*function);
        if (role == SanitizerRole::Report)
            stopLaunchUnlessRecovering(*function);
        if (role == SanitizerRole::Report || role == SanitizerRole::Check)
            exitAfterReports(*function);
    }
}

bool isSanitized(Function &kernel) {
    return any_of(reachableFrom(kernel),
                  [](const Function *each) { return sanitizerRoleOf(*each).has_value(); });
}

} // namespace nadir::compiler
