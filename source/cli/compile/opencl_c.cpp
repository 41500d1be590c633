#include "cli/compile/opencl_c.h"

#include "base/error.h"
#include "cli/installation.h"
#include "cli/linux/programs.h"
#include "cli/terminal.h"
#include "compiler/client.h"
#include "compiler/spirv.h"
#include "compiler/tools.h"
#include "os_interface/files.h"
#include "os_interface/process.h"

#include <iostream>

namespace nadir::cli {
namespace {

void runTool(std::vector<std::string> command, const std::filesystem::path &output,
             std::chrono::seconds limit) {
    command.insert(command.end(), {"-o", output});
    const os::ChildResult result =
        os::runChild(command, "", os::Clock::now() + limit, 1 << 20, compiler::compilerMemoryFor(1 << 20));
    if (result.end != os::ChildResult::End::Finished)
        fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
             "{} was stopped after {} s; NADIR_BUILD_TIMEOUT sets that limit", command[0], limit.count());
    if (std::error_code absent; !exists(output, absent) || is_empty(output, absent))
        fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "{}", trim(result.diagnostics));
    std::cerr << plainLines(result.diagnostics);
}

} // namespace

std::string spirvFromOpenCl(const std::filesystem::path &source, const std::vector<std::string> &options,
                            std::chrono::seconds limit) {
    // The translator reads the bitcode of its own LLVM, and of none newer.
    const std::filesystem::path clang = findOnPath("clang-19");
    if (clang.empty())
        fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
             "OpenCL C needs clang-19 on the PATH: sudo apt install clang-19");
    const os::WorkFolder folder;
    const std::filesystem::path bitcode = folder.path() / "module.bc";
    const std::filesystem::path spirv = folder.path() / "module.spv";

    std::vector<std::string> command{clang, "-x",         "cl", "-cl-std=CL2.0", "-target", "spir64",
                                     "-O2", "-emit-llvm", "-c"};
    command.insert(command.end(), options.begin(), options.end());
    // clang would take a name that starts with - or @ for options.
    command.push_back(source.native().find_first_of("-@") == 0 ? "." / source : source);
    runTool(command, bitcode, limit);
    runTool({privateFolder() / compiler::translatorName, "--spirv-ext=" NADIR_SPIRV_EXTENSIONS, bitcode},
            spirv, limit);
    return os::readFile(spirv, compiler::maxSpirvBytes);
}

} // namespace nadir::cli
