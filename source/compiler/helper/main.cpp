// nadir-compiler TARGET simd|one-lane [--print-ir] < MODULE.spv > SEALED-RESULT
//
// The driver's helper process (compiler/client.h). --print-ir writes the final LLVM IR to standard error.

#include "compiler/helper/host/compile.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/translator.h"
#include "compiler/seal.h"
#include "compiler/tools.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Signals.h>

#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

namespace nadir::compiler {
namespace {

void run(std::span<const std::string_view> arguments) {
    const bool printIr = arguments.size() == 4 && arguments[3] == "--print-ir";
    if ((arguments.size() != 3 && !printIr) || (arguments[2] != "simd" && arguments[2] != "one-lane"))
        reject("usage: {} TARGET simd|one-lane [--print-ir] < MODULE.spv", helperName);
    const auto *isa = std::ranges::find(hostIsas, arguments[1], &HostIsa::name);
    if (isa == hostIsas.end())
        reject("there is no target named {}", quote(arguments[1]));

    const auto input = llvm::MemoryBuffer::getSTDIN();
    if (!input)
        reject("cannot read the module: {}", input.getError().message());
    llvm::LLVMContext context;
    const auto translator = std::filesystem::path(arguments[0]).replace_filename(translatorName);
    const auto module = translate((*input)->getBuffer(), translator, context);
    llvm::outs() << seal(encode(compileForHost(*module, {*isa, arguments[2] == "one-lane", printIr})));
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
