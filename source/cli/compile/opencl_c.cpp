#include "cli/compile/opencl_c.h"

#include "base/error.h"
#include "cli/installation.h"
#include "cli/linux/programs.h"
#include "cli/terminal.h"
#include "compiler/client.h"
#include "compiler/spirv.h"
#include "os_interface/files.h"
#include "os_interface/process.h"

#include <fstream>
#include <iostream>
#include <sstream>

namespace nadir::cli {
namespace {

void runClang(std::vector<std::string> command, const std::filesystem::path &output,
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

/// clang lists one on each line, as the inside of a string literal.
std::vector<std::filesystem::path> headersIn(const std::filesystem::path &list) {
    std::vector<std::filesystem::path> headers;
    std::ifstream lines(list);
    for (std::string line; std::getline(lines, line);)
        std::istringstream('"' + line + '"') >> headers.emplace_back();
    return headers;
}

} // namespace

CompiledSource compileOpenCl(const std::filesystem::path &source, const std::vector<std::string> &options,
                             const Settings &settings) {
    // The translator reads the bitcode of its own LLVM, and of none newer.
    const std::filesystem::path clang = findOnPath("clang-19");
    if (clang.empty())
        fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
             "OpenCL C needs clang-19 on the PATH: sudo apt install clang-19");
    const os::WorkFolder folder;
    const std::filesystem::path bitcode = folder.path() / "module.bc";
    const std::filesystem::path headers = folder.path() / "headers";

    // Nothing is optimized before it is SPIR-V, which cannot express all that LLVM's optimizer makes. The
    // level only keeps clang from forbidding the device's compiler to inline and optimize.
    std::vector<std::string> command{clang, "-x",         "cl", "-cl-std=CL2.0", "-target", "spir64",
                                     "-O2", "-emit-llvm", "-c"};
    for (const std::string option :
         {"-disable-llvm-passes", "-sys-header-deps", "-header-include-file", headers.c_str()})
        command.insert(command.end(), {"-Xclang", option});
    command.insert(command.end(), options.begin(), options.end());
    // clang would take a name that starts with - or @ for options.
    command.push_back(source.native().find_first_of("-@") == 0 ? "." / source : source);
    try {
        runClang(command, bitcode, settings.buildTimeout);
    } catch (const Error &error) {
        // clang defines cl_intel_subgroups, but only its full header declares those functions. That header is
        // slow to read, and clashes with any function of the source that has a built-in's name.
        if (std::string_view(error.what()).find("undeclared identifier 'intel_") == std::string_view::npos)
            throw;
        command.insert(command.end(), {"-cl-no-stdinc", "-Xclang", "-finclude-default-header"});
        runClang(command, bitcode, settings.buildTimeout);
    }
    return {compiler::Client(settings, privateFolder())
                .writeSpirv(os::readFile(bitcode, compiler::maxSpirvBytes)),
            headersIn(headers)};
}

} // namespace nadir::cli
