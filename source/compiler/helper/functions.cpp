#include "compiler/helper/functions.h"

#include "compiler/helper/passes.h"
#include "compiler/helper/reject.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

void addCallers(Functions &functions) {
    for (size_t i = 0; i < functions.size(); ++i)
        for (CallInst *call : callsTo(*functions[i]))
            functions.insert(call->getFunction());
}

/// `type` starts with the parameters of the old function.
Function &retypeFunction(Function &old, FunctionType *type,
                         function_ref<Value *(IRBuilder<> &, CallInst &)> oldResult) {
    const bool keepsResult = type->getReturnType() == old.getReturnType();
    const auto fitting = [&](AttributeList attributes) {
        return keepsResult ? attributes
                           : attributes.removeAttributesAtIndex(old.getContext(), AttributeList::ReturnIndex);
    };
    Function &fresh = *Function::Create(type, old.getLinkage(), old.getAddressSpace());
    old.getParent()->getFunctionList().insert(old.getIterator(), &fresh);
    fresh.takeName(&old);
    fresh.setAttributes(fitting(old.getAttributes()));
    fresh.splice(fresh.end(), &old);
    for (const auto [from, to] : zip_first(old.args(), fresh.args()))
        from.replaceAllUsesWith(&to);
    for (CallInst *call : callsTo(old)) {
        SmallVector<Value *> arguments(call->args());
        for (Type *added : type->params().drop_front(arguments.size()))
            arguments.push_back(PoisonValue::get(added));
        IRBuilder<> b(call);
        CallInst *replacement = b.CreateCall(&fresh, arguments);
        replacement->setAttributes(fitting(call->getAttributes()));
        replaceInstruction(*call, oldResult(b, *replacement));
    }
    old.eraseFromParent();
    return fresh;
}

} // namespace

Function &kernelOf(Module &module) {
    const auto kernel = find_if(module, isKernel);
    if (kernel == module.end())
        reject("the IR has no function with the attribute {}", kernelAttribute);
    return *kernel;
}

std::string kernelReaching(Function &function) {
    Functions callers;
    callers.insert(&function);
    addCallers(callers);
    for (const Function *caller : callers)
        if (isKernel(*caller))
            return caller->getFnAttribute(kernelAttribute).getValueAsString().str();
    return function.getName().str();
}

Function *definedCallee(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

Functions definedFunctions(Module &module) {
    Functions functions;
    for (Function &function : module)
        if (!function.isDeclaration())
            functions.insert(&function);
    return functions;
}

Functions reachableFrom(Function &root) {
    Functions functions;
    functions.insert(&root);
    for (size_t i = 0; i < functions.size(); ++i)
        for (const Instruction &instruction : instructions(*functions[i]))
            if (Function *callee = definedCallee(instruction))
                functions.insert(callee);
    return functions;
}

bool reaches(Function &root, InstructionTest test) {
    return any_of(reachableFrom(root),
                  [&](Function *function) { return any_of(instructions(*function), test); });
}

Functions functionsReaching(Module &module, InstructionTest test) {
    Functions functions;
    for (Function &function : module)
        if (any_of(instructions(function), test))
            functions.insert(&function);
    addCallers(functions);
    return functions;
}

CallOrder orderByCalls(Module &module) {
    CallOrder order;
    CallGraph graph(module);
    for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
        for (const CallGraphNode *node : *component) {
            if (node->getFunction() == nullptr || node->getFunction()->isDeclaration())
                continue;
            order.calleesFirst.insert(node->getFunction());
            if (component.hasCycle())
                order.recursive.insert(node->getFunction());
        }
    }
    return order;
}

SmallVector<CallInst *> callsTo(Function &function) {
    SmallVector<CallInst *> calls;
    for (const Use &use : function.uses())
        if (auto *call = dyn_cast<CallInst>(use.getUser()); call != nullptr && call->isCallee(&use))
            calls.push_back(call);
    return calls;
}

Function &appendParameters(Function &function, ArrayRef<Type *> types) {
    SmallVector<Type *> parameters(function.getFunctionType()->params());
    append_range(parameters, types);
    return retypeFunction(function, FunctionType::get(function.getReturnType(), parameters, false),
                          [](IRBuilder<> &, CallInst &call) { return &call; });
}

Function &changeResult(Function &function, Type *type,
                       function_ref<Value *(IRBuilder<> &, CallInst &)> oldResult) {
    return retypeFunction(function, FunctionType::get(type, function.getFunctionType()->params(), false),
                          oldResult);
}

Argument *parameterWith(Function &function, StringRef attribute) {
    for (Argument &parameter : function.args())
        if (function.getAttributes().hasParamAttr(parameter.getArgNo(), attribute))
            return &parameter;
    return nullptr;
}

} // namespace nadir::compiler
