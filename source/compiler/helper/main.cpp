// nadir-compiler TARGET < REQUEST > SEALED-RESULT
// nadir-compiler TARGET --print-ir [BUILD-FLAGS] < MODULE.spv
//
// The driver's helper process (compiler/client.h). The second form shows the final LLVM IR of one module.

#include "compiler/helper/host/compile.h"
#include "compiler/helper/reject.h"
#include "compiler/seal.h"
#include "compiler/tools.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

namespace nadir::compiler {
namespace {

void run(std::span<const std::string_view> arguments) {
    const bool printIr = arguments.size() > 2 && arguments[2] == "--print-ir";
    if (arguments.size() != 2 && !printIr)
        reject("usage: {} TARGET --print-ir [BUILD-FLAGS] < MODULE.spv", helperName);
    const auto *isa = std::ranges::find(hostIsas, arguments[1], &HostIsa::name);
    if (isa == hostIsas.end())
        reject("there is no target named {}", quote(arguments[1]));

    const auto input = llvm::MemoryBuffer::getSTDIN();
    if (!input)
        reject("cannot read the module: {}", input.getError().message());
    const auto translator = std::filesystem::path(arguments[0]).replace_filename(translatorName);
    const std::string_view bytes = (*input)->getBuffer();
    if (!printIr) {
        llvm::outs() << seal(encode(compileForHost(decodeRequest(bytes), *isa, translator, false)));
        return;
    }
    Request request{.parts = {{.spirv = {std::string(bytes)}}}};
    for (const std::string_view flags : arguments.subspan(3))
        llvm::errs() << request.options.read(flags);
    const HostImage image = compileForHost(request, *isa, translator, true);
    for (const backend::Import &import : image.program.imports)
        if (import.required)
            reject("the module imports {}, so its kernels are compiled only when it is linked",
                   quote(import.name));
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
    try {
        nadir::compiler::run(std::vector<std::string_view>(values, values + count));
        return 0;
    } catch (const std::exception &error) {
        llvm::errs() << "error: " << error.what() << '\n';
        return 1;
    }
}
