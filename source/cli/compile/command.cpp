#include "base/error.h"
#include "cli/commands.h"
#include "cli/compile/target.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "compiler/client.h"
#include "compiler/ocloc.h"
#include "compiler/ptx_module.h"
#include "compiler/spirv.h"
#include "os_interface/files.h"
#include "os_interface/process.h"

#include <unistd.h>

namespace nadir::cli {
namespace {

struct Compilation {
    std::string target;
    std::vector<std::string> inputs;
    std::string output;
    std::string flags;
    std::vector<std::string> macros;
    std::vector<std::string> includeFolders;
    bool lines = false;
};

std::string extensionOf(const std::filesystem::path &path) {
    return lowercase(path.extension().native());
}

/// With the command's own options for OpenCL C.
compiler::BuildFlags readFlags(const Compilation &compilation) {
    try {
        compiler::BuildFlags flags(
            text("-cl-std=CL2.0 {} {}", compilation.lines ? "-g" : "", compilation.flags),
            compiler::Commas::MayEndValues);
        for (const std::string &macro : compilation.macros)
            flags.macros.push_back({macro});
        std::ranges::copy(compilation.includeFolders, std::back_inserter(flags.includeFolders));
        return flags;
    } catch (const Error &error) {
        throw CLI::ValidationError("--flags", error.what());
    }
}

/// No compiler follows that would use the flags. Returns a warning for those that one would have.
std::string checkFlagsForSpirv(const compiler::BuildFlags &flags, std::string_view typed) {
    if (!flags.warnings.empty())
        throw CLI::ValidationError("--flags", text("no device knows every flag in {}", quote(trim(typed))));
    const bool isKept = std::ranges::all_of(flags.known, [](const compiler::KnownFlag *flag) {
        return flag->spelling == "-g" || (flag->takers == compiler::KnownFlag::FrontEnd &&
                                          flag->effect == compiler::KnownFlag::Effect::None);
    });
    return isKept ? ""
                  : text("warning: SPIR-V keeps no build flags; give {} to zeModuleCreate\n",
                         quote(flags.forDevice));
}

void refuseToOverwrite(const std::filesystem::path &input, const std::string &output) {
    if (std::error_code absent; output != "-" && std::filesystem::equivalent(input, output, absent))
        throw CLI::ValidationError("--output", text("{} is also an input", quote(input.native())));
}

struct Built {
    std::string bytes;
    std::string log;
};

Built buildForIntel(const Target &target, std::span<const backend::ProgramInput> inputs,
                    const Settings &settings) {
    std::vector<compiler::NativeBinary::Module> modules;
    for (const backend::ProgramInput &input : inputs)
        modules.push_back({compiler::prepareSpirv(input.bytes, {}), std::string(input.flags)});
    auto [zebin, warnings] =
        compiler::Ocloc(settings, privateFolder()).compile(target.name, modules, [](std::string_view output) {
            if (!compiler::isForIntelGpus(output))
                fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "ocloc has written something that is no binary");
        });
    return {std::move(zebin), std::move(warnings)};
}

std::string ptxOf(const compiler::Build &build) {
    compiler::PtxModule ptx = compiler::decodePtxModule(build.binary.code);
    for (const backend::Import &import : ptx.program.imports)
        if (import.required)
            fail(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, "no input exports {}; name the module that does too",
                 quote(import.name));
    return std::move(ptx.text);
}

/// The file's SPIR-V. The warnings about OpenCL C are printed.
std::string readModule(const std::string &path, const Compilation &compilation,
                       const compiler::BuildFlags &flags, const Target &target, const Settings &settings) {
    std::string contents = os::readFile(path, compiler::maxSpirvBytes);
    if (extensionOf(path) != ".cl")
        return contents;
    const compiler::Source source = compiler::Source::make(contents, flags, {}, path, /*hasImages=*/true);
    const compiler::Client client(settings, privateFolder());
    if (std::error_code absent;
        std::filesystem::is_regular_file(compilation.output, absent) && source.mayChange())
        for (const std::string &header : client.filesOf(source))
            refuseToOverwrite(header, compilation.output);
    compiler::CompiledSource compiled =
        target.kind == Target::Kind::Intel
            ? compiler::Ocloc(settings, privateFolder()).compileSource(target.name, source)
            : client.compileSource(source);
    std::cerr << plainLines(compiled.log);
    return std::move(compiled.code);
}

Built build(const Compilation &compilation, const Target &target) {
    const Settings settings = Settings::read(os::environmentVariable);
    const compiler::BuildFlags flags = readFlags(compilation);
    std::cerr << (target.kind == Target::Kind::Spirv ? checkFlagsForSpirv(flags, compilation.flags)
                                                     : flags.warnings);
    std::vector<std::string> modules;
    modules.reserve(compilation.inputs.size());
    for (const std::string &path : compilation.inputs)
        modules.push_back(readModule(path, compilation, flags, target, settings));
    if (target.kind == Target::Kind::Spirv)
        return {compiler::prepareSpirv(modules[0], {})};

    std::vector<backend::ProgramInput> inputs;
    inputs.reserve(modules.size());
    for (const std::string &module : modules)
        inputs.push_back({module, inputs.empty() ? flags.forDevice : std::string_view()});
    const Progress progress("Compiling for " + target.name);
    if (target.kind == Target::Kind::Intel)
        return buildForIntel(target, inputs, settings);
    const compiler::Build built =
        compiler::Client(settings, privateFolder()).build(target.name, {ZE_MODULE_FORMAT_IL_SPIRV, inputs});
    const bool asText = compilation.output == "-" || extensionOf(compilation.output) == ".ptx";
    return {target.kind == Target::Kind::Nvidia && asText ? ptxOf(built) : compiler::encode(built.binary),
            built.log};
}

void compile(Compilation compilation, const Trailing &trailing) {
    const Target target = findTarget(compilation.target);
    if (trailing)
        compilation.inputs.insert(compilation.inputs.end(), trailing->begin(), trailing->end());
    if (compilation.inputs.empty())
        throw CLI::ValidationError("name a SPIR-V module or a .cl file to compile");
    if (target.kind == Target::Kind::Spirv && compilation.inputs.size() > 1)
        throw CLI::ValidationError("--target", "spirv takes one input");
    if (compilation.output == "-" && target.kind != Target::Kind::Nvidia && isatty(STDOUT_FILENO) != 0)
        throw CLI::ValidationError("--output", "a binary is not for a terminal; name a file");
    for (const std::string &path : compilation.inputs)
        refuseToOverwrite(path, compilation.output);

    const Built built = build(compilation, target);
    std::cerr << plainLines(built.log);
    Output output(compilation.output);
    output.stream() << built.bytes;
    output.finish();
}

} // namespace

