#include "base/error.h"
#include "cli/commands.h"
#include "cli/compile/opencl_c.h"
#include "cli/compile/target.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "compiler/client.h"
#include "compiler/ocloc.h"
#include "compiler/ocloc_options.h"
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

/// Spaces and commas separate flags. The value of a macro or a folder may have commas of its own, so there
/// only one at the end, or before another flag, counts.
std::vector<std::string> splitFlags(std::string_view flags) {
    std::vector<std::string> words;
    for (std::string_view word : split(flags, whitespace)) {
        while (!word.empty()) {
            const bool isValue = !words.empty() && (words.back() == "-D" || words.back() == "-I");
            const bool hasValue = isValue || word.starts_with("-D") || word.starts_with("-I");
            size_t end = 0;
            for (int depth = 0; end < word.size(); ++end) {
                depth += word[end] == '(' || word[end] == '{'   ? 1
                         : word[end] == ')' || word[end] == '}' ? -1
                                                                : 0;
                const std::string_view rest = word.substr(end + 1);
                const bool flagFollows = rest.size() > 1 && rest[0] == '-' &&
                                         std::isalpha(static_cast<unsigned char>(rest[1])) != 0;
                if (word[end] == ',' && (!hasValue || (depth <= 0 && (rest.empty() || flagFollows))))
                    break;
            }
            if (isValue)
                words.back() += word.substr(0, end);
            else if (end != 0)
                words.emplace_back(word.substr(0, end));
            word.remove_prefix(std::min(end + 1, word.size()));
        }
    }
    return words;
}

/// Takes clang's own out of the build flags.
std::vector<std::string> takeClangOptions(Compilation &compilation) {
    std::vector<std::string> options;
    std::string others;
    for (const std::string &flag : splitFlags(compilation.flags)) {
        if (flag == "-D" || flag == "-I")
            throw CLI::ValidationError("--flags", text("{} needs a value", flag));
        if (flag.starts_with("-D") || flag.starts_with("-I"))
            options.push_back(flag);
        else if (lowercase(flag).starts_with("-cl-std="))
            options.push_back(lowercase(flag));
        else if (flag == "-g")
            compilation.lines = true;
        else
            others.append(flag).append(" ");
    }
    compilation.flags = others + (compilation.lines ? "-g" : "");
    for (const std::string &macro : compilation.macros)
        options.insert(options.end(), {"-D", macro});
    for (const std::string &folder : compilation.includeFolders)
        options.insert(options.end(), {"-I", folder});
    if (compilation.lines)
        options.emplace_back("-gline-tables-only");
    return options;
}

/// No compiler follows that would warn of a mistyped flag. Returns a warning for the others.
std::string checkFlagsForSpirv(std::string_view flags) {
    if (const std::string warnings = compiler::OclocOptions().read(flags); !warnings.empty())
        throw CLI::ValidationError("--flags", text("no device knows every flag in {}", quote(trim(flags))));
    return trim(flags).empty() || trim(flags) == "-g"
               ? ""
               : text("warning: SPIR-V keeps no build flags; give {} to zeModuleCreate\n",
                      quote(trim(flags)));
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
            if (!output.starts_with("\177ELF") && !output.starts_with("!<arch>"))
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

Built build(Compilation &compilation, const Target &target) {
    const Settings settings = Settings::read(os::environmentVariable);
    const std::vector<std::string> clangOptions = takeClangOptions(compilation);
    const std::string warning =
        target.kind == Target::Kind::Spirv ? checkFlagsForSpirv(compilation.flags) : "";
    std::vector<std::string> modules;
    for (const std::string &path : compilation.inputs) {
        modules.push_back(os::readFile(path, compiler::maxSpirvBytes));
        if (extensionOf(path) != ".cl")
            continue;
        CompiledSource compiled = compileOpenCl(path, clangOptions, settings);
        for (const std::filesystem::path &header : compiled.headers)
            refuseToOverwrite(header, compilation.output);
        modules.back() = std::move(compiled.spirv);
    }
    if (target.kind == Target::Kind::Spirv)
        return {compiler::prepareSpirv(modules[0], {}), warning};

    std::vector<backend::ProgramInput> inputs;
    inputs.reserve(modules.size());
    for (const std::string &module : modules)
        inputs.push_back({module, inputs.empty() ? compilation.flags : std::string_view()});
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
