#include "compiler/client.h"

#include "base/error.h"
#include "base/lazy.h"
#include "compiler/protocol.h"
#include "compiler/seal.h"
#include "compiler/spirv.h"
#include "compiler/stored_modules.h"
#include "compiler/tools.h"
#include "os_interface/process.h"

#include <fmt/format.h>

namespace nadir::compiler {
namespace {

std::vector<NativeBinary::Module> modulesInIntelBinary(std::string_view binary) {
    constexpr auto unsuitable = ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
    try {
        std::vector<NativeBinary::Module> modules = modulesIn(binary);
        for (const NativeBinary::Module &module : modules)
            if (outlineSpirv(module.spirv).isExplicitSimd)
                fail(unsuitable, "{}", explicitSimdAdvice);
        return modules;
    } catch (const Error &error) {
        if (error.code() != unsuitable && error.code() != ZE_RESULT_ERROR_MODULE_BUILD_FAILURE)
            throw;
        fail(unsuitable, "the binary is for Intel GPUs, and cannot be compiled again for this device: {}",
             error.what());
    }
}

} // namespace

std::string identifyProgram(const std::filesystem::path &program) {
    std::error_code error;
    const auto size = std::filesystem::file_size(program, error);
    if (error)
        fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "the compiler is not installed: {}: {}",
             quote(program.native()), error.message());
    return text("{}@{}", size, std::filesystem::last_write_time(program, error).time_since_epoch().count());
}

std::string printable(std::string_view log) {
    std::string result(trim(log));
    for (char &c : result)
        if ((c < ' ' && c != '\n') || c > '~')
            c = '?';
    return result;
}

CompiledSource compileThroughCache(const Cache &cache, std::string_view frontEnd, const Source &source,
                                   const std::function<CompiledSource()> &compile) {
    const bool mayChange = source.mayChange();
    const Digest key = digestOf(std::string(frontEnd).append(asBytes(digestOf(encode(source)))));
    if (const auto cached = mayChange ? std::nullopt : cache.find(key))
        return decodeCompiledSource(*cached);
    constexpr size_t mostLogBytes = 1 << 20;
    CompiledSource compiled = compile();
    compiled.log = printable(std::string_view(compiled.log).substr(0, mostLogBytes));
    if (compiled.code.empty())
        fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "{}",
             compiled.log.empty() ? "the front end ended without a result" : compiled.log);
    if (!compiled.log.empty())
        compiled.log += '\n';
    if (!mayChange)
        cache.store(key, encode(compiled));
    return compiled;
}

Client::Client(const Settings &settings, std::filesystem::path tools)
    : settings_(settings), tools_(std::move(tools)), cache_(settings.cacheDirectory, settings.cacheBytes) {}

std::filesystem::path Client::installedTools() {
    struct Tools {
        Tools() {
            // An installed driver lies among them, out of the way of Intel's.
            if (std::error_code absent; !exists(folder / helperName, absent))
                folder /= "nadir";
        }
        std::filesystem::path folder = os::ownDirectory();
    };
    return perProcess<Tools>().folder;
}

Build Client::build(std::string_view target, const backend::ProgramSource &source) const {
    Build build;
    NativeBinary &binary = build.binary;
    for (const backend::ProgramInput &input : source.inputs) {
        if (source.format == ZE_MODULE_FORMAT_IL_SPIRV) {
            binary.modules.push_back({prepareSpirv(input.bytes, input.constants), std::string(input.flags)});
        } else if (source.format == backend::openClFormat) {
            backend::Translation translation = translate(input, source.headers);
            build.log += translation.log;
            binary.modules.push_back({std::move(translation.spirv), std::string(input.flags)});
        } else if (isForIntelGpus(input.bytes)) {
            std::ranges::move(modulesInIntelBinary(input.bytes), std::back_inserter(binary.modules));
        } else {
            NativeBinary given = decodeNativeBinary(input.bytes);
            for (NativeBinary::Module &module : given.modules)
                binary.modules.push_back({prepareSpirv(module.spirv, {}), std::move(module.flags)});
            if (source.inputs.size() == 1) {
                binary.compiler = std::move(given.compiler);
                binary.code = std::move(given.code);
            }
        }
    }
    if (source.format == backend::openClFormat && binary.modules.size() > 1)
        refuseDuplicates(binary.modules);
    for (const NativeBinary::Module &module : binary.modules)
        build.log += build.options.read(module.flags);
    build.log += build.options.read(settings_.buildFlags);

    if (std::string identity = identify(target, build.options); identity != binary.compiler) {
        Request request{.parts = {{}}, .options = build.options};
        for (const NativeBinary::Module &module : binary.modules)
            request.parts[0].spirv.push_back(module.spirv);
        binary.code = compile(target, request);
        binary.compiler = std::move(identity);
    }
    return build;
}

