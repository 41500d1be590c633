// nadir-compiler TARGET [--kernel] < REQUEST > SEALED-RESULT
//
// The driver's helper process (compiler/client.h). inspect.h has the forms for those who work on the
// compiler.

#include "compiler/helper/host/compile.h"
#include "compiler/helper/inspect.h"
#include "compiler/helper/ptx/compile.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/serve.h"
#include "compiler/helper/translator.h"
#include "compiler/protocol.h"
#include "compiler/seal.h"
#include "compiler/tools.h"

#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>

namespace nadir::compiler {
namespace {

void run(std::span<const std::string_view> arguments) {
    const std::string_view mode = arguments.size() > 2 ? arguments[2] : "";
    if (arguments.size() < 2 || !llvm::is_contained({"", "--kernel", "--print-ir", "--passes"}, mode))
        reject("usage: {}", inspectionUsage);
    const std::string_view name = arguments[1];
    const auto *isa = std::ranges::find(hostIsas, name, &HostIsa::name);
    const bool isPtx = mode != "--kernel" && llvm::is_contained(ptxTargets, name);
    if (isa == hostIsas.end() && !isPtx && (name != spirvTarget || !mode.empty()))
        reject("there is no target named {}", quote(name));

    const auto input = llvm::MemoryBuffer::getSTDIN();
    if (!input)
        reject("cannot read the module: {}", input.getError().message());
    const std::filesystem::path tools = std::filesystem::path(arguments[0]).parent_path();
    if (mode == "--print-ir" || mode == "--passes") {
        inspect(name, tools, arguments.subspan(2), **input);
        return;
    }
    (llvm::outs() << greeting()).flush();
    const std::string_view bytes = afterGreeting((*input)->getBuffer());
    if (name == spirvTarget) {
        llvm::outs() << seal(encode(compileToSpirv(decodeSource(bytes), tools / translatorName)));
    } else if (mode == "--kernel") {
        const HostKernelRequest request = decodeHostKernelRequest(bytes);
        llvm::outs() << seal(encode(compileKernel(request, HostTarget(*isa, request.options))));
    } else if (const Request request = decodeRequest(bytes); isPtx) {
        const PtxTarget target(name, request.options, tools / libdeviceName);
        llvm::outs() << seal(encode(compileToPtx(request, target, tools / translatorName)));
    } else {
        llvm::outs() << seal(
            encode(compileModule(request, HostTarget(*isa, request.options), tools / translatorName)));
    }
}

} // namespace
} // namespace nadir::compiler

int main(int count, char **values) {
    return nadir::compiler::serve(nadir::compiler::run, count, values);
}
