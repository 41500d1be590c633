#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

namespace nadir::compiler {

/// LLVM's scalar evolution, with the analyses that it needs.
struct Evolution {
    explicit Evolution(llvm::Function &function)
        : dominators(function),
          loops(dominators),
          assumptions(function),
          scalars(function, library, assumptions, dominators, loops) {}

    /// How far the address of a load or a store moves in each round of the loop around it, if that is
    /// constant.
    std::optional<int64_t> stepOf(llvm::Instruction &access) {
        const auto *moving =
            dyn_cast<llvm::SCEVAddRecExpr>(scalars.getSCEV(getLoadStorePointerOperand(&access)));
        if (moving == nullptr || moving->getLoop() != loops.getLoopFor(access.getParent()))
            return std::nullopt;
        const auto *step = dyn_cast<llvm::SCEVConstant>(moving->getStepRecurrence(scalars));
        return step != nullptr ? step->getAPInt().trySExtValue() : std::nullopt;
    }

    llvm::DominatorTree dominators;
    llvm::LoopInfo loops;
    llvm::TargetLibraryInfoImpl noLibrary;
    llvm::TargetLibraryInfo library{noLibrary};
    llvm::AssumptionCache assumptions;
    llvm::ScalarEvolution scalars;
};

} // namespace nadir::compiler