backend::Translation Client::translate(const backend::ProgramInput &input,
                                       std::span<const backend::Header> headers) const {
    const BuildFlags flags(text("{} {}", input.flags, settings_.buildFlags));
    const CompiledSource compiled = compileSource(Source::make(input.bytes, flags, headers, {}, true));
    return {prepareSpirv(compiled.code, {}), compiled.log};
}

std::string Client::identify(std::string_view target, const Options &options) const {
    const bool hasLibdevice = target.starts_with("sm_") && std::filesystem::exists(tools_ / libdeviceName);
    return text("{} {} {} {} {} {:d}{:d}{:d}", trim(greeting()), identifyProgram(tools_ / helperName),
                identifyProgram(tools_ / translatorName),
                hasLibdevice ? identifyProgram(tools_ / libdeviceName) : "", target, options.oneLane,
                options.optimize, options.roundsCorrectly);
}

std::string Client::compile(std::string_view target, const Request &request) const {
    // No other process has the same addresses.
    if (std::ranges::any_of(request.parts, [](const RequestPart &part) { return !part.addresses.empty(); }))
        return runHelper({std::string(target)}, encode(request));
    return findOrCompile({std::string(target)}, encode(request));
}

std::string Client::compileKernel(std::string_view target, std::string_view request, Caller caller) const {
    return findOrCompile({std::string(target), "--kernel"}, request, caller);
}

CompiledSource Client::compileSource(const Source &source) const {
    return compileThroughCache(cache_, identify(spirvTarget, {}), source, [&] {
        return decodeCompiledSource(runHelper({spirvTarget}, encode(source)));
    });
}

std::vector<std::string> Client::filesOf(const Source &source) const {
    return decodeCompiledSource(runHelper({spirvTarget}, encode(source))).files;
}

std::string Client::findOrCompile(const std::vector<std::string> &arguments, std::string_view request,
                                  Caller caller) const {
    const Digest key =
        digestOf(identify(text("{}", fmt::join(arguments, " ")), {}).append(asBytes(digestOf(request))));
    if (auto cached = cache_.find(key))
        return std::move(*cached);
    std::string result;
    const auto compile = [&] { result = runHelper(arguments, request); };
    if (caller == Caller::Driver)
        os::withChildrenHidden(compile);
    else
        compile();
    cache_.store(key, result);
    return result;
}

std::string Client::runHelper(std::vector<std::string> arguments, std::string_view request) const {
    log(LogLevel::Debug, text("compiling {} bytes for {}", request.size(), fmt::join(arguments, " ")));
    arguments.insert(arguments.begin(), tools_ / helperName);
    return run(arguments, request);
}

std::string Client::run(const std::vector<std::string> &command, std::string_view request) const {
    constexpr auto failure = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    os::ChildResult reply;
    try {
        reply = os::runChild(command, std::string(greeting()).append(request),
                             os::Clock::now() + settings_.buildTimeout, maxOutputBytes,
                             compilerMemoryFor(request.size()));
    } catch (const Error &error) {
        rethrowIfExhausted(error);
        throw Error(failure, error.what());
    }
    if (reply.end == os::ChildResult::End::TimedOut)
        fail(failure, "the compiler was stopped after {} s; NADIR_BUILD_TIMEOUT sets that limit",
             settings_.buildTimeout.count());
    if (reply.end == os::ChildResult::End::SaidTooMuch)
        fail(failure, "the compiled module has more than {} bytes", maxOutputBytes);
    // The helper greets before anything can fail. One that answers or complains without doing so is older
    // than the greeting, and has misread the request.
    const bool hasRun = reply.output.starts_with(greetingStart) || unseal(reply.output) ||
                        reply.diagnostics.starts_with("error: ");
    if (const auto payload = unseal(hasRun ? afterGreeting(reply.output) : ""))
        return std::string(*payload);
    const std::string log = printable(reply.diagnostics);
    fail(failure, "{}", log.empty() ? "the compiler ended without a result" : log);
}

} // namespace nadir::compiler
