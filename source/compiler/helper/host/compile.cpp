#include "compiler/helper/host/compile.h"

#include "compiler/helper/host/frame.h"
#include "compiler/helper/host/link.h"
#include "compiler/helper/host/services.h"
#include "compiler/helper/host/work_group.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/simd/vectorize.h"
#include "compiler/helper/source_lines.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *triple = "x86_64-unknown-linux-gnu";

/// The least that leaves the vectorizer registers, not memory, to work on.
constexpr const char *withoutOptimizing =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce)";

/// Turns the vectorizer's flags back into jumps, and drops the forms of values that nothing uses.
constexpr const char *afterVectorizing = "early-cse,adce,instcombine<no-verify-fixpoint>,simplifycfg,jump-"
                                         "threading,early-cse,instcombine<no-verify-fixpoint>,"
                                         "simplifycfg,adce,loop-simplify,lcssa";

/// Lifts what sub-groups share out of their loops, and sinks what only slow paths need into them.
constexpr const char *afterLooping =
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),loop-unroll<O2;no-"
    "partial;no-runtime;no-peeling>,"
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg,sink";

/// Masks and vectors that live through more blocks than this keep the register allocator busy for a minute.
/// Such kernels format text, as with sycl::stream, and gain nothing from lanes.
constexpr size_t mostVectorizedBlocks = 1000;

/// Learns the size of each function's stack frame, which LLVM tells only as a warning.
class StackSizes final : public DiagnosticHandler {
public:
    explicit StackSizes(StringMap<uint64_t> &sizes) : sizes_(sizes) {}

    bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
        const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&diagnostic);
        if (frame != nullptr)
            sizes_[frame->getFunction().getName()] = frame->getStackSize();
        return frame != nullptr;
    }

private:
    StringMap<uint64_t> &sizes_;
};

std::unique_ptr<TargetMachine> createMachine(const HostIsa &isa, const Options &options) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    std::string error;
    // Without fast-gather LLVM expands a masked gather into a branch for each lane.
    return std::unique_ptr<TargetMachine>(
        TargetRegistry::lookupTarget(triple, error)
            ->createTargetMachine(triple, isa.cpu, isa.maskedElementBytes != 0 ? "+fast-gather" : "", {},
                                  Reloc::PIC_, CodeModel::Small,
                                  options.optimize ? CodeGenOptLevel::Default : CodeGenOptLevel::Less));
}

std::vector<HostVariant> chooseVariants(const Item &item, const HostIsa &isa, const Options &options) {
    const backend::KernelInfo &info = item.info;
    const uint32_t required = info.requiredSubGroupSize;
    const bool sees = seesSubGroups(*item.function);
    if (required == 0 && (options.oneLane || (!sees && item.function->size() > mostVectorizedBlocks)))
        return {{.lanes = 1}};
    // Programs that come from CUDA take the device's largest size for granted.
    const uint32_t usual = sees && item.namesSubGroups ? hostSubGroupSizes.back() : isa.wideLanes;
    const uint32_t wide = required != 0 ? required : usual;
    const uint32_t narrow = required != 0 || sees ? wide : isa.narrowLanes;
    const HostVariant rows{.lanes = wide};
    const HostVariant general{.lanes = narrow, .wholeRows = false};
    if (const uint32_t x = info.requiredGroupSize[0]; x != 0)
        return {x % wide == 0 ? rows : HostVariant{.lanes = narrow, .wholeRows = x % narrow == 0}};
    return {rows, general};
}

void verify(const Function &function, const std::string &kernel) {
    if (verifyFunction(function, &errs()))
        reject("internal error: kernel {} was compiled to invalid code", quote(kernel));
}

/// Completes `variant`, but for its entry's offset.
Function &compileVariant(Function &item, backend::KernelInfo &info, HostVariant &variant, const HostIsa &isa,
                         const Passes &passes) {
    Frame frame;
    Function *subGroup = &assignLanes(item, variant.lanes, variant.wholeRows);
    info.privateBytes = placePrivateVariables(*subGroup, variant.lanes, frame, info.name);
    if (variant.lanes > 1) {
        Function &scalar = *subGroup;
        passes.run(scalar, vectorizablePipeline);
        subGroup = &vectorize(scalar, *scalar.getArg(LaneParameter),
                              {variant.lanes, isa.maskedElementBytes, isa.maskRegisters});
        scalar.eraseFromParent();
        verify(*subGroup, info.name);
    }
    passes.run(*subGroup, afterVectorizing);

    const unsigned barriers = splitAtBarriers(*subGroup, frame);
    variant.frameBytes = static_cast<uint32_t>(frame.bytes());
    variant.framePerSubGroup = barriers != 0;
    Function &entry = makeWorkGroupFunction(*subGroup, info, variant, barriers);
    entry.addFnAttr("prefer-vector-width", std::to_string(8 * isa.vectorBytes));
    entry.addFnAttr("warn-stack-size", "0");
    verify(entry, info.name);
    passes.run(entry, afterLooping);
    if (variant.lanes > 1 && !isa.maskRegisters)
        widenMasks(entry);
    return entry;
}

