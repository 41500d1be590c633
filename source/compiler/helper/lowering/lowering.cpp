#include "compiler/helper/lowering/lowering.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/builtin_table.h"
#include "compiler/helper/lowering/library.h"
#include "compiler/helper/reject.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

struct BuiltinCall {
    CallInst *call;
    std::string name;
    const BuiltinKind *kind;
};

[[noreturn]] void rejectBuiltin(CallInst &call, StringRef name) {
    const bool extended = name.starts_with("ocl_");
    reject("kernel {} uses {}{}, which is not supported", quote(kernelReaching(*call.getFunction())),
           extended ? "OpenCL.std " : "Op", name.split("_R").first.drop_front(extended ? 4 : 0).str());
}

std::vector<BuiltinCall> findBuiltinCalls(Function &function) {
    std::vector<BuiltinCall> calls;
    for (CallInst *call : instructionsOf<CallInst>(function)) {
        const Function &callee = *call->getCalledFunction();
        std::string name = callee.isDeclaration() ? builtinName(callee) : "";
        if (name.empty() && callee.isDeclaration() && !callee.isIntrinsic() && !primitiveOf(*call))
            reject("kernel {} calls {}, which the module does not define", quote(kernelReaching(function)),
                   quote(demangle(callee.getName())));
        if (name.empty())
            continue;
        const BuiltinKind *kind = findBuiltin(name);
        if (kind == nullptr)
            rejectBuiltin(*call, name);
        if (call->arg_size() < kind->operands)
            reject("{} has too few operands", quote(name));
        calls.push_back({call, std::move(name), kind});
    }
    return calls;
}

void lowerCall(const BuiltinCall &found, Library &library) {
    CallInst &call = *found.call;
    if (found.kind->namesSubGroups(call))
        call.getFunction()->addFnAttr(subGroupAttribute);
    IRBuilder<> builder(&call);
    const Builtin builtin{call, found.name, builder};
    Value *result = found.kind->lower != nullptr ? found.kind->lower(builtin) : library.lower(builtin);
    if (result == nullptr)
        rejectBuiltin(call, found.name);
    if (!call.getType()->isVoidTy() && result->getType() != call.getType())
        reject("kernel {} uses {} with a wrong type", quote(kernelReaching(*call.getFunction())),
               quote(found.name));
    replaceInstruction(call, result);
}

void lowerCallsIn(Function &function, Library &library) {
    std::map<Company, std::vector<BuiltinCall>> byCompany;
    for (BuiltinCall &found : findBuiltinCalls(function))
        byCompany[found.kind->companyIn(*found.call)].push_back(std::move(found));
    for (const auto &[company, calls] : byCompany) {
        for (const BuiltinCall &found : calls)
            lowerCall(found, library);
        // The barriers and collectives that these built-ins have become take their company from them.
        for (Instruction &instruction : instructions(function))
            if ((isBarrier(instruction) || joinsLanes(instruction)) && companyOf(instruction) == Alone)
                setCompany(cast<CallInst>(instruction), company);
    }
}

} // namespace

void lowerBuiltins(Module &module, const Target &target) {
    Library library(module, target.math());
    for (Function *function : definedFunctions(module)) {
        target.passes().inferAddressSpaces(*function, GenericSpace);
        lowerCallsIn(*function, library);
    }
    if (verifyModule(module, &errs()))
        reject("the module uses an instruction with operands of the wrong type");
    library.link();
    target.linkMath(module);
    target.passes().run(module, "always-inline,globaldce,function(dce)");
    // Atomics and vector loads have only now become instructions that this pass knows.
    for (Function *function : definedFunctions(module))
        target.passes().inferAddressSpaces(*function, GenericSpace);

    for (const GlobalVariable &variable : module.globals())
        if (const std::string name = builtinName(variable); !name.empty())
            reject("the module uses {}, which is not supported", quote(name));
}

void addLoweringPasses(Target &target) {
    Pipeline &pipeline = target.pipeline();
    const Passes &passes = target.passes();
    pipeline.add("normalize-functions", [&](Module &module) { normalizeFunctions(module, passes); });
    pipeline.add("inline", [&](Module &module) { inlineCalls(module, passes); });
    pipeline.add("resolve-pointers", [&](Module &module) { resolveFunctionPointers(module, passes); });
    pipeline.add("lower-builtins", [&](Module &module) { lowerBuiltins(module, target); });
    pipeline.add("check-stack", checkStack);
    pipeline.add("leave-after-faults", leaveAfterFaults);
    pipeline.add("pass-ambient-values", passAmbientValues);
}

} // namespace nadir::compiler
