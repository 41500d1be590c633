#include "base/error.h"
#include "cli/commands.h"
#include "compiler/client.h"
#include "compiler/ptx_module.h"
#include "compiler/spirv.h"
#include "os_interface/files.h"
#include "os_interface/process.h"

#include <cstring>

namespace nadir::cli {
namespace {

struct Compilation {
    std::string target;
    std::vector<std::string> inputs;
    std::string output;
    std::string flags;
};

/// "SM90" and "sm-90" are sm_90. The newest target that such a GPU runs is taken.
std::string_view findTarget(const std::string &typed) {
    std::string name = lowercase(trim(typed));
    std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == '.'; });
    const auto number = name.starts_with("sm") ? parseNumber<int>(name.substr(2)) : std::nullopt;
    if (!number || *number < 70)
        throw CLI::ValidationError(
            "--target", text("{} is not a target; they are sm_70 and later, as in sm_90", quote(typed)));
    return compiler::ptxTargetFor(*number / 10);
}

void write(const std::string &path, std::string_view contents) {
    std::ofstream file;
    if (path != "-")
        file.open(path, std::ios::binary);
    if (!((path != "-" ? file : std::cout) << contents << std::flush))
        fail(ZE_RESULT_ERROR_UNKNOWN, "cannot write {}: {}", quote(path), std::strerror(errno));
}

void compile(const Compilation &compilation) {
    const std::string_view target = findTarget(compilation.target);
    std::vector<std::string> modules;
    for (const std::string &path : compilation.inputs) {
        if (std::error_code absent; std::filesystem::equivalent(path, compilation.output, absent))
            throw CLI::ValidationError("--output", text("{} is also an input", quote(path)));
        modules.push_back(os::readFile(path, compiler::maxSpirvBytes));
    }
    std::vector<backend::ProgramInput> inputs;
    inputs.reserve(modules.size());
    for (const std::string &module : modules)
        inputs.push_back({module, inputs.empty() ? compilation.flags : std::string_view()});

    const Settings settings = Settings::read(os::environmentVariable);
    const compiler::Client client(settings, os::ownDirectory().parent_path() / "lib" / "nadir");
    const compiler::Build build = client.build(target, {ZE_MODULE_FORMAT_IL_SPIRV, inputs});
    std::cerr << build.log;
    const compiler::PtxModule ptx = compiler::decodePtxModule(build.binary.code);
    for (const backend::Import &import : ptx.program.imports)
        if (import.required)
            fail(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, "no input exports {}; name the module that does too",
                 quote(import.name));
    write(compilation.output, ptx.text);
}

} // namespace

void addCompile(CLI::App &parser) {
    const auto compilation = std::make_shared<Compilation>();
    CLI::App &command =
        *parser.add_subcommand("compile", "Compile SPIR-V to PTX, as the driver would. It needs no GPU.");
    command.add_option("-t,--target", compilation->target, "The GPU's compute capability: sm_70 or later")
        ->required();
    command.add_option("-o,--output", compilation->output, "The file to write, or - for the standard output")
        ->required();
    command.add_option("--flags", compilation->flags, "Build flags, as for zeModuleCreate");
    command.add_option("inputs", compilation->inputs, "SPIR-V modules; several are linked")->required();
    command.footer("Example: nadir compile --target sm_90 kernels.spv -o kernels.ptx");
    command.callback([compilation] { compile(*compilation); });
}

} // namespace nadir::cli