SmallString<0> emitObject(Module &module, TargetMachine &machine) {
    SmallString<0> object;
    raw_svector_ostream stream(object);
    legacy::PassManager manager;
    machine.addPassesToEmitFile(manager, stream, nullptr, CodeGenFileType::ObjectFile);
    manager.run(module);
    return object;
}

/// Says where the image's own variables lie, and which of its relocations are for those of other programs.
void describeVariables(const Program &program, bool linking, const StringMap<PlacedSymbol> &places,
                       HostImage &image) {
    StringMap<const Variable *> elsewhere;
    for (const Variable &variable : program.variables) {
        if (linking) {
            elsewhere[variable.symbol] = &variable;
            continue;
        }
        image.variables[variable.key] = places.at(variable.symbol).offset;
        for (const size_t entry : variable.entries)
            image.program.symbols[entry].address = places.at(variable.symbol).offset;
    }
    StringSet<> imports;
    for (const backend::Import &import : image.program.imports)
        if (import.required)
            imports.insert(import.name);
    for (HostRelocation &relocation : image.relocations) {
        if (const Variable *variable = elsewhere.lookup(relocation.name))
            relocation = {relocation.offset, relocation.addend, HostRelocation::Target::Variable,
                          variable->key, variable->part};
        else if (imports.contains(relocation.name))
            relocation.target = HostRelocation::Target::Import;
    }
}

} // namespace

HostImage compileForHost(const Request &request, const HostIsa &isa, const std::string &translator,
                         bool printIr) {
    const auto machine = createMachine(isa, request.options);
    const Passes passes(*machine);
    StringMap<uint64_t> stackSizes;
    LLVMContext context;
    context.setDiagnosticHandler(std::make_unique<StackSizes>(stackSizes));
    Program program = combine(request, translator, machine->createDataLayout(), context);
    Module &module = *program.module;
    module.setTargetTriple(triple);
    lower(program, passes);

    std::vector<Item> items;
    std::vector<SourceLine> declarations;
    for (const Kernel &kernel : program.kernels) {
        declarations.push_back(declarationOf(*kernel.function));
        items.push_back(makeItem(kernel));
    }
    passes.run(module, request.options.optimize ? "default<O2>" : withoutOptimizing);

    HostImage image{.program = std::move(program.info)};
    std::vector<std::string> entryNames;
    for (const auto [position, item] : enumerate(items)) {
        removeScalarHints(*item.function);
        std::vector<HostVariant> &variants =
            image.variants.emplace_back(chooseVariants(item, isa, request.options));
        for (HostVariant &variant : variants) {
            Function &entry = compileVariant(*item.function, item.info, variant, isa, passes);
            emitSourceLines(entry, declarations[position]);
            entryNames.emplace_back(entry.getName());
        }
        item.function->eraseFromParent();
        // Narrower lanes serve only kernels that cannot tell.
        const uint32_t lanes = variants.front().lanes;
        item.info.subGroupSize =
            lanes == 1 && request.options.oneLane ? 1 : std::max(lanes, hostSubGroupSizes.front());
        image.program.kernels[position] = std::move(item.info);
    }
    passes.run(module, "globaldce");
    if (printIr)
        module.print(errs(), nullptr);

    const StringMap<PlacedSymbol> places = link(emitObject(module, *machine), image);
    auto name = entryNames.begin();
    for (const auto [kernel, variants] : zip(image.program.kernels, image.variants)) {
        for (HostVariant &variant : variants) {
            const auto spilled = static_cast<uint32_t>(divideCeil(stackSizes.lookup(*name), variant.lanes));
            kernel.spillBytes = std::max(kernel.spillBytes, spilled);
            const PlacedSymbol &code = places.at(*name++);
            variant.entry = code.offset;
            variant.codeBytes = code.bytes;
        }
    }
    describeVariables(program, request.linking, places, image);
    return image;
}

} // namespace nadir::compiler
