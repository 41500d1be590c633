#include "compiler/ocloc.h"

#include "base/error.h"
#include "base/lazy.h"
#include "compiler/igc/loop_check.h"
#include "compiler/igc/mending.h"
#include "compiler/ocloc_options.h"
#include "compiler/protocol.h"
#include "compiler/seal.h"
#include "compiler/spirv.h"
#include "os_interface/files.h"
#include "os_interface/process.h"

#include <fmt/format.h>

#include <set>
#include <sstream>

namespace nadir::compiler {
namespace {

namespace fs = std::filesystem;

constexpr auto buildFailure = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;

bool isFile(const fs::path &path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

fs::path findOcloc(const Settings &settings, const fs::path &tools) {
    constexpr const char *advice =
        "Install ocloc and Intel's graphics compiler (on Debian and Ubuntu, "
        "intel-ocloc, libigc2 and libigdfcl2), or set NADIR_OCLOC to the path of ocloc. "
        "Native binaries load without it";
    if (!settings.ocloc.empty()) {
        if (!isFile(settings.ocloc))
            fail(buildFailure, "NADIR_OCLOC is {}, which is not a file. {}", quote(settings.ocloc), advice);
        return fs::absolute(settings.ocloc);
    }
    if (fs::path own = tools / "ocloc"; isFile(own))
        return own;
    const std::string folders = os::environmentVariable("PATH");
    for (const fs::path folder : split(folders, ":"))
        if (folder.is_absolute() && isFile(folder / "ocloc"))
            return folder / "ocloc";
    fail(buildFailure, "a module cannot be compiled for an Intel GPU, as ocloc is not on the PATH. {}",
         advice);
}

/// ocloc is a stub. What compiles is in libraries, which are upgraded apart from it. The search for them is
/// most of the time of a cached build, so it is repeated only when one has gone.
class OclocLibraries {
public:
    std::vector<fs::path> of(const fs::path &program) {
        const std::lock_guard lock(mutex_);
        if (program != program_ || !std::ranges::all_of(files_, isFile)) {
            std::vector<fs::path> found;
            for (const char *folder : {"lib", "lib64", "lib/x86_64-linux-gnu"})
                for (const char *library : {"libocloc.so", "libigc.so.1", "libigc.so.2"})
                    if (fs::path path = program.parent_path() / ".." / folder / library; isFile(path))
                        found.push_back(std::move(path));
            program_ = program;
            files_ = std::move(found);
        }
        return files_;
    }

private:
    std::mutex mutex_;
    fs::path program_;
    std::vector<fs::path> files_;
};

/// ocloc says the same for every use of a bad instruction, and ends with its command line.
std::string condense(std::string_view said) {
    constexpr size_t mostLines = 100;
    std::string log;
    std::set<std::string_view> seen;
    for (const std::string_view line : split(said, "\n"))
        if (!line.starts_with("Command was:") && seen.size() < mostLines && seen.insert(line).second)
            log.append(line).append("\n");
    return printable(log);
}

/// One build's files. All their names are ours.
class OclocJob {
public:
    OclocJob(const fs::path &program, std::chrono::seconds limit, size_t inputBytes)
        : program_(program),
          limit_(limit),
          deadline_(os::Clock::now() + limit),
          memoryLimit_(compilerMemoryFor(inputBytes)) {}

    std::string compile(std::span<const NativeBinary::Module> modules, const std::string &device,
                        const OclocOptions &options) const {
        const std::vector<std::string> input = gather(modules, options);
        const os::WorkFolder dumps;
        const fs::path output = folder_.path() / "zebin";
        std::vector<std::string> arguments{"compile", "-q",       "--format",      "zebin", "-device",
                                           device,    "-options", options.spell(), "-o",    output};
        arguments.insert(arguments.end(), input.begin(), input.end());
        run(arguments, output, dumps.path());
        if (options.optimizes() && hasBrokenLoop(dumps.path())) {
            log(LogLevel::Warning, "Intel's compiler has optimized a loop wrongly, so the module is compiled "
                                   "again without optimization");
            return compile(modules, device, options.withoutOptimization());
        }
        return os::readFile(output, maxZebinBytes);
    }

    /// ocloc works in the folder of the given headers, and reaches each other folder through a link. So its
    /// options hold none of the application's text, and its output does not name this job's folder.
    CompiledSource compileSource(const Source &source, const std::string &device,
                                 const char *internalOptions) const {
        const fs::path given = folder_.path() / "given";
        os::requirePrivateDirectory(given);
        for (const auto &[name, contents] : source.headers) {
            os::requirePrivateDirectory((given / name).parent_path());
            os::replaceFile(given / name, contents);
        }
        std::string options = text("{} -I.", fmt::join(source.options, " "));
        const auto linkTo = [](size_t folder) { return text("../folder{}/", folder); };
        for (size_t i = 0; i < source.folders.size(); ++i) {
            if (std::error_code error;
                fs::create_symlink(source.folders[i], folder_.path() / text("folder{}", i), error), error)
                fail(buildFailure, "cannot link to {}: {}", quote(source.folders[i]), error.message());
            options += " -I" + linkTo(i);
        }
        os::replaceFile(folder_.path() / "source.cl", source.text);
        const os::ChildResult result = start({"compile", "-spv_only", "-device", device, "-options", options,
                                              "-internal_options", internalOptions, "-file", "../source.cl",
                                              "-out_dir", "..", "-output", "source", "-output_no_suffix"},
                                             given);

        CompiledSource compiled;
        if (const fs::path output = folder_.path() / "source.spv";
            result.end == os::ChildResult::End::Finished && isFile(output))
            compiled.code = os::readFile(output, maxSpirvBytes);
        std::istringstream said(result.diagnostics + result.output);
        for (std::string line; std::getline(said, line);) {
            if (line.starts_with("Command was:") || line.starts_with("Build succeeded") ||
                line.starts_with("Build failed"))
                continue;
            for (size_t i = 0; i < source.folders.size(); ++i)
                if (const size_t at = line.find(linkTo(i)); at != std::string::npos)
                    line.replace(at, linkTo(i).size(), fs::path(source.folders[i]) / "");
            compiled.log += line + "\n";
        }
        return compiled;
    }

private:
    /// Returns the arguments that name the result as an input.
    std::vector<std::string> gather(std::span<const NativeBinary::Module> modules,
                                    const OclocOptions &options) const {
        std::vector<std::string> link{"link"};
        for (const NativeBinary::Module &module : modules) {
            link.insert(link.end(), {"-file", folder_.path() / text("module{}.spv", link.size() / 2)});
            std::string mended = withRoundsKept(
                withInstructionsMended(withArgumentsWidened(module.spirv), options.emulatesDouble()));
            if (!options.optimizes())
                mended = withParametersCopied(mended);
            os::replaceFile(link.back(), options.isLibrary() ? withExportsWrapped(mended) : mended);
        }
        if (modules.size() == 1)
            return {"-spirv_input", "-file", link.back()};
        const fs::path linked = folder_.path() / "linked.bc";
        link.insert(link.end(), {"-out", linked});
        run(link, linked);
        return {"-llvm_input", "-file", linked};
    }

    os::ChildResult start(std::vector<std::string> arguments, const fs::path &folder = {}) const {
        constexpr size_t mostLogBytes = 16 << 20;
        arguments.insert(arguments.begin(), program_);
        os::ChildResult result = os::runChild(arguments, "", deadline_, mostLogBytes, memoryLimit_, folder);
        if (result.end == os::ChildResult::End::TimedOut)
            fail(buildFailure, "ocloc was stopped after {} s; NADIR_BUILD_TIMEOUT sets that limit",
                 limit_.count());
        return result;
    }

    void run(const std::vector<std::string> &arguments, const fs::path &output,
             const fs::path &folder = {}) const {
        // An earlier attempt may have left one.
        std::error_code absent;
        fs::remove(output, absent);
        const os::ChildResult result = start(arguments, folder);
        if (result.end == os::ChildResult::End::Finished && isFile(output))
            return;
        const std::string log = condense(result.diagnostics + "\n" + result.output);
        fail(buildFailure, "{}", log.empty() ? "ocloc ended without a result" : log);
    }

    const fs::path &program_;
    std::chrono::seconds limit_;
    os::Deadline deadline_;
    uint64_t memoryLimit_;
    os::WorkFolder folder_;
};

/// Making functions callable from outside is slow, so it is done unasked only where that is their purpose.
bool looksLikeLibrary(std::span<const NativeBinary::Module> modules) {
    if (modules.size() == 1) {
        // OpenCL C exports all that is not static, so many beside a kernel are just what its headers define.
        constexpr size_t mostBesideKernel = 16;
        const SpirvOutline outline = outlineSpirv(modules[0].spirv);
        return outline.uncalledExports > 0 &&
               (!outline.hasKernel || outline.uncalledExports <= mostBesideKernel);
    }
    return std::ranges::none_of(modules,
                                [](const auto &module) { return outlineSpirv(module.spirv).hasKernel; });
}

/// `device` is an IP version or a PCI id. Xe-HPG has no instructions for double, nor has what came before it.
bool lacksDouble(std::string_view device) {
    if (const auto id = device.starts_with("0x") ? parseHex<uint16_t>(device) : std::nullopt)
        return *id >> 8 == 0x56 || *id >> 8 == 0x4f;
    const std::vector<std::string_view> numbers = split(device, ".");
    return numbers.size() == 3 && numbers[0] == "12" && parseNumber<uint8_t>(numbers[1]) < 60;
}

std::string compileModules(const OclocJob &job, std::span<const NativeBinary::Module> modules,
                           const std::string &device, const OclocOptions &options) {
    if (!options.isLibrary() && looksLikeLibrary(modules)) {
        try {
            return job.compile(modules, device, options.asLibrary());
        } catch (const Error &error) {
            rethrowIfExhausted(error);
            // Not every function can stand alone, and nobody may need it to.
            log(LogLevel::Debug, text("the module's functions cannot be exported: {}", error.what()));
        }
    }
    return job.compile(modules, device, options);
}

/// Bad debug information must not fail a build.
std::string compileDespiteDebugInformation(const OclocJob &job, std::span<const NativeBinary::Module> modules,
                                           const std::string &device, const OclocOptions &options) {
    try {
        return compileModules(job, modules, device, options);
    } catch (const Error &error) {
        rethrowIfExhausted(error);
        std::vector<NativeBinary::Module> stripped;
        for (const NativeBinary::Module &module : modules)
            stripped.push_back({withoutDebugInformation(module.spirv).value_or(module.spirv)});
        if (std::ranges::equal(stripped, modules, {}, &NativeBinary::Module::spirv,
                               &NativeBinary::Module::spirv))
            throw;
        log(LogLevel::Debug, text("trying without debug information, after: {}", error.what()));
        return compileModules(job, stripped, device, options);
    }
}

} // namespace

Ocloc::Ocloc(const Settings &settings, const fs::path &tools)
    : settings_(settings), program_(findOcloc(settings, tools)) {}

std::string Ocloc::identify() const {
    std::string identity = identifyProgram(program_);
    for (const fs::path &library : perProcess<OclocLibraries>().of(program_))
        identity += " " + identifyProgram(library);
    return identity;
}

CompiledSource Ocloc::compileSource(const std::string &device, const Source &source) const {
    // Nadir has `double` emulated where the front end would refuse it.
    const char *internalOptions = lacksDouble(device) ? "-cl-ext=+cl_khr_fp64,+__opencl_c_fp64" : "";
    const Cache cache(settings_.cacheDirectory, settings_.cacheBytes);
    return compileThroughCache(
        cache, text("ocloc {} {} {}", identify(), device, internalOptions), source, [&] {
            log(LogLevel::Debug, text("compiling OpenCL C with {} for {}", program_.native(), device));
            try {
                return OclocJob(program_, settings_.buildTimeout, source.text.size())
                    .compileSource(source, device, internalOptions);
            } catch (const Error &error) {
                rethrowIfExhausted(error);
                throw Error(buildFailure, error.what());
            }
        });
}

Ocloc::Result Ocloc::compile(const std::string &device, std::span<const NativeBinary::Module> modules,
                             void (*check)(std::string_view zebin)) const {
    Result result;
    OclocOptions options;
    std::string contents;
    size_t inputBytes = 0;
    for (const NativeBinary::Module &module : modules) {
        result.warnings += options.read(module.flags);
        contents += asBytes(digestOf(module.spirv));
        inputBytes += module.spirv.size();
        const SpirvOutline outline = lacksDouble(device) ? outlineSpirv(module.spirv) : SpirvOutline{};
        if (outline.hasDouble)
            options.emulateDouble();
        if (outline.needsCalls)
            options.keepCalls();
    }
    result.warnings += options.read(settings_.buildFlags);

    const Cache cache(settings_.cacheDirectory, settings_.cacheBytes);
    // The greeting names the code that mends the modules.
    const Digest key =
        digestOf(text("ocloc {} {} {} {} {}", greeting(), identify(), device, options.spell(), contents));
    if (std::optional<std::string> cached = cache.find(key)) {
        result.zebin = std::move(*cached);
        return result;
    }

    log(LogLevel::Debug,
        text("compiling {} modules with {} for {}", modules.size(), program_.native(), device));
    try {
        const OclocJob job(program_, settings_.buildTimeout, inputBytes);
        result.zebin = compileDespiteDebugInformation(job, modules, device, options);
        check(result.zebin);
    } catch (const Error &error) {
        rethrowIfExhausted(error);
        throw Error(buildFailure, error.what());
    }
    cache.store(key, result.zebin);
    return result;
}

} // namespace nadir::compiler
