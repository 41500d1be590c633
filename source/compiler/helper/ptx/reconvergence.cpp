// NVIDIA's assembler keeps one copy of a value for the whole warp, and drops the warp's own wait before a
// barrier, wherever it takes the threads to have joined again. That of CUDA 13.0 does so wrongly in two
// places: after recursion to depths that differ, and in loops that threads go round by different ways. It
// makes no such assumption after an instruction at which a thread may sleep, so those places get one that
// never runs.

#include "compiler/helper/functions.h"
#include "compiler/helper/ptx/steps.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

void markAsParted(Instruction &before) {
    BasicBlock &entry = before.getFunction()->getEntryBlock();
    IRBuilder<> b(&entry, entry.begin());
    Value *multiprocessor = b.CreateIntrinsic(b.getInt32Ty(), Intrinsic::nvvm_read_ptx_sreg_smid, {});
    b.SetInsertPoint(&before);
    b.CreateCall(
        InlineAsm::get(FunctionType::get(b.getVoidTy(), b.getInt32Ty(), false),
                       "{ .reg .pred never; setp.eq.u32 never, $0, 0xffffffff; @never nanosleep.u32 0; }",
                       "r", true),
        multiprocessor);
}

/// The assembler threads branches itself, so any choice within a loop may become another way round it.
bool hasSeveralWaysRound(const Loop &loop) {
    return any_of(loop.blocks(), [&](const BasicBlock *block) {
        return count_if(successors(block), [&](const BasicBlock *next) { return loop.contains(next); }) > 1;
    });
}

} // namespace

void doubtReconvergence(Module &module, const Passes &passes) {
    for (Function *function : orderByCalls(module).recursive)
        for (CallInst *call : callsTo(*function))
            markAsParted(*call->getNextNode());
    for (Function *function : definedFunctions(module)) {
        const bool wasIrreducible = isIrreducible(*function);
        if (wasIrreducible)
            passes.run(*function, "lower-switch,fix-irreducible");
        const LoopInfo loops{DominatorTree(*function)};
        for (const Loop *loop : loops.getLoopsInPreorder())
            if (wasIrreducible || hasSeveralWaysRound(*loop))
                markAsParted(*loop->getHeader()->getFirstNonPHI());
    }
}

} // namespace nadir::compiler
