// The second stage: one kernel's machine code, for one shape of launch.

#include "compiler/helper/host/compile.h"
#include "compiler/helper/host/extract.h"
#include "compiler/helper/host/link.h"
#include "compiler/helper/host/machine.h"
#include "compiler/helper/host/memory_plans.h"
#include "compiler/helper/host/services.h"
#include "compiler/helper/host/specialize.h"
#include "compiler/helper/host/vector_math.h"
#include "compiler/helper/host/width.h"
#include "compiler/helper/host/work_group.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/simd/vectorize.h"
#include "compiler/helper/source_lines.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Verifier.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Turns the vectorizer's flags back into jumps, and drops the forms of values that nothing uses.
constexpr const char *afterVectorizing = "early-cse,adce,instcombine<no-verify-fixpoint>,simplifycfg,jump-"
                                         "threading,early-cse,instcombine<no-verify-fixpoint>,"
                                         "simplifycfg,adce,loop-simplify,lcssa";

/// Lifts what sub-groups share out of their loops.
constexpr const char *afterLooping = "sroa,sccp,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
                                     "simplifycfg,loop-mssa(licm),instsimplify,simplifycfg";

/// Sinks what only slow paths need into them.
constexpr const char *afterNarrowing =
    "loop-unroll<O2;no-partial;no-runtime;no-peeling>,"
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg,sink";

/// Learns the size of the stack frame, which LLVM tells only as a warning.
class StackSize final : public DiagnosticHandler {
public:
    explicit StackSize(uint64_t &bytes) : bytes_(bytes) {}

    bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
        const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&diagnostic);
        if (frame != nullptr)
            bytes_ = frame->getStackSize();
        return frame != nullptr;
    }

private:
    uint64_t &bytes_;
};

void verify(const Function &function, const std::string &kernel) {
    if (verifyFunction(function, &errs()))
        reject("internal error: kernel {} was compiled to invalid code", quote(kernel));
}

Function &makeSubGroup(Function &item, unsigned lanes, const HostIsa &isa, const Passes &passes) {
    if (lanes == 1)
        return item;
    passes.run(item, vectorizablePipeline);
    Function &subGroup = vectorize(item, *item.getArg(LaneParameter),
                                   {.lanes = lanes,
                                    .maskedElementBytes = isa.maskedElementBytes,
                                    .maskRegisters = isa.maskRegisters,
                                    .ownSpace = LocalSpace,
                                    .streamParameter = StreamParameter,
                                    .deferAdds = deferAdds});
    item.eraseFromParent();
    return subGroup;
}

/// Completes `code`, but for what only the image tells.
Function &makeEntry(Function &item, const HostKernelRequest &request, const HostIsa &isa,
                    const Passes &passes, HostCode &code) {
    const bool merged = specialize(item, request.shape, isa, passes);
    if (request.options.optimize)
        passes.optimize(*item.getParent());
    removeScalarHints(item);
    passes.run(item, vectorizablePipeline);
    code.layout = chooseLayout(item, request, isa, merged);
    const unsigned lanes = code.layout.lanes;
    GroupPlan plan{.groupSize =
                       request.shape.isExact() ? request.shape.groupSize : request.info.requiredGroupSize,
                   .layout = code.layout,
                   .columnsFirst = merged && !onlyStreams(item)};
    if (lanes > 1) {
        plan.streamedBytes = markStreamingStores(item);
        // A load that comes late makes the CPU guess wrongly which of the atomic updates after it collide.
        // And one long stream of loads is slower than the several of a group's rows, unless it is fetched
        // ahead.
        if (!instructionsOf<AtomicRMWInst>(item).empty() || (merged && !plan.columnsFirst))
            markPrefetches(item, plan.groupSize[0] * plan.groupSize[1] * plan.groupSize[2]);
        code.defersAdds = markDeferrableAdds(item);
    }

    Frame frame;
    assignLanes(item, code.layout, request.shape);
    placePrivateVariables(item, lanes, frame);
    Function &subGroup = makeSubGroup(item, lanes, isa, passes);
    verify(subGroup, request.info.name);
    passes.run(subGroup, afterVectorizing);
    plan.barriers = splitAtBarriers(subGroup, frame, passes);
    plan.frameBytes = code.frameBytes = static_cast<uint32_t>(frame.bytes());
    code.framePerSubGroup = plan.barriers.count != 0;

    Function &entry = makeWorkGroupFunction(subGroup, request.info, plan);
    entry.addFnAttr("prefer-vector-width", std::to_string(8 * isa.vectorBytes));
    entry.addFnAttr("warn-stack-size", "0");
    passes.run(entry, afterLooping);
    narrowLoops(entry);
    verify(entry, request.info.name);
    passes.run(entry, afterNarrowing);
    callVectorLibrary(entry, isa);
    if (lanes > 1 && !isa.maskRegisters)
        widenMasks(entry);
    return entry;
}

} // namespace

HostCode compileKernel(const HostKernelRequest &request, const HostIsa &isa, bool printIr) {
    const auto machine = createMachine(isa, request.options);
    const Passes passes(*machine);
    uint64_t stackBytes = 0;
    LLVMContext context;
    context.setDiagnosticHandler(std::make_unique<StackSize>(stackBytes));
    auto module = parseBitcodeFile({request.kernel.bitcode, "kernel"}, context);
    if (!module)
        reject("cannot read kernel {}: {}", quote(request.info.name), toString(module.takeError()));
    Function &item = *(*module)->getFunction("item");
    const SourceLine declaration = declarationOf(item);

    HostCode code;
    Function &entry = makeEntry(item, request, isa, passes, code);
    emitSourceLines(entry, declaration);
    if (printIr)
        errs() << "; " << quote(request.info.name) << ", in " << code.layout.lanes << " lanes\n" << **module;

    const PlacedSymbol place = link(emitObject(**module, *machine), code.image).at(entry.getName());
    if (stackBytes > hostMaxStackBytes)
        reject("kernel {} spills {} bytes of registers; the limit is {}", quote(request.info.name),
               stackBytes, hostMaxStackBytes);
    code.entry = place.offset;
    code.codeBytes = place.bytes;
    code.spillBytes = static_cast<uint32_t>(divideCeil(stackBytes, code.layout.lanes));
    for (HostRelocation &relocation : code.image.relocations)
        if (StringRef name = relocation.name;
            name.consume_front(tableEntryPrefix) && !name.getAsInteger(10, relocation.part))
            relocation.target = HostRelocation::Target::Table;
    return code;
}

} // namespace nadir::compiler
