// Inlining is an optimization: every target can make real calls. It stops where it would multiply the code.

#include "compiler/helper/functions.h"
#include "compiler/helper/lowering/builtin_table.h"
#include "compiler/helper/lowering/lowering.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/translation/image_types.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// In instructions. A function of this size costs no more than a call with its arguments and its spills.
constexpr uint64_t alwaysInlinedSize = 24;
/// How many instructions the copies of one function may add to one caller.
constexpr uint64_t inliningBudget = 2000;
/// The same, for one that is given its caller's private variables. Inlined, they can live in registers.
constexpr uint64_t inliningBudgetWithVariables = 20'000;
/// Only functions that must be inlined can take a caller past this.
constexpr uint64_t mostInlinedInstructions = 1 << 22;

/// Works constants out, and removes the edges that they make dead. It changes no other control flow.
constexpr const char *afterInlining = "sroa<preserve-cfg>,sccp,early-cse,sroa<preserve-cfg>";

/// Whether it can only be lowered once it knows its arguments.
bool needsItsCaller(Function &function) {
    if (function.isVarArg() || any_of(function.getFunctionType()->subtypes(),
                                      [](const Type *type) { return type->isTargetExtTy(); }))
        return true;
    // Code for an image or a sampler that is not known is several times as long and as slow.
    if (function.hasFnAttribute(takesImagesAttribute))
        return true;
    return any_of(instructionsOf<Instruction>(function), [](const Instruction *instruction) {
        if (const auto *variable = dyn_cast<AllocaInst>(instruction))
            return !isa<Constant>(variable->getArraySize());
        const auto *call = dyn_cast<CallInst>(instruction);
        const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
        const BuiltinKind *kind = callee != nullptr ? findBuiltin(builtinName(*callee)) : nullptr;
        return kind != nullptr && kind->lacksConstant(*call);
    });
}

bool passesVariable(const CallInst *call) {
    return any_of(call->args(),
                  [](const Value *argument) { return isa<AllocaInst>(getUnderlyingObject(argument)); });
}

class Inliner {
public:
    Inliner(Module &module, const Passes &passes) : passes_(passes), order_(orderByCalls(module)) {}

    void run() {
        for (Function *caller : order_.calleesFirst) {
            MapVector<Function *, SmallVector<CallInst *>> callsByCallee;
            for (CallInst *call : instructionsOf<CallInst>(*caller))
                if (Function *callee = definedCallee(*call); facts_.contains(callee))
                    callsByCallee[callee].push_back(call);
            uint64_t size = caller->getInstructionCount();
            for (const auto &[callee, calls] : callsByCallee) {
                if (!isWorthInlining(*callee, calls))
                    continue;
                size += facts_[callee].size * calls.size();
                requireRoomToInline(*caller, size);
                inlineAll(*callee, calls);
            }
            passes_.run(*caller, afterInlining);
            if (!order_.recursive.contains(caller))
                facts_[caller] = {caller->getInstructionCount(), needsItsCaller(*caller)};
        }
    }

private:
    struct Facts {
        uint64_t size = 0;
        bool needsItsCaller = false;
    };

    bool isWorthInlining(const Function &callee, ArrayRef<CallInst *> calls) {
        const Facts &facts = facts_[&callee];
        if (facts.needsItsCaller)
            return true;
        const uint64_t budget = any_of(calls, passesVariable) ? inliningBudgetWithVariables : inliningBudget;
        const bool onlyMoves = callee.hasOneUse() && callee.hasLocalLinkage();
        return !callee.hasFnAttribute(Attribute::NoInline) && !callee.hasFnAttribute(keepsCallsAttribute) &&
               (onlyMoves || facts.size <= alwaysInlinedSize || facts.size * calls.size() <= budget);
    }

    static void inlineAll(Function &callee, ArrayRef<CallInst *> calls) {
        // From the last to the first, so that splitting their block moves each instruction only once.
        for (CallInst *call : reverse(calls)) {
            InlineFunctionInfo unused;
            InlineFunction(*call, unused);
        }
        // Its own calls are then no longer counted as uses.
        if (callee.use_empty() && callee.hasLocalLinkage())
            callee.dropAllReferences();
    }

    const Passes &passes_;
    const CallOrder order_;
    /// Of the finished functions that may be inlined.
    DenseMap<const Function *, Facts> facts_;
};

} // namespace

void requireRoomToInline(Function &caller, uint64_t instructions) {
    if (instructions > mostInlinedInstructions)
        reject("kernel {} has more than {} instructions once its calls are inlined",
               quote(kernelReaching(caller)), mostInlinedInstructions);
}

void inlineCalls(Module &module, const Passes &passes) {
    Inliner(module, passes).run();
    passes.run(module, "globaldce");
}

} // namespace nadir::compiler
