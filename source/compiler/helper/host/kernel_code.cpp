// The second stage: one kernel's machine code, for one shape of launch.

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/host/arguments.h"
#include "compiler/helper/host/coalesce.h"
#include "compiler/helper/host/compile.h"
#include "compiler/helper/host/extract.h"
#include "compiler/helper/host/frame.h"
#include "compiler/helper/host/images.h"
#include "compiler/helper/host/link.h"
#include "compiler/helper/host/memory_plans.h"
#include "compiler/helper/host/services.h"
#include "compiler/helper/host/specialize.h"
#include "compiler/helper/host/variants.h"
#include "compiler/helper/host/vector_math.h"
#include "compiler/helper/host/width.h"
#include "compiler/helper/host/work_group.h"
#include "compiler/helper/idle_atomics.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/simd/vectorize.h"
#include "compiler/helper/source_lines.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *choosingPipeline = "specialize,drop-unroll-hints,expand-images,split-index-vectors,"
                                         "optimize,remove-scalar-hints,choose-layout";
constexpr const char *buildingPipeline =
    "coalesce,stream-stores,prefetch-loads,defer-adds,skip-idle-atomics,assign-lanes,place-frames,vectorize,"
    "clean-vectors,split-"
    "barriers,"
    "link-frames,loop-over-group,hoist,narrow-loops,unroll,vectorize-loops,branch-to-fallbacks,sink,call-"
    "libmvec,widen-masks";

/// Turns the vectorizer's flags back into jumps, and drops the forms of values that nothing uses.
constexpr const char *afterVectorizing =
    "function(mem2reg,early-cse,adce,instcombine<no-verify-fixpoint>,simplifycfg,jump-threading,early-cse,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce,loop-simplify,lcssa),globaldce";

/// Lifts what sub-groups share out of their loops.
constexpr const char *afterLooping =
    "function(sroa,sccp,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
    "simplifycfg,loop-mssa(licm),instsimplify,simplifycfg)";

/// With one lane, the kernel's own loops may fill the vectors. LLVM keeps the order of floating-point sums.
constexpr const char *forOneLane = "function(loop-simplify,lcssa,loop(loop-rotate,indvars),loop-vectorize,"
                                   "instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer)";

/// Sinks what only slow paths need into them.
constexpr const char *afterNarrowing =
    "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg,sink)";

/// Unrolling one loop takes time in proportion to the whole function, and each region between barriers is a
/// loop.
constexpr uint32_t mostUnrolledRegions = 24;
/// The same holds for reducing the strength of one loop's arithmetic, which costs less.
constexpr uint32_t mostReducedRegions = 128;

/// What a kernel may take of an application's stack, which may be a fiber's.
constexpr uint64_t mostBorrowedStackBytes = 16 << 10;

constexpr std::array<Permuter, 2> permuters{
    {{Intrinsic::x86_avx512_permvar_si_512, 16}, {Intrinsic::x86_avx2_permd, 8}}};

/// Adds up the sizes of the stack frames, which LLVM tells only as warnings.
class StackSize final : public DiagnosticHandler {
public:
    explicit StackSize(uint64_t &bytes) : bytes_(bytes) {}

    bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
        const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&diagnostic);
        if (frame != nullptr)
            bytes_ += frame->getStackSize();
        return frame != nullptr;
    }

private:
    uint64_t &bytes_;
};

void addPlanningPass(Pipeline &pipeline, StringRef name, std::function<void(Module &, Plan &)> pass) {
    pipeline.add(name, [pass = std::move(pass)](Module &module) {
        Plan plan = Plan::of(module);
        pass(module, plan);
        plan.storeIn(module);
    });
}

