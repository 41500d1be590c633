// Ways round the faults of NVIDIA's assembler, as of CUDA 13.0. Random kernels found each of them.

#include "base/text.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/ptx/steps.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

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

// The assembler keeps one copy of a value for the whole warp, and drops the warp's own wait before a barrier,
// wherever it takes the threads to have joined again. It does so wrongly in two places: after recursion to
// depths that differ, and in loops that threads go round by different ways. It makes no such assumption after
// an instruction at which a thread may sleep, so those places get one that never runs.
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

// NVPTX turns a choice by `p || q` into two choices, of which one feeds the other. If `p` is the same in all
// rounds of a loop, the assembler may then overwrite an operand that the next round needs.
void keepChoicesWhole(Function &function) {
    using namespace PatternMatch;
    if (function.isDeclaration())
        return;
    const LoopInfo loops{DominatorTree(function)};
    for (SelectInst *choice : instructionsOf<SelectInst>(function)) {
        Value *condition = choice->getCondition();
        if (loops.getLoopFor(choice->getParent()) != nullptr && !condition->getType()->isVectorTy() &&
            !choice->getType()->isIntegerTy(1) &&
            match(condition, m_CombineOr(m_LogicalOp(), m_Not(m_LogicalOp())))) {
            IRBuilder<> b(choice);
            choice->setCondition(hideFromLlvm(b, condition));
        }
    }
}

// NVPTX takes the high word of a number by unpacking it. Given that of `x * y`, times `c`, in a loop that
// changes only `x`, the assembler computes the high word of `x * (y * c)`. It does not with a shift.
std::string shiftForHighWords(StringRef ptx) {
    std::string result;
    while (!ptx.empty()) {
        const auto [before, unpacking] = ptx.split("{ .reg .b32 tmp; mov.b64 {tmp, ");
        result += before;
        if (unpacking.empty())
            break;
        const auto [operands, rest] = unpacking.split("; }");
        const auto [word, number] = operands.split("}, ");
        result +=
            text("{{ .reg .b64 tmp; shr.u64 tmp, {}, 32; cvt.u32.u64 {}, tmp; }}", number.str(), word.str());
        ptx = rest;
    }
    return result;
}

Value *hideFromLlvm(IRBuilder<> &b, Value *value) {
    Type *type = value->getType();
    const bool isFlag = type->isIntegerTy(1);
    CallInst *copy = b.CreateCall(InlineAsm::get(FunctionType::get(type, type, false),
                                                 isFlag ? "mov.pred $0, $1;" : "mov.b64 $0, $1;",
                                                 isFlag ? "=b,b" : "=l,l", false),
                                  value);
    copy->setDoesNotAccessMemory();
    copy->setDoesNotThrow();
    copy->addFnAttr(Attribute::WillReturn);
    return copy;
}

} // namespace nadir::compiler
