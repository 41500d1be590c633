// LLVM keeps each work-item's sequence of meetings. As they are `convergent` and `nomerge`, it also never
// gives a meeting outside loops a second copy, nor joins two. Such a meeting is therefore always met by the
// lanes that come to it at all. Only meetings in loops need a proof.

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Tells the copies that unrolling makes of one meeting from those of another.
constexpr const char *meetingNumberAttribute = "nadir-meeting";

/// None of these adds, moves or removes a branch, but for the blocks that loop-simplify puts on edges. That
/// pass never splits a loop that has a convergent call.
constexpr const char *keepingControlFlow =
    "sroa<preserve-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "loop-mssa(licm),instcombine<no-verify-fixpoint>,dce";

bool meetsInLoop(Function &function) {
    if (none_of(instructions(function), isMeeting))
        return false;
    // settleConvergence() has left no irreducible loop in such a function.
    const LoopInfo loops{DominatorTree(function)};
    return any_of(instructions(function), [&](const Instruction &instruction) {
        return isMeeting(instruction) && loops.getLoopFor(instruction.getParent()) != nullptr;
    });
}

/// Whether the rounds of loops have no say in who meets. Then two functions in which each work-item has the
/// same sequence of meetings, and for both of which this holds, bring the same work-items together.
bool meetsInStep(Function &function, const Passes &passes) {
    passes.run(function, vectorizablePipeline);
    const Divergence divergence = analyzeLanes(function);
    const auto lanesOf = [&](const BasicBlock *block) { return divergence.entryOf(block).source; };
    StringMap<const BasicBlock *> lanesOfCopies;
    for (const Instruction &meeting : make_filter_range(instructions(function), isMeeting)) {
        const BasicBlock *lanes = lanesOf(meeting.getParent());
        const StringRef number = cast<CallInst>(meeting).getFnAttr(meetingNumberAttribute).getValueAsString();
        if (lanesOfCopies.try_emplace(number, lanes).first->second != lanes)
            return false;
        const Loop *loop = divergence.loops().getLoopFor(meeting.getParent());
        if (loop == nullptr)
            continue;
        // A group's meeting is for all who have not left the nest. Any other must have all who entered it.
        const Loop &nest = *loop->getOutermostLoop();
        if (companyOf(meeting) == WholeGroup ? !divergence.hasAllLanesOf(nest, meeting.getParent())
                                             : lanes != lanesOf(nest.getLoopPreheader()))
            return false;
    }
    return true;
}

bool allMeetInStep(Module &module, const Passes &passes) {
    return all_of(definedFunctions(module), [&](Function *function) {
        return none_of(instructions(*function), isMeeting) || meetsInStep(*function, passes);
    });
}

void numberMeetings(Module &module) {
    unsigned number = 0;
    for (Function &function : module)
        for (Instruction &meeting : make_filter_range(instructions(function), isMeeting))
            cast<CallInst>(meeting).addFnAttr(
                Attribute::get(module.getContext(), meetingNumberAttribute, std::to_string(number++)));
}

} // namespace

void tidyKeepingMeetings(Module &module, const Passes &passes) {
    for (Function *function : definedFunctions(module))
        passes.run(*function, meetsInLoop(*function)
                                  ? "sroa<preserve-cfg>,early-cse,instcombine<no-verify-fixpoint>,dce"
                                  : "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce");
}

void optimizeKeepingMeetings(std::unique_ptr<Module> &module, const Passes &passes) {
    if (none_of(*module, meetsInLoop)) {
        passes.optimize(*module);
        return;
    }
    numberMeetings(*module);
    if (allMeetInStep(*module, passes)) {
        std::unique_ptr<Module> trial = CloneModule(*module);
        passes.optimize(*trial);
        if (allMeetInStep(*trial, passes)) {
            module = std::move(trial);
            return;
        }
    }
    for (Function *function : definedFunctions(*module))
        if (meetsInLoop(*function))
            passes.run(*function, keepingControlFlow);
        else
            passes.optimize(*function);
}

} // namespace nadir::compiler