/// The passes that see one work-item's code.
void addScalarPasses(Pipeline &pipeline, const HostTarget &target) {
    addPlanningPass(pipeline, "specialize", [&](Module &module, Plan &plan) {
        plan.stridesByGrid = stridesByGrid(kernelOf(module));
        specialize(kernelOf(module), plan, target.isa(), target.passes());
    });
    pipeline.add("drop-unroll-hints",
                 [](Module &module) { for_each(definedFunctions(module), dropIdleUnrollHints); });
    pipeline.add("expand-images", [&](Module &module) { expandImages(module, target.passes()); });
    addPlanningPass(pipeline, "split-index-vectors", [&](Module &module, const Plan &plan) {
        for (Function *function : definedFunctions(module))
            if (plan.fixedLanes != 1 && mayHaveIndexVectors(*function))
                target.passes().run(*function, "scalarizer");
    });
    pipeline.addReplacing("optimize", [&](Pipeline::Unit &module) {
        // A work-item that runs alone meets others only at barriers, and those wait for all wherever they
        // are.
        if (target.options().optimize && Plan::of(*module).fixedLanes == 1)
            target.passes().optimize(*module);
        else if (target.options().optimize)
            optimizeKeepingMeetings(module, target.passes());
    });
    pipeline.add("remove-scalar-hints", [&](Module &module) {
        target.passes().run(module, "globaldce");
        for (Function *function : definedFunctions(module))
            removeScalarHints(*function);
    });
    addPlanningPass(pipeline, "choose-layout", [&](Module &module, Plan &plan) {
        Function &item = kernelOf(module);
        target.passes().run(item, vectorizablePipeline);
        plan.layout = chooseLayout(item, plan, target.isa());
        plan.columnsFirst = plan.merged && !onlyStreams(item);
    });
    addPlanningPass(pipeline, "coalesce", [&](Module &module, const Plan &plan) {
        if (plan.layout.lanes == 1 || !target.options().optimize)
            return;
        moveNarrowVectorsAsWords(kernelOf(module));
        unrollRowWalks(kernelOf(module), plan.layout.lanes, target.passes());
        coalesceAccesses(kernelOf(module), plan.layout.lanes);
    });
    addPlanningPass(pipeline, "stream-stores", [](Module &module, Plan &plan) {
        plan.streamedBytes = markStreamingStores(kernelOf(module), plan.layout.lanes);
        if (plan.layout.lanes == 1)
            streamWholeLines(kernelOf(module));
    });
    addPlanningPass(pipeline, "prefetch-loads", [](Module &module, const Plan &plan) {
        // A load that comes late makes the CPU guess wrongly which of the atomic updates after it collide.
        // And one long stream of loads is slower than the several of a group's rows, unless it is fetched
        // ahead.
        Function &item = kernelOf(module);
        const auto [x, y, z] = plan.shape.groupSize;
        if (!instructionsOf<AtomicRMWInst>(item).empty() || (plan.merged && !plan.columnsFirst))
            markPrefetches(item, x * y * z);
        if (plan.variant.prefetches || plan.stridesByGrid)
            markLongSteps(item, plan.stridesByGrid);
    });
    addPlanningPass(pipeline, "defer-adds", [](Module &module, Plan &plan) {
        plan.defersAdds = plan.layout.lanes > 1 && markDeferrableAdds(kernelOf(module));
    });
    pipeline.add("skip-idle-atomics", [](Module &module) { for_each(module, skipIdleAtomics); });
    addPlanningPass(pipeline, "assign-lanes",
                    [](Module &module, const Plan &plan) { assignLanes(kernelOf(module), plan); });
    addPlanningPass(pipeline, "place-frames", [](Module &module, const Plan &plan) {
        addFrameParameters(module);
        for (Function *function : definedFunctions(module))
            placePrivateVariables(*function, plan.layout.lanes);
    });
}

/// The passes that see a sub-group's code, and then a group's.
void addVectorPasses(Pipeline &pipeline, const HostTarget &target) {
    const HostIsa &isa = target.isa();
    const Passes &passes = target.passes();
    addPlanningPass(pipeline, "vectorize", [&](Module &module, const Plan &plan) {
        if (plan.layout.lanes == 1)
            return;
        for (Function *function : definedFunctions(module))
            passes.run(*function, vectorizablePipeline);
        vectorize(module, {.lanes = plan.layout.lanes,
                           .maskedElementBytes = isa.maskedElementBytes,
                           .maskRegisters = isa.maskRegisters,
                           .avoidsGathers = plan.variant.avoidsGathers,
                           .ownSpace = LocalSpace,
                           .ownPaddingBytes = hostLocalPaddingBytes,
                           .streamParameter = StreamParameter,
                           .deferAdds = deferAdds,
                           .permuters = ArrayRef(permuters).take_back(isa.vectorBytes / 32)});
    });
    pipeline.add("clean-vectors", [&](Module &module) { passes.run(module, afterVectorizing); });
    addPlanningPass(pipeline, "split-barriers",
                    [&](Module &module, Plan &plan) { splitAtBarriers(module, plan, passes); });
    addPlanningPass(pipeline, "link-frames", linkFrames);
    addPlanningPass(pipeline, "loop-over-group", [&](Module &module, const Plan &plan) {
        makeWorkGroupFunction(module, plan);
        for (Function *function : definedFunctions(module))
            function->addFnAttr("prefer-vector-width", std::to_string(8 * isa.vectorBytes));
    });
    pipeline.add("hoist", [&](Module &module) { passes.run(module, afterLooping); });
    pipeline.add("narrow-loops", [](Module &module) { narrowLoops(kernelOf(module)); });
    addPlanningPass(pipeline, "unroll", [&](Module &module, const Plan &plan) {
        if (plan.barriers < mostUnrolledRegions)
            passes.run(module, "function(loop-unroll<O2;no-partial;no-runtime;no-peeling>)");
    });
    addPlanningPass(pipeline, "vectorize-loops", [&](Module &module, const Plan &plan) {
        if (plan.variant.lanes == 1)
            passes.run(module, forOneLane);
    });
    pipeline.add("branch-to-fallbacks", [](Module &module) { for_each(module, branchToFallbacks); });
    pipeline.add("sink", [&](Module &module) { passes.run(module, afterNarrowing); });
    pipeline.add("call-libmvec", [&](Module &module) {
        for (Function *function : definedFunctions(module))
            callVectorLibrary(*function, isa);
    });
    addPlanningPass(pipeline, "widen-masks", [&](Module &module, const Plan &plan) {
        if (plan.layout.lanes > 1 && !isa.maskRegisters)
            for_each(module, widenMasks);
    });
}

