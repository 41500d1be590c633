// What real calls need on every target: a way to call through a pointer, a check of the stack, and the values
// that only a kernel has.

#include "common/kernels/kernel_text.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/loops.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/program.h"
#include "compiler/helper/reject.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <set>

namespace nadir::compiler {
namespace {

using namespace llvm;

void failLaunch(IRBuilder<> &b, backend::KernelFault fault) {
    callPrimitive(b, Primitive::ReportFault, {b.getInt32(static_cast<uint32_t>(fault))});
    callPrimitive(b, Primitive::Exit);
}

/// Makes each use of a function, other than to call it, its address. Returns whether there was one.
bool replacePointersTo(Function &function) {
    const auto isPointer = [&](const Use &use) {
        const auto *call = dyn_cast<CallInst>(use.getUser());
        return call == nullptr || !call->isCallee(&use) ||
               call->getFunctionType() != function.getFunctionType();
    };
    function.removeDeadConstantUsers();
    if (none_of(function.uses(), isPointer))
        return false;
    Constant *address = ConstantInt::get(Type::getInt64Ty(function.getContext()), addressOf(function));
    function.replaceUsesWithIf(ConstantExpr::getIntToPtr(address, function.getType()), isPointer);
    return true;
}

/// A function of `type`, and then an address, that calls the target at that address. No value of a pointer
/// can lead anywhere else, and lanes that hold different pointers part as at any other switch.
Function *makeDispatcher(Module &module, FunctionType *type, ArrayRef<Function *> targets) {
    IRBuilder<> b(module.getContext());
    SmallVector<Type *> parameters(type->params());
    parameters.push_back(b.getInt64Ty());
    Function *dispatcher = Function::Create(FunctionType::get(type->getReturnType(), parameters, false),
                                            GlobalValue::InternalLinkage, "nadir.dispatch", module);
    dispatcher->setDoesNotThrow();
    const auto newBlock = [&] { return BasicBlock::Create(b.getContext(), "", dispatcher); };
    const bool isVoid = type->getReturnType()->isVoidTy();
    BasicBlock *entry = newBlock();
    b.SetInsertPoint(newBlock());
    failLaunch(b, backend::KernelFault::WildCall);
    b.CreateRet(isVoid ? nullptr : Constant::getNullValue(type->getReturnType()));

    SmallVector<Value *> arguments(make_pointer_range(dispatcher->args()));
    SwitchInst *choice = IRBuilder<>(entry).CreateSwitch(arguments.pop_back_val(), b.GetInsertBlock());
    std::set<uint64_t> addresses;
    for (Function *target : targets) {
        if (!addresses.insert(addressOf(*target)).second)
            continue;
        b.SetInsertPoint(newBlock());
        choice->addCase(b.getInt64(addressOf(*target)), b.GetInsertBlock());
        Value *result = b.CreateCall(target, arguments);
        b.CreateRet(isVoid ? nullptr : result);
    }
    return dispatcher;
}

/// An ambient primitive's declaration, or a local variable.
using Ambient = GlobalObject *;

Value *emitAmbient(Ambient ambient, Instruction *before) {
    auto *primitive = dyn_cast<Function>(ambient);
    return primitive != nullptr ? cast<Value>(IRBuilder<>(before).CreateCall(primitive)) : ambient;
}

/// What each function needs from its callers, for itself or for those that it calls.
MapVector<Function *, SmallVector<Ambient>> findAmbientNeeds(Module &module) {
    MapVector<Function *, SmallVector<Ambient>> needs;
    for (GlobalObject &object : module.global_objects()) {
        Functions users;
        for (User *user : object.users())
            if (auto *instruction = dyn_cast<Instruction>(user))
                if (isa<Function>(object) ? isAmbient(primitiveOf(*instruction))
                                          : object.getAddressSpace() == LocalSpace)
                    users.insert(instruction->getFunction());
        for (size_t i = 0; i < users.size(); ++i) {
            if (isKernel(*users[i]))
                continue;
            needs[users[i]].push_back(&object);
            for (CallInst *call : callsTo(*users[i]))
                users.insert(call->getFunction());
        }
    }
    return needs;
}

} // namespace

void resolveFunctionPointers(Module &module, const Passes &passes) {
    DenseMap<FunctionType *, SmallVector<Function *>> targets;
    for (Function &function : module) {
        if ((replacePointersTo(function) || isExported(function)) && !function.isDeclaration())
            targets[function.getFunctionType()].push_back(&function);
        if (!function.isDeclaration() && !isKernel(function))
            function.setLinkage(GlobalValue::InternalLinkage);
    }
    DenseMap<FunctionType *, Function *> dispatchers;
    for (Function *function : definedFunctions(module)) {
        for (CallInst *call : instructionsOf<CallInst>(*function)) {
            if (call->getCalledFunction() != nullptr)
                continue;
            FunctionType *type = call->getFunctionType();
            if (call->isInlineAsm() || type->isVarArg())
                reject("kernel {} uses {}, which is not supported", quote(kernelReaching(*function)),
                       call->isInlineAsm() ? "OpAsmCallINTEL" : "a pointer to a variadic function");
            Function *&dispatcher = dispatchers[type];
            if (dispatcher == nullptr)
                dispatcher = makeDispatcher(module, type, targets[type]);
            IRBuilder<> b(call);
            SmallVector<Value *> arguments(call->args());
            arguments.push_back(b.CreatePtrToInt(call->getCalledOperand(), b.getInt64Ty()));
            replaceInstruction(*call, b.CreateCall(dispatcher, arguments));
        }
    }
    passes.run(module, "globaldce");
}

void checkStack(Module &module) {
    for (Function *function : orderByCalls(module).recursive) {
        // As a loop it would run for ever where it should fail, and its depths would become one loop's
        // rounds.
        function->addFnAttr("disable-tail-calls", "true");
        BasicBlock &entry = function->getEntryBlock();
        for (AllocaInst *variable : instructionsOf<AllocaInst>(*function))
            if (variable->isStaticAlloca())
                variable->moveBefore(entry, entry.begin());
        IRBuilder<> b(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
        Value *isFull = callPrimitive(b, Primitive::StackIsFull);
        b.SetInsertPoint(SplitBlockAndInsertIfThen(isFull, b.GetInsertPoint(), false));
        failLaunch(b, backend::KernelFault::StackOverflow);
    }
}

void leaveAfterFaults(Module &module) {
    Functions exposed;
    for (Function *function : functionsReaching(
             module, [](const Instruction &each) { return primitiveOf(each) == Primitive::ReportFault; }))
        if (isKernel(*function))
            exposed.set_union(reachableFrom(*function));
    const Functions waiting = functionsReaching(module, isBarrier);
    const auto waits = [&](const Instruction &each) {
        return isBarrier(each) || waiting.contains(definedCallee(each));
    };
    for (Function *function : exposed) {
        const LoopInfo loops{DominatorTree(*function)};
        SmallVector<Instruction *> starts;
        for (const Loop *loop : loops.getLoopsInPreorder())
            if (!endsByCounting(*loop) &&
                any_of(loop->blocks(), [&](const BasicBlock *block) { return any_of(*block, waits); }))
                starts.push_back(loop->getHeader()->getFirstNonPHI());
        for (Instruction *start : starts) {
            IRBuilder<> b(start);
            Value *hasFailed = b.CreateIsNotNull(callPrimitive(b, Primitive::FaultSoFar));
            b.SetInsertPoint(SplitBlockAndInsertIfThen(hasFailed, start, false));
            callPrimitive(b, Primitive::Exit);
        }
    }
}

void passAmbientValues(Module &module) {
    SmallVector<Constant *> localVariables;
    for (GlobalVariable &variable : module.globals())
        if (variable.getAddressSpace() == LocalSpace)
            localVariables.push_back(&variable);
    convertUsersOfConstantsToInstructions(localVariables);

    // Every caller first asks for the values itself. Each function then takes its own from its parameters.
    SmallVector<std::pair<Ambient, Argument *>> parameters;
    for (const auto &[old, needs] : findAmbientNeeds(module)) {
        const size_t first = old->arg_size();
        Function &function = appendParameters(*old, to_vector(map_range(needs, [](Ambient ambient) {
            return isa<Function>(ambient) ? cast<Function>(ambient)->getReturnType()
                                          : cast<Type>(ambient->getType());
        })));
        for (const auto [position, ambient] : enumerate(needs)) {
            parameters.emplace_back(ambient, function.getArg(first + position));
            for (CallInst *call : callsTo(function))
                call->setArgOperand(first + position, emitAmbient(ambient, call));
        }
    }
    DenseMap<std::pair<const Value *, const Function *>, Argument *> parameterOf;
    for (const auto &[ambient, parameter] : parameters)
        parameterOf[{ambient, parameter->getParent()}] = parameter;
    for (Function *function : definedFunctions(module)) {
        for (Instruction *instruction : instructionsOf<Instruction>(*function)) {
            for (Use &operand : instruction->operands()) {
                Argument *parameter = parameterOf.lookup({operand.get(), function});
                if (parameter != nullptr && isa<Function>(operand)) {
                    replaceInstruction(*instruction, parameter);
                    break;
                }
                if (parameter != nullptr)
                    operand = parameter;
            }
        }
        // LLVM's own inliner has no budget of ours.
        if (!isKernel(*function))
            function->addFnAttr(Attribute::NoInline);
    }
}

} // namespace nadir::compiler
