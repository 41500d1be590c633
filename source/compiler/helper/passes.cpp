#include "compiler/helper/passes.h"

#include "compiler/helper/reject.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

PipelineTuningOptions tuning() {
    // Work-items fill the vectors. Unrolling by halves would give a loop's rest a counter that differs
    // between them.
    [[maybe_unused]] static const bool once = [] {
        const std::array arguments{"", "-unroll-runtime=false", "-unroll-allow-partial=false"};
        return cl::ParseCommandLineOptions(arguments.size(), arguments.data());
    }();
    PipelineTuningOptions options;
    options.LoopVectorization = false;
    options.LoopInterleaving = false;
    options.SLPVectorization = false;
    return options;
}

/// These two passes follow each value's range through every block, in a time that grows with the square of
/// the function.
bool isWorthItsTime(StringRef pass, const Any &unit) {
    constexpr size_t mostBlocks = 512;
    const auto *const *function = any_cast<const Function *>(&unit);
    return function == nullptr ||
           !is_contained({"JumpThreadingPass", "CorrelatedValuePropagationPass"}, pass) ||
           (*function)->size() <= mostBlocks;
}

} // namespace

struct Passes::Runner {
    explicit Runner(TargetMachine &machine)
        : library(machine.getTargetTriple()), builder(&machine, tuning(), std::nullopt, &callbacks) {
        callbacks.registerShouldRunOptionalPassCallback(
            [this](StringRef pass, const Any &unit) { return !isOptimizing || isWorthItsTime(pass, unit); });
        // There is no C library to call, and a loop turned into memset() could not be vectorized.
        library.disableAllFunctions();
        functions.registerPass([&] { return TargetLibraryAnalysis(library); });
        // Address spaces are SPIR's. NVPTX's own analysis takes the generic one for constant memory.
        functions.registerPass([] { return PassBuilder().buildDefaultAAPipeline(); });
        builder.registerModuleAnalyses(modules);
        builder.registerCGSCCAnalyses(components);
        builder.registerFunctionAnalyses(functions);
        builder.registerLoopAnalyses(loops);
        builder.crossRegisterProxies(loops, functions, components, modules);
    }

    template <class Manager>
    Manager parse(StringRef pipeline) {
        Manager manager;
        if (auto error = builder.parsePassPipeline(manager, pipeline))
            reject("internal error: {}", toString(std::move(error)));
        return manager;
    }

    /// No analysis outlives the run, as our own passes change the IR without telling.
    template <class Pass, class Unit, class Analyses>
    void run(Pass pass, Unit &unit, Analyses &analyses) {
        pass.run(unit, analyses);
        loops.clear();
        functions.clear();
        components.clear();
        modules.clear();
    }

    /// Whether LLVM has chosen the passes that now run.
    bool isOptimizing = false;
    TargetLibraryInfoImpl library;
    PassInstrumentationCallbacks callbacks;
    PassBuilder builder;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;
};

bool isIrreducible(Function &function) {
    const LoopInfo loops{DominatorTree(function)};
    ReversePostOrderTraversal<const Function *> blocks(&function);
    return containsIrreducibleCFG<const BasicBlock *>(blocks, loops);
}

void setLlvmOption(StringRef name, StringRef value) {
    cl::getRegisteredOptions().at(name)->addOccurrence(0, name, value);
}

Passes::Passes(TargetMachine &machine) : runner_(std::make_unique<Runner>(machine)) {}

Passes::~Passes() = default;

void Passes::run(Module &module, StringRef pipeline) const {
    runner_->run(runner_->parse<ModulePassManager>(pipeline), module, runner_->modules);
}

void Passes::run(Function &function, StringRef pipeline) const {
    runner_->run(runner_->parse<FunctionPassManager>(pipeline), function, runner_->functions);
}

void Passes::optimize(Module &module) const {
    const SaveAndRestore optimizing(runner_->isOptimizing, true);
    runner_->run(runner_->builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2), module,
                 runner_->modules);
}

void Passes::optimize(Function &function) const {
    const SaveAndRestore optimizing(runner_->isOptimizing, true);
    runner_->run(
        runner_->builder.buildFunctionSimplificationPipeline(OptimizationLevel::O2, ThinOrFullLTOPhase::None),
        function, runner_->functions);
}

void Passes::unrollAsAsked(Function &function) const {
    runner_->run(LoopUnrollPass(LoopUnrollOptions(2, true)), function, runner_->functions);
}

void Passes::inferAddressSpaces(Function &function, unsigned generic) const {
    runner_->run(InferAddressSpacesPass(generic), function, runner_->functions);
}

} // namespace nadir::compiler
