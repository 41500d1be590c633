#include "compiler/helper/inspect.h"

#include "compiler/helper/host/compile.h"
#include "compiler/helper/ptx/compile.h"
#include "compiler/helper/reject.h"
#include "compiler/tools.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// "64x4" gives 64 x 4 x 1, and any other word zeros.
backend::Extent parseExtent(StringRef word) {
    backend::Extent size{1, 1, 1};
    for (uint32_t &extent : size) {
        if (word.consumeInteger(10, extent) || extent == 0 || extent > hostMaxGroupSize)
            break;
        if (word.empty())
            return size;
        word.consume_front("x");
    }
    return {};
}

/// "16:100" says that the word at offset 16 of the arguments is 100.
HostInteger parseInteger(StringRef word) {
    HostInteger integer{.bytes = sizeof(uint32_t)};
    const auto [offset, value] = word.split(':');
    if (offset.getAsInteger(10, integer.offset) || value.getAsInteger(10, integer.value))
        reject("usage: {}", inspectionUsage);
    return integer;
}

struct Inspection {
    explicit Inspection(std::span<const std::string_view> words) {
        if (words[0] == "--passes") {
            if (words.size() < 2)
                reject("usage: {}", inspectionUsage);
            passes = words[1];
        }
        for (StringRef word : words.subspan(passes ? 2 : 1)) {
            if (word.consume_front("--before="))
                before = word;
            else if (word.consume_front("--after="))
                after = word;
            else if (word == "--times")
                times = true;
            else if (word.consume_front("--counts="))
                tuned().facts.groupCount = parseExtent(word);
            else if (word.consume_front("--integer="))
                tuned().facts.integers.push_back(parseInteger(word));
            else if (word == "--interior")
                tuned().variant.isInterior = true;
            else if (word == "--no-gathers")
                tuned().variant.avoidsGathers = true;
            else if (parseExtent(word)[0] != 0)
                groupSize = parseExtent(word);
            else
                errs() << options.read(word);
        }
    }

    void watch(Pipeline &pipeline, StringRef lastPass) const {
        if (!before.empty())
            pipeline.printBefore(before);
        if (times)
            pipeline.printTimes();
        if (!after.empty() || (before.empty() && !times))
            pipeline.printAfter(after.empty() ? lastPass : after);
    }

    HostTuning &tuned() { return tuning ? *tuning : tuning.emplace(); }

    std::optional<HostTuning> tuning;
    std::optional<StringRef> passes;
    StringRef before, after;
    bool times = false;
    backend::Extent groupSize{};
    Options options;
};

void runPassesAlone(const Target &target, StringRef passes, const MemoryBuffer &input) {
    LLVMContext context;
    SMDiagnostic error;
    Pipeline::Unit module = parseAssembly(input.getMemBufferRef(), error, context);
    if (!module)
        reject("line {} of the IR: {}", error.getLineNo(), error.getMessage().str());
    module->setDataLayout(target.machine().createDataLayout());
    module->setTargetTriple(target.machine().getTargetTriple().str());
    target.pipeline().run(module, passes);
    if (verifyModule(*module, &errs()))
        reject("the passes have made invalid IR");
    outs() << *module;
}

void compileEachKernel(const Request &request, const HostTarget &target, const Inspection &asked,
                       const std::string &translator) {
    const HostModule module = compileModule(request, target, translator);
    for (const backend::Import &import : module.program.imports)
        if (import.required)
            reject("the module imports {}, so its kernels are compiled only when it is linked",
                   quote(import.name));
    for (const auto [kernel, info] : zip(module.kernels, module.program.kernels)) {
        HostShape shape{HostShape::Kind::Exact,
                        info.requiredGroupSize[0] != 0 ? info.requiredGroupSize : asked.groupSize};
        if (shape.groupSize[0] == 0)
            shape.kind = HostShape::Kind::Rows;
        else if (kernel.mergesAnySize)
            shape = {HostShape::Kind::Merged};
        else if (kernel.mayMerge && HostShape::mayGainByMerging(shape.groupSize))
            shape.kind = HostShape::Kind::Merged;
        errs() << "; kernel " << quote(info.name) << '\n';
        if (shape.groupSize[0] != 0)
            shape.tuning = asked.tuning;
        const HostCode code = compileKernel({info, kernel, shape, request.options}, target);
        errs() << (code.suitsAnyThread ? "; suits any thread\n" : "");
        for (const HostVariant &change : code.suggestions)
            errs() << "; suggests " << describe(change) << '\n';
    }
}

} // namespace

void inspect(std::string_view target, const std::filesystem::path &tools,
             std::span<const std::string_view> words, const MemoryBuffer &input) {
    const Inspection asked(words);
    const Request request{.parts = {{.spirv = {input.getBuffer().str()}}}, .options = asked.options};
    if (const auto *isa = std::ranges::find(hostIsas, target, &HostIsa::name); isa != hostIsas.end()) {
        HostTarget host(*isa, asked.options);
        if (asked.passes)
            return runPassesAlone(host, *asked.passes, input);
        asked.watch(host.pipeline(), "widen-masks");
        compileEachKernel(request, host, asked, tools / translatorName);
    } else {
        PtxTarget ptx(target, asked.options, tools / libdeviceName);
        if (asked.passes)
            return runPassesAlone(ptx, *asked.passes, input);
        asked.watch(ptx.pipeline(), "adapt-memory");
        compileToPtx(request, ptx, tools / translatorName);
    }
}

} // namespace nadir::compiler
