// The first stage: all that can refuse a module, and nothing that depends on a launch.

#include "compiler/helper/host/compile.h"

#include "compiler/helper/convergence/convergence.h"
#include "compiler/helper/functions.h"
#include "compiler/helper/host/arguments.h"
#include "compiler/helper/host/extract.h"
#include "compiler/helper/host/images.h"
#include "compiler/helper/host/link.h"
#include "compiler/helper/host/rounding.h"
#include "compiler/helper/host/sanitizer.h"
#include "compiler/helper/host/services.h"
#include "compiler/helper/host/specialize.h"
#include "compiler/helper/host/variants.h"
#include "compiler/helper/host/width.h"
#include "compiler/helper/lowering/layout.h"
#include "compiler/helper/lowering/lowering.h"

#include <llvm/ADT/StringSet.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// What the application is told, and 0 for a kernel that cannot tell how many lanes it has.
uint32_t visibleLanes(const Item &item, const HostIsa &isa, const Options &options) {
    if (item.info.requiredSubGroupSize != 0 || options.oneLane)
        return std::max(item.info.requiredSubGroupSize, 1U);
    // It compiles much faster so, and its first report is that of its first bad work-item.
    if (!item.namesSubGroups && isSanitized(*item.function))
        return 1;
    if (!seesSubGroups(*item.function))
        return 0;
    // Programs that come from CUDA take the device's largest size for granted.
    if (item.namesSubGroups)
        return hostSubGroupSizes.back();
    const bool locks = any_of(reachableFrom(*item.function), [](Function *each) { return takesLock(*each); });
    return locks ? 1 : isa.wideLanes;
}

/// Whether the functions that it calls take longer to compile than a form for each size of group could repay.
bool isMostlyCalls(Function &item) {
    constexpr uint64_t manyInstructions = 1000;
    uint64_t inCallees = 0;
    for (const Function *callee : reachableFrom(item))
        inCallees += callee != &item ? callee->getInstructionCount() : 0;
    return inCallees > std::max<uint64_t>(manyInstructions, item.getInstructionCount());
}

/// Says where the image's own variables lie, and which of its relocations are for those of other programs.
void describeVariables(const Program &program, bool linking, const StringMap<PlacedSymbol> &places,
                       HostModule &result) {
    StringMap<const Variable *> elsewhere;
    for (const Variable &variable : program.variables) {
        if (linking) {
            elsewhere[variable.symbol] = &variable;
            continue;
        }
        result.variables[variable.key] = places.at(variable.symbol).offset;
        for (const size_t entry : variable.entries)
            result.program.symbols[entry].address = places.at(variable.symbol).offset;
    }
    StringSet<> imports;
    for (const backend::Import &import : result.program.imports)
        if (import.required)
            imports.insert(import.name);
    for (HostRelocation &relocation : result.image.relocations) {
        if (const Variable *variable = elsewhere.lookup(relocation.name))
            relocation = {relocation.offset, relocation.addend, HostRelocation::Target::Variable,
                          variable->key, variable->part};
        else if (imports.contains(relocation.name))
            relocation.target = HostRelocation::Target::Import;
    }
}

} // namespace

void addModulePasses(HostTarget &target) {
    Pipeline &pipeline = target.pipeline();
    pipeline.add("adapt-sanitizer", adaptSanitizer);
    pipeline.add("return-exits", returnExits);
    pipeline.add("provide-primitives", [&](Module &module) {
        for (Function *function : definedFunctions(module)) {
            target.providePrimitives(*function);
            widenFences(*function);
        }
    });
    pipeline.add("tidy", [&](Module &module) { tidyKeepingMeetings(module, target.passes()); });
    pipeline.add("settle-rounding", [&](Module &module) {
        for (Function *function : definedFunctions(module))
            settleRounding(*function, target.isa());
    });
}

HostModule compileModule(const Request &request, const HostTarget &target, const std::string &translator) {
    const HostIsa &isa = target.isa();
    LLVMContext context;
    Program program = combine(request, translator, target.machine(), context);
    Module &module = *program.module;
    target.pipeline().run(program.module, "adapt-sanitizer");
    target.pipeline().run(program.module, loweringPipeline);
    target.pipeline().run(program.module, "return-exits");
    std::vector<Item> items;
    items.reserve(program.kernels.size());
    for (const Kernel &kernel : program.kernels)
        items.push_back(makeItem(kernel, target));
    target.pipeline().run(program.module, "provide-primitives,settle-convergence,tidy,settle-rounding");

    HostModule result{.program = std::move(program.info)};
    Extractor extractor(module);
    for (const auto [position, item] : enumerate(items)) {
        const uint32_t lanes = visibleLanes(item, isa, request.options);
        measurePrivateVariables(*item.function, item.info, target.limits().privateBytes);
        item.info.subGroupSize = lanes != 0 ? lanes : isa.wideLanes;
        HostKernel &kernel = result.kernels.emplace_back(
            HostKernel{.fixedLanes = lanes, .mayMerge = lanes == 0 && mayMerge(*item.function, item.info)});
        kernel.mergesAnySize =
            kernel.mayMerge && item.info.requiredGroupSize[0] == 0 && isMostlyCalls(*item.function);
        kernel.isSanitized = isSanitized(*item.function);
        kernel.imageOffsets = findImageOffsets(*item.function);
        kernel.mayBeTuned = request.options.optimize && !request.options.oneLane && !kernel.isSanitized &&
                            mayBeTuned(*item.function);
        kernel.integers = findIntegers(*item.function);
        kernel.bitcode = extractor.extract(*item.function);
        result.program.kernels[position] = std::move(item.info);
    }
    const std::string table = extractor.defineTable();
    target.passes().run(module, "globaldce");
    const StringMap<PlacedSymbol> places = link(target.emit(module), result.image);
    result.table = places.at(table).offset;
    describeVariables(program, request.linking, places, result);
    return result;
}

} // namespace nadir::compiler
