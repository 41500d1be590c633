#include "compiler/helper/host/compile.h"

#include "compiler/helper/host/frame.h"
#include "compiler/helper/host/link.h"
#include "compiler/helper/host/work_group.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *triple = "x86_64-unknown-linux-gnu";

/// Turns the vectorizer's flags back into jumps, and drops the forms of values that nothing uses.
constexpr const char *afterVectorizing = "early-cse,adce,instcombine<no-verify-fixpoint>,simplifycfg,jump-"
                                         "threading,early-cse,instcombine<no-verify-fixpoint>,"
                                         "simplifycfg,adce,loop-simplify,lcssa";

/// Lifts what sub-groups share out of their loops, and sinks what only slow paths need into them.
constexpr const char *afterLooping =
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),loop-unroll<O2;no-"
    "partial;no-runtime;no-peeling>,"
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg,sink";

std::unique_ptr<TargetMachine> createMachine(const HostIsa &isa) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    std::string error;
    // Without fast-gather LLVM expands a masked gather into a branch for each lane.
    return std::unique_ptr<TargetMachine>(
        TargetRegistry::lookupTarget(triple, error)
            ->createTargetMachine(triple, isa.cpu, isa.maskedElementBytes != 0 ? "+fast-gather" : "", {},
                                  Reloc::PIC_, CodeModel::Small));
}

std::vector<HostVariant> chooseVariants(const backend::KernelInfo &info, bool seesSubGroups,
                                        const HostOptions &options) {
    const uint32_t required = info.requiredSubGroupSize;
    if (required != 0 && required != options.isa.wideLanes && required != options.isa.narrowLanes)
        reject("kernel {} requires sub-groups of {}; the device has {} and {}", quote(info.name), required,
               options.isa.narrowLanes, options.isa.wideLanes);
    if (options.oneLane && required == 0)
        return {{.lanes = 1}};
    const uint32_t wide = required != 0 ? required : options.isa.wideLanes;
    const uint32_t narrow = required != 0 || seesSubGroups ? wide : options.isa.narrowLanes;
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

} // namespace

HostImage compileForHost(Module &module, const HostOptions &options) {
    const auto machine = createMachine(options.isa);
    module.setTargetTriple(triple);
    module.setDataLayout(machine->createDataLayout());
    module.setModuleInlineAsm("");
    const Passes passes(*machine);

    std::vector<Item> items;
    for (const Kernel &kernel : lower(module, passes))
        items.push_back(makeItem(kernel));
    passes.run(module, "default<O2>");

    HostImage image;
    std::vector<std::string> entryNames;
    for (Item &item : items) {
        removeScalarHints(*item.function);
        const bool seesSubGroups = !parameterFor(*item.function, Primitive::SubGroupSize)->use_empty();
        std::vector<HostVariant> variants = chooseVariants(item.info, seesSubGroups, options);
        for (HostVariant &variant : variants)
            entryNames.emplace_back(
                compileVariant(*item.function, item.info, variant, options.isa, passes).getName());
        item.function->eraseFromParent();
        item.info.subGroupSize = variants.front().lanes;
        image.kernels.push_back({std::move(item.info), std::move(variants)});
    }
    passes.run(module, "globaldce");
    if (options.printIr)
        module.print(errs(), nullptr);

    const StringMap<uint64_t> offsets = link(emitObject(module, *machine), image);
    auto name = entryNames.begin();
    for (HostKernel &kernel : image.kernels)
        for (HostVariant &variant : kernel.variants)
            variant.entry = offsets.at(*name++);
    return image;
}

} // namespace nadir::compiler
