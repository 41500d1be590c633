#include "compiler/helper/target.h"

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/translation/expansions.h"

#include <llvm/IR/Verifier.h>

namespace nadir::compiler {

using namespace llvm;

Target::Target(std::unique_ptr<TargetMachine> machine, const Options &options)
    : machine_(std::move(machine)), options_(options), passes_(*machine_) {
    addLoweringPasses(*this);
    pipeline_.add("settle-convergence", [this](Module &module) { settleConvergence(module, passes_); });
}

void Target::providePrimitives(Function &function) const {
    for (CallInst *call : instructionsOf<CallInst>(function))
        if (const auto primitive = primitiveOf(*call))
            if (Value *result = provide(*call, *primitive))
                replaceInstruction(*call, result);
}

std::string Target::generateCode(Module &module, CodeGenFileType type,
                                 std::unique_ptr<legacy::PassManager> manager) const {
    expandForCodeGenerator(module);
    // Source lines are kept in a form that is not valid debug information (source_lines.h).
    if (bool hasOddDebugInfo = false; verifyModule(module, nullptr, &hasOddDebugInfo)) {
        verifyModule(module, &errs());
        reject("internal error: the module was compiled to invalid code");
    }
    SmallString<0> code;
    raw_svector_ostream stream(code);
    machine_->addPassesToEmitFile(*manager, stream, nullptr, type);
    manager->run(module);
    // Its passes write to the stream until they are destroyed.
    manager.reset();
    return std::string(code);
}

} // namespace nadir::compiler