/// Generates and links the code, and says where it lies.
void makeImage(Module &module, const HostTarget &target, HostCode &code) {
    const Functions functions = definedFunctions(module);
    for (Function *function : functions) {
        emitSourceLines(*function, declarationOf(*function));
        function->addFnAttr("warn-stack-size", "0");
        function->setLinkage(GlobalValue::ExternalLinkage);
        function->setVisibility(GlobalValue::HiddenVisibility);
    }
    const StringMap<PlacedSymbol> places = link(target.emit(module), code.image);
    const PlacedSymbol last = places.at(functions.back()->getName());
    code.entry = places.at(functions.front()->getName()).offset;
    code.codeBytes = last.offset + last.bytes - code.entry;
    for (HostRelocation &relocation : code.image.relocations)
        if (StringRef name = relocation.name;
            name.consume_front(tableEntryPrefix) && !name.getAsInteger(10, relocation.part))
            relocation.target = HostRelocation::Target::Table;
}

} // namespace

void addKernelPasses(HostTarget &target) {
    addScalarPasses(target.pipeline(), target);
    addVectorPasses(target.pipeline(), target);
}

HostCode compileKernel(const HostKernelRequest &request, const HostTarget &target) {
    uint64_t stackBytes = 0;
    LLVMContext context;
    context.setDiagnosticHandler(std::make_unique<StackSize>(stackBytes));
    auto module = parseBitcodeFile({request.kernel.bitcode, "kernel"}, context);
    if (!module)
        reject("cannot read kernel {}: {}", quote(request.info.name), toString(module.takeError()));
    Plan plan{.shape = request.shape, .fixedLanes = request.kernel.fixedLanes};
    if (!plan.shape.isExact())
        plan.shape.groupSize = request.info.requiredGroupSize;
    if (const std::optional<HostTuning> &tuning = request.shape.tuning) {
        bindIntegers(kernelOf(**module), tuning->facts.integers);
        plan.groupCount = tuning->facts.groupCount;
        plan.variant = tuning->variant;
        plan.groups = plan.variant.isInterior ? interiorOf(plan.shape.groupSize, tuning->facts)
                                              : HostBox{.end = plan.groupCount};
    }
    const bool mayWait = mayWaitForOthers(kernelOf(**module));
    plan.storeIn(**module);
    bindImages(kernelOf(**module), request.shape.images);
    target.pipeline().run(*module, choosingPipeline);
    std::vector<HostVariant> suggestions;
    if (request.shape.tuning)
        suggestions = suggestVariants(kernelOf(**module), Plan::of(**module), target.isa());
    target.pipeline().run(*module, buildingPipeline);

    plan = Plan::of(**module);
    HostCode code{.layout = plan.layout,
                  .frameBytes = plan.frameBytes,
                  .framePerSubGroup = plan.barriers != 0,
                  .defersAdds = plan.defersAdds,
                  .isSanitized = request.kernel.isSanitized,
                  .mayWait = mayWait,
                  .suggestions = std::move(suggestions),
                  .interior = plan.groups};
    setLlvmOption("disable-lsr", plan.barriers > mostReducedRegions ? "true" : "false");
    const bool isRecursive = !orderByCalls(**module).recursive.empty();
    makeImage(**module, target, code);
    if (stackBytes > hostMaxSpillBytes)
        reject("kernel {} spills {} bytes of registers; the limit is {}", quote(request.info.name),
               stackBytes, hostMaxSpillBytes);
    code.spillBytes = static_cast<uint32_t>(stackBytes);
    code.suitsAnyThread =
        !isRecursive && stackBytes <= mostBorrowedStackBytes &&
        none_of(code.image.relocations, [](const HostRelocation &relocation) {
            return relocation.name == hostPrintName || relocation.name == hostFailAssertionName;
        });
    return code;
}

} // namespace nadir::compiler
