// nadir-compiler TARGET [--kernel] < REQUEST > SEALED-RESULT
// nadir-compiler TARGET --print-ir [GROUP-SIZE] [BUILD-FLAGS] < MODULE.spv
//
// The driver's helper process (compiler/client.h). The second form shows the final LLVM IR of one module's
// kernels, for groups such as 16x16.

#include "compiler/helper/host/compile.h"
#include "compiler/helper/ptx/compile.h"
#include "compiler/helper/reject.h"
#include "compiler/seal.h"
#include "compiler/tools.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

namespace nadir::compiler {
namespace {

/// "64x4" gives 64 x 4 x 1, and any other word zeros.
backend::Extent parseGroupSize(llvm::StringRef word) {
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

void printIr(std::string_view spirv, std::span<const std::string_view> words, const HostIsa &isa,
             const std::string &translator) {
    Request request{.parts = {{.spirv = {std::string(spirv)}}}};
    const auto size = parseGroupSize(words.empty() ? "" : words.front());
    for (const std::string_view flags : words.subspan(size[0] != 0 ? 1 : 0))
        llvm::errs() << request.options.read(flags);
    const HostModule module = compileModule(request, isa, translator);
    for (const backend::Import &import : module.program.imports)
        if (import.required)
            reject("the module imports {}, so its kernels are compiled only when it is linked",
                   quote(import.name));
    for (const auto [kernel, info] : llvm::zip(module.kernels, module.program.kernels)) {
        HostShape shape{HostShape::Kind::Exact,
                        info.requiredGroupSize[0] != 0 ? info.requiredGroupSize : size};
        if (shape.groupSize[0] == 0)
            shape.kind = HostShape::Kind::Rows;
        else if (kernel.mayMerge && HostShape::mayGainByMerging(shape.groupSize))
            shape.kind = HostShape::Kind::Merged;
        compileKernel({info, kernel, shape, request.options}, isa, true);
    }
}

void run(std::span<const std::string_view> arguments) {
    const std::string_view mode = arguments.size() > 2 ? arguments[2] : "";
    if (arguments.size() < 2 || !llvm::is_contained({"", "--kernel", "--print-ir"}, mode))
        reject("usage: {} TARGET --print-ir [GROUP-SIZE] [BUILD-FLAGS] < MODULE.spv", helperName);
    const auto *isa = std::ranges::find(hostIsas, arguments[1], &HostIsa::name);
    const bool isPtx = mode.empty() && llvm::is_contained(ptxTargets, arguments[1]);
    if (isa == hostIsas.end() && !isPtx)
        reject("there is no target named {}", quote(arguments[1]));

    const auto input = llvm::MemoryBuffer::getSTDIN();
    if (!input)
        reject("cannot read the module: {}", input.getError().message());
    const auto translator = std::filesystem::path(arguments[0]).replace_filename(translatorName);
    const std::string_view bytes = (*input)->getBuffer();
    if (isPtx)
        llvm::outs() << seal(encode(compileToPtx(decodeRequest(bytes), arguments[1], translator)));
    else if (mode == "--print-ir")
        printIr(bytes, arguments.subspan(3), *isa, translator);
    else if (mode == "--kernel")
        llvm::outs() << seal(encode(compileKernel(decodeHostKernelRequest(bytes), *isa, false)));
    else
        llvm::outs() << seal(encode(compileModule(decodeRequest(bytes), *isa, translator)));
}

} // namespace
} // namespace nadir::compiler

int main(int count, char **values) {
    // Bad input may crash the translator or LLVM. That is a failed build, and not worth a core file.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    llvm::sys::AddSignalHandler(
        [](void *) { llvm::errs() << "error: the compiler crashed; the module may be invalid\n"; }, nullptr);
    const auto runOut = [](void *, const char *, bool) {
        llvm::errs() << "error: the compiler has run out of the memory that it may use\n";
        _exit(1);
    };
    llvm::install_bad_alloc_error_handler(runOut);
    llvm::install_out_of_memory_new_handler();
    try {
        nadir::compiler::run(std::vector<std::string_view>(values, values + count));
        llvm::outs().flush();
        _exit(0); // Taking LLVM down would cost a millisecond.
    } catch (const std::exception &error) {
        llvm::errs() << "error: " << error.what() << '\n';
        return 1;
    }
}