void addCompile(CLI::App &parser, const Trailing &trailing) {
    const auto compilation = std::make_shared<Compilation>();
    CLI::App &command =
        *parser.add_subcommand("compile", "Compile SPIR-V or OpenCL C to a native binary, with no GPU");
    command.add_option("-t,--target", compilation->target, "What to compile for")->required()->type_name("T");
    command.add_option("-o,--output", compilation->output, "The file to write, or - for the standard output")
        ->required()
        ->type_name("FILE");
    command.add_option("--flags", compilation->flags, "Build flags, as for zeModuleCreate");
    command.add_option("-D,--define", compilation->macros, "A macro for OpenCL C")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command.add_option("-I,--include", compilation->includeFolders, "A folder of headers for OpenCL C")
        ->type_name("DIR")
        ->allow_extra_args(false);
    command.add_flag("-g,--lines", compilation->lines, "Keep source lines, for nadir profile");
    command.add_option("inputs", compilation->inputs, "SPIR-V modules or .cl files; several are linked")
        ->type_name("FILE");
    command.footer(
        text("Targets: {}.\nFor an NVIDIA GPU, an output that is - or ends in .ptx gets PTX text.\n\n"
             "Examples:\n"
             "  nadir compile --target b580 kernels.cl -o kernels.bin\n"
             "  nadir compile --target sm_90 kernels.spv -o kernels.ptx\n"
             "  nadir compile --target spirv -g -D SIZE=16 kernels.cl -o kernels.spv",
             targetsInWords));
    command.callback([compilation, &trailing] { compile(*compilation, trailing); });
}

} // namespace nadir::cli
